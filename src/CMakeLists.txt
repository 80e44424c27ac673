# One library for each folder, so that the build itself keeps the arrows between them pointing one way.
add_library(svetlo_core STATIC core/cores.cpp core/frame.cpp core/memory.cpp core/thread_pool.cpp)
target_include_directories(svetlo_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(svetlo_core PUBLIC fmt::fmt glm::glm Threads::Threads)

add_subdirectory(io)
