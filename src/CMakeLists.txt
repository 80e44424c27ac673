# A library for each folder, linked only to those that it may use.
add_library(svetlo_core STATIC core/camera.cpp core/cores.cpp core/frame.cpp core/memory.cpp core/parse.cpp
                               core/settings.cpp core/thread_pool.cpp)
target_include_directories(svetlo_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(svetlo_core PUBLIC fmt::fmt glm::glm Threads::Threads)

add_library(svetlo_graph STATIC graph/graph.cpp graph/plan.cpp)
target_link_libraries(svetlo_graph PUBLIC svetlo_core)

add_subdirectory(scene)
add_subdirectory(geometry)
add_subdirectory(io)
add_subdirectory(compare)
add_subdirectory(cpu)
add_subdirectory(vulkan)
add_subdirectory(passes)
add_subdirectory(api)
