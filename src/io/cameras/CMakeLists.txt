target_sources(svetlo_io PRIVATE nerf.cpp)
