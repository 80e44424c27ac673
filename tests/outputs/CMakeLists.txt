find_package(OpenEXR 3.1 REQUIRED)

    add_executable(output_tests annotations_test.cpp exr_test.cpp frame_file_test.cpp job_test.cpp)
        target_link_libraries(output_tests PRIVATE io_test_support svetlo OpenEXR::OpenEXR PkgConfig::spng)
            gtest_discover_tests(output_tests)
