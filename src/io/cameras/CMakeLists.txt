target_sources(svetlo_io PRIVATE bop.cpp camera_files.cpp colmap.cpp nerf.cpp)
