find_package(OpenEXR 3.1 REQUIRED)

add_library(io_test_support STATIC support.cpp)
target_link_libraries(io_test_support PUBLIC svetlo_io GTest::gmock GTest::gtest_main PkgConfig::deflate)
target_include_directories(io_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_executable(io_tests
  assets_test.cpp
  environment_test.cpp
  file_test.cpp
  gltf_animation_test.cpp
  gltf_compression_test.cpp
  gltf_container_test.cpp
  gltf_faults_test.cpp
  gltf_materials_test.cpp
  gltf_meshes_test.cpp
  gltf_scene_test.cpp
  image_test.cpp
  scene_file_test.cpp
  tangents_test.cpp)
target_compile_definitions(io_tests PRIVATE SVETLO_EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(io_tests
  PRIVATE io_test_support svetlo svetlo_geometry meshoptimizer::meshoptimizer OpenEXR::OpenEXR PkgConfig::draco
          PkgConfig::spng PkgConfig::tiff PkgConfig::turbojpeg PkgConfig::webp)
gtest_discover_tests(io_tests)
