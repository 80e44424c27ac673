add_library(svetlo_geometry STATIC clusters.cpp geometry.cpp motion_record.cpp posing.cpp tangents.cpp twins.cpp)
target_link_libraries(svetlo_geometry PUBLIC svetlo_scene PRIVATE meshoptimizer::meshoptimizer)
