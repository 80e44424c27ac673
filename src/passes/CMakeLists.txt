add_library(svetlo_passes STATIC
  albedo_tables.cpp
  beacons.cpp
  camera_view.cpp
  curved_lens.cpp
  emitters.cpp
  environment_light.cpp
  environment_suns.cpp
  exposure.cpp
  hybrid.cpp
  labels.cpp
  light_tree.cpp
  lighting.cpp
  lights.cpp
  lobes.cpp
  materials.cpp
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
