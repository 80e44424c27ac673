target_sources(svetlo_io PRIVATE strokes.cpp)
