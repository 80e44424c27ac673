add_library(svetlo_geometry STATIC clusters.cpp geometry.cpp tangents.cpp)
target_link_libraries(svetlo_geometry PUBLIC svetlo_scene PRIVATE meshoptimizer::meshoptimizer)
