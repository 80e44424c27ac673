cmake_minimum_required(VERSION 3.25)
project(svetlo VERSION 0.1.0 LANGUAGES CXX)

option(SVETLO_HOST_ONLY "Build kernels for this machine's instruction set alone" OFF)
option(SVETLO_TESTS "Build the tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initialisers that leave members at their defaults are the house style.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(glm REQUIRED)
find_package(hwy REQUIRED)
find_package(meshoptimizer REQUIRED)

add_subdirectory(src)
add_subdirectory(apps)
if(SVETLO_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

# Most of a small file's compile time goes on these headers. A compiler cache saves more, and cannot keep them.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(common <algorithm> <filesystem> <functional> <map> <memory> <optional> <span> <fmt/format.h> <glm/glm.hpp>)
  foreach(target svetlo svetlo_geometry svetlo_io svetlo_passes svetlo_scene svetlo_vulkan)
    target_precompile_headers(${target} PRIVATE ${common})
  endforeach()
  if(SVETLO_TESTS)
    foreach(target io_tests render_tests vulkan_tests)
      target_precompile_headers(${target} PRIVATE ${common} <random> <gmock/gmock.h>)
    endforeach()
  endif()
endif()
