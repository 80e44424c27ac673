# Highway's names for the instruction sets, fastest first, each with ours.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(targets AVX3 AVX2 SSE4)
  if(SVETLO_HOST_ONLY)
    include(CheckCXXSourceRuns)
    check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx512bw\"); }" SVETLO_HOST_HAS_AVX3)
    check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx2\"); }" SVETLO_HOST_HAS_AVX2)
    if(SVETLO_HOST_HAS_AVX3)
      set(targets AVX3)
    elseif(SVETLO_HOST_HAS_AVX2)
      set(targets AVX2)
    else()
      set(targets SSE4)
    endif()
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(targets NEON)
else()
  message(FATAL_ERROR "Svetlo needs an x86-64 or AArch64 processor, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
set(name_AVX3 avx512)
set(name_AVX2 avx2)
set(name_SSE4 sse4)
set(name_NEON neon)

add_library(svetlo_cpu STATIC backend.cpp binning.cpp bvh.cpp cpu_device.cpp executor.cpp sah_tree.cpp texture_store.cpp)
target_sources(svetlo_cpu PRIVATE bvh_levels.cpp bvh_records.cpp moving_bvh.cpp refit.cpp sah_split.cpp)
target_link_libraries(svetlo_cpu PUBLIC svetlo_graph svetlo_geometry PRIVATE hwy::hwy)
# Only debug builds call into Highway's library; backend.cpp says why others should not load it.
target_link_options(svetlo_cpu INTERFACE LINKER:--as-needed)

# Where two triangles must round alike, only the code may decide what is fused. Elsewhere the compiler should.
set(exact simd/rasterize.cpp simd/set_up_triangles.cpp simd/trace_coherent.cpp simd/trace_scattered.cpp)
list(APPEND exact simd/trace.cpp)
set(fused simd/backend.cpp simd/cull_clusters.cpp simd/pack_textures.cpp simd/pixel_kernels.cpp simd/copy_tiles.cpp
          simd/path_kernels.cpp simd/surface_kernels.cpp simd/traced_kernels.cpp
          simd/filter_kernels.cpp simd/label_kernels.cpp simd/probe_kernels.cpp simd/shading_kernels.cpp)
set_source_files_properties(${exact} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(${fused} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# simd/target.h says how one source serves every instruction set.
foreach(target IN LISTS targets)
  set(library svetlo_cpu_${name_${target}})
  add_library(${library} OBJECT ${exact} ${fused})
  target_link_libraries(${library} PRIVATE svetlo_core hwy::hwy)
  target_compile_definitions(${library} PRIVATE HWY_BASELINE_TARGETS=HWY_${target} HWY_COMPILE_ONLY_STATIC
                                                SVETLO_BACKEND_NAME="${name_${target}}")
  target_compile_options(${library} PRIVATE -Wno-psabi $<$<CXX_COMPILER_ID:Clang>:-Wno-pragma-clang-attribute>)
  target_sources(svetlo_cpu PRIVATE $<TARGET_OBJECTS:${library}>)
  string(APPEND backends "BACKEND(${target}) ")
endforeach()
string(STRIP "${backends}" backends)
set_source_files_properties(backend.cpp PROPERTIES COMPILE_DEFINITIONS "SVETLO_BACKENDS=${backends}")
