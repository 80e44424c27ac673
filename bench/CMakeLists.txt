# The benchmark's own code always builds, so that it is linted and cannot rot. Only the peer needs Embree.
add_library(svetlo_ray_bench OBJECT ray_bench.cpp)
target_link_libraries(svetlo_ray_bench PUBLIC svetlo_cpu svetlo_io svetlo_passes)

find_package(embree 4.4 QUIET)
if(embree_FOUND)
  add_executable(ray_bench embree_peer.cpp)
  target_link_libraries(ray_bench PRIVATE svetlo_ray_bench embree)
  # conda-forge's Embree needs the newer C++ runtime that lies beside it; the program finds that when it starts.
  target_link_options(ray_bench PRIVATE -Wl,--allow-shlib-undefined)
  target_compile_options(ray_bench PRIVATE -march=native -mprefer-vector-width=512)
endif()

add_executable(load_bench load_bench.cpp)
target_link_libraries(load_bench PRIVATE svetlo_io)
