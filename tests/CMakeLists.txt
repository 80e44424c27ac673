find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(spirv_tests vulkan/spirv_test.cpp)
target_link_libraries(spirv_tests PRIVATE named_spirv GTest::gtest_main)
gtest_discover_tests(spirv_tests)

add_library(test_machine STATIC machine.cpp)
target_include_directories(test_machine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_machine PRIVATE SVETLO_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
target_link_libraries(test_machine PUBLIC svetlo GTest::gtest)
link_libraries(test_machine)

add_subdirectory(compare)
add_subdirectory(io)
add_subdirectory(cameras)
add_subdirectory(mesh)
add_subdirectory(outputs)

add_executable(engine_tests engine/bsdf_test.cpp engine/core_test.cpp engine/graph_test.cpp engine/trace_test.cpp)
target_link_libraries(engine_tests PRIVATE svetlo_cpu svetlo_passes GTest::gmock GTest::gtest_main)

add_executable(render_tests render/camera_test.cpp render/command_line_test.cpp render/coverage_test.cpp
                            render/gi_test.cpp render/realtime_test.cpp render/reflections_test.cpp
                            render/finish_test.cpp render/invariance_test.cpp render/light_test.cpp
                            render/lobes_test.cpp render/path_film_test.cpp render/path_light_test.cpp render/whitted_test.cpp
                            render/material_test.cpp render/shadow_test.cpp render/shapes_test.cpp)
target_link_libraries(render_tests PRIVATE svetlo svetlo_io svetlo_scene io_test_support)
target_sources(render_tests PRIVATE render/animation_test.cpp render/labels_test.cpp render/motion_test.cpp render/sequence_test.cpp)
add_dependencies(render_tests svetlo_cli)

add_executable(vulkan_tests vulkan/adapters_test.cpp vulkan/agreement_test.cpp vulkan/failure_test.cpp
                            vulkan/recorder.cpp vulkan/schedule_test.cpp)
target_link_libraries(vulkan_tests PRIVATE svetlo_vulkan svetlo_cpu svetlo_passes svetlo_io io_test_support)
add_library(mock_cuda SHARED vulkan/mock_cuda.cpp)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LINK_LIBRARIES ""
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mock_cuda)
add_dependencies(vulkan_tests mock_cuda)

# All three in one, for the kit, which has room for only one more copy of the library.
add_executable(device_tests EXCLUDE_FROM_ALL $<TARGET_OBJECTS:engine_tests> $<TARGET_OBJECTS:render_tests>
                                             $<TARGET_OBJECTS:vulkan_tests>)
target_link_libraries(device_tests PRIVATE svetlo_vulkan svetlo_cpu svetlo_passes io_test_support)
add_dependencies(device_tests engine_tests render_tests vulkan_tests)

foreach(target engine_tests render_tests vulkan_tests)
  # The instruction sets to test are those of the machine that runs the tests.
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-*/vulkan*")
endforeach()

# A program's Vulkan tests share one process, since each would have to compile its pipelines.
foreach(target engine_tests render_tests vulkan_tests)
  add_test(NAME ${target}_on_lavapipe
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_lavapipe $<TARGET_FILE:${target}> --gtest_filter=*/vulkan*)
  set_tests_properties(${target}_on_lavapipe PROPERTIES COST 100 SKIP_RETURN_CODE 77
                                                        FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()
