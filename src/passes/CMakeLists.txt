add_library(svetlo_passes STATIC
  albedo_tables.cpp
  beacons.cpp
  camera_view.cpp
  emitters.cpp
  environment_light.cpp
  environment_suns.cpp
  exposure.cpp
  hybrid.cpp
  light_tree.cpp
  lighting.cpp
  lights.cpp
  lobes.cpp
  materials.cpp
  motion.cpp
  path.cpp
  post.cpp
  probes.cpp
  reflections.cpp
  sampling.cpp
  scene_resources.cpp
  sky_odds.cpp
  surface_cache.cpp
  visibility.cpp
  whitted.cpp)
target_link_libraries(svetlo_passes PUBLIC svetlo_graph svetlo_geometry)
