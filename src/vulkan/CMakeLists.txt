find_program(GLSLC glslc REQUIRED)
find_program(SPIRV_VAL spirv-val REQUIRED)
# Headers alone: volk loads the functions at run time.
find_path(VOLK_DIR volk.c REQUIRED)

# The device's own shaders, and one made from a wrapper for each kernel.
set(shaders alpha_test.rahit bin_clusters.comp cross_shape.rint cull_clusters.comp draw_clusters.comp
            draw_large_triangles.comp gather_layers.comp interleave.comp reduce_depth.comp report_hit.rchit
            report_miss.rmiss resolve_fragments.comp)
list(TRANSFORM shaders PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/shaders/)
set(wrapper_PIXEL pixel_kernel.comp)
set(wrapper_SURFACE surface_kernel.comp)
set(wrapper_TRACED traced_kernel.rgen)
set(wrapper_PATH path_kernel.rgen)
set(kernel_list ${PROJECT_SOURCE_DIR}/src/kernels/kernels.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_list})
file(STRINGS ${kernel_list} entries REGEX "^(PIXEL|SURFACE|TRACED|PATH)_KERNEL\\(")
foreach(entry IN LISTS entries)
  string(REPLACE "_KERNEL" "" entry "${entry}")
  string(REGEX MATCHALL "[A-Za-z0-9_]+" words "${entry}")
  list(POP_FRONT words kind kernel params state query)
  cmake_path(GET wrapper_${kind} EXTENSION stage)
  configure_file(shaders/${wrapper_${kind}} ${kernel}${stage} @ONLY)
  list(APPEND shaders ${CMAKE_CURRENT_BINARY_DIR}/${kernel}${stage})
endforeach()

# A library that defines spirv_modules().
function(add_spirv_library target)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target})
  foreach(shader IN LISTS shaders)
    cmake_path(GET shader STEM name)
    set(module ${folder}/${name})
    add_custom_command(
      OUTPUT ${module}.inc
      COMMAND ${GLSLC} --target-env=vulkan1.2 -Werror ${ARGN} -I ${PROJECT_SOURCE_DIR}/src -MD -MF ${module}.d
              -MT ${module}.inc ${shader} -o ${module}.spv
      # The optimiser has faults, and drivers do not check.
      COMMAND ${SPIRV_VAL} --target-env vulkan1.2 --scalar-block-layout ${module}.spv
      COMMAND ${CMAKE_COMMAND} -D module=${module} -P ${CMAKE_CURRENT_SOURCE_DIR}/list_words.cmake
      DEPENDS ${shader}
      DEPFILE ${module}.d
      VERBATIM)
    list(APPEND modules ${module}.inc)
    string(APPEND arrays "const uint32_t ${name}[] =\n#include \"${name}.inc\"\n;\n")
    string(APPEND table "{\"${name}\", ${name}}, ")
  endforeach()
  configure_file(spirv.cpp.in ${folder}/spirv.cpp @ONLY)
  add_library(${target} STATIC ${folder}/spirv.cpp ${modules})
  target_link_libraries(${target} PUBLIC svetlo_core)
endfunction()

# Kernels pass whole structs by value. Unoptimised, that leaves drivers with seconds of work, and copies in memory.
set(SVETLO_SPIRV_FLAGS -O CACHE STRING "What glslc gets for the shaders that run")
add_spirv_library(svetlo_spirv ${SVETLO_SPIRV_FLAGS})
if(SVETLO_TESTS)
  # Optimising strips the names that the test of layouts reads.
  add_spirv_library(named_spirv)
endif()

add_library(svetlo_vulkan STATIC
  acceleration.cpp
  adapters.cpp
  api.cpp
  context.cpp
  cuda_uuids.cpp
  draw_lists.cpp
  encoder.cpp
  gpu.cpp
  graph_run.cpp
  memory.cpp
  pass_timer.cpp
  pipeline_cache.cpp
  pipelines.cpp
  rasterizer.cpp
  schedule.cpp
  stream.cpp
  texture_heap.cpp
  textures.cpp
  volk.cpp
  vulkan_device.cpp)
target_include_directories(svetlo_vulkan SYSTEM PUBLIC ${VOLK_DIR})
target_link_libraries(svetlo_vulkan PUBLIC svetlo_graph svetlo_geometry PRIVATE svetlo_cpu svetlo_io svetlo_spirv ${CMAKE_DL_LIBS})
