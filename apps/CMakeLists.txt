find_package(CLI11 REQUIRED)

add_executable(svetlo_cli camera_options.cpp input_options.cpp main.cpp progress_bar.cpp render_options.cpp)
set_target_properties(svetlo_cli PROPERTIES OUTPUT_NAME svetlo)
target_link_libraries(svetlo_cli PRIVATE svetlo CLI11::CLI11 fmt::fmt)
target_compile_definitions(svetlo_cli PRIVATE SVETLO_VERSION="${PROJECT_VERSION}")
install(TARGETS svetlo_cli)
