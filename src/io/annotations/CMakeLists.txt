target_sources(svetlo_io PRIVATE formats.cpp mask.cpp objects.cpp record.cpp
                                 ../cryptomatte.cpp ../exr_writer.cpp ../jpeg_webp.cpp ../json_string.cpp)
