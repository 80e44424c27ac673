add_library(svetlo_scene STATIC assembly.cpp bounds.cpp camera_path.cpp deformation.cpp environments.cpp framing.cpp
                                pose.cpp shapes.cpp still_life.cpp track.cpp transforms.cpp)
target_link_libraries(svetlo_scene PUBLIC svetlo_core)
