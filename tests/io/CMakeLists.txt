find_package(OpenEXR 3.1 REQUIRED)

add_executable(io_tests
  environment_test.cpp
  exr_test.cpp
  file_test.cpp
  frame_file_test.cpp
  gltf_container_test.cpp
  gltf_faults_test.cpp
  gltf_materials_test.cpp
  gltf_meshes_test.cpp
  gltf_scene_test.cpp
  image_test.cpp
  nerf_cameras_test.cpp
  support.cpp
  tangents_test.cpp)
target_compile_definitions(io_tests PRIVATE SVETLO_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
target_link_libraries(io_tests PRIVATE
  svetlo_geometry svetlo_io GTest::gmock GTest::gtest_main OpenEXR::OpenEXR PkgConfig::deflate PkgConfig::spng PkgConfig::turbojpeg)
gtest_discover_tests(io_tests)
