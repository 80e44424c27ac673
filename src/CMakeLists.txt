# A library for each folder, linked only to those that it may use.
add_library(svetlo_core STATIC core/camera.cpp core/cores.cpp core/frame.cpp core/memory.cpp core/parse.cpp
                               core/settings.cpp core/thread_pool.cpp)
target_include_directories(svetlo_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(svetlo_core PUBLIC fmt::fmt glm::glm Threads::Threads)

add_library(svetlo_graph STATIC graph/graph.cpp graph/plan.cpp)
target_link_libraries(svetlo_graph PUBLIC svetlo_core)

add_library(svetlo_passes STATIC
  passes/albedo_tables.cpp
  passes/beacons.cpp
  passes/camera_view.cpp
  passes/emitters.cpp
  passes/environment_light.cpp
  passes/environment_suns.cpp
  passes/exposure.cpp
  passes/hybrid.cpp
  passes/light_tree.cpp
  passes/lighting.cpp
  passes/lights.cpp
  passes/lobes.cpp
  passes/materials.cpp
  passes/motion.cpp
  passes/path.cpp
  passes/post.cpp
  passes/probes.cpp
  passes/reflections.cpp
  passes/sampling.cpp
  passes/scene_resources.cpp
  passes/sky_odds.cpp
  passes/surface_cache.cpp
  passes/visibility.cpp
  passes/whitted.cpp)
target_link_libraries(svetlo_passes PUBLIC svetlo_graph svetlo_geometry)

add_library(svetlo STATIC
  api/compare.cpp
  api/device_choice.cpp
  api/device_renderer.cpp
  api/environment.cpp
  api/job.cpp
  api/job_cameras.cpp
  api/job_frames.cpp
  api/oidn.cpp
  api/oidn_library.cpp
  api/output_paths.cpp
  api/prepared_scene.cpp
  api/renderer.cpp
  api/reports.cpp
  api/scene.cpp
  api/scene_setup.cpp
  api/sequence.cpp
  api/shot_plan.cpp)
target_include_directories(svetlo PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(svetlo PRIVATE svetlo_compare svetlo_cpu svetlo_io svetlo_passes svetlo_vulkan ${CMAKE_DL_LIBS})

add_subdirectory(scene)
add_subdirectory(geometry)
add_subdirectory(io)
add_subdirectory(compare)
add_subdirectory(cpu)
add_subdirectory(vulkan)
