add_executable(mesh_tests assimp_test.cpp formats_test.cpp geometry_test.cpp obj_test.cpp)
target_link_libraries(mesh_tests PRIVATE io_test_support)
gtest_discover_tests(mesh_tests)
