add_library(svetlo_scene STATIC assembly.cpp bounds.cpp environments.cpp framing.cpp shapes.cpp still_life.cpp)
target_link_libraries(svetlo_scene PUBLIC svetlo_core)
