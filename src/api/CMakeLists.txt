add_library(svetlo STATIC
  compare.cpp
  data_set.cpp
  device_choice.cpp
  device_renderer.cpp
  environment.cpp
  job.cpp
  job_cameras.cpp
  job_frames.cpp
  job_run.cpp
  oidn.cpp
  oidn_library.cpp
  output_paths.cpp
  prepared_scene.cpp
  renderer.cpp
  reports.cpp
  scene.cpp
  scene_setup.cpp
  sequence.cpp
  shot_plan.cpp)
target_include_directories(svetlo PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(svetlo PRIVATE svetlo_compare svetlo_cpu svetlo_io svetlo_passes svetlo_vulkan ${CMAKE_DL_LIBS})
