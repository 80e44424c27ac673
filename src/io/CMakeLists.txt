find_package(simdjson REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(draco REQUIRED IMPORTED_TARGET GLOBAL draco)
pkg_check_modules(spng REQUIRED IMPORTED_TARGET GLOBAL spng)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET GLOBAL stb)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET GLOBAL libtiff-4>=4.5)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus>=3.3)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET GLOBAL libwebp)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg)

add_library(svetlo_io STATIC
  assets.cpp
  axis.cpp
  environment_file.cpp
  exr.cpp
  file.cpp
  folder_index.cpp
  frame_file.cpp
  gltf.cpp
  gltf/accessor.cpp
  gltf/animations.cpp
  gltf/channel_targets.cpp
  gltf/document.cpp
  gltf/draco.cpp
  gltf/extensions.cpp
  gltf/hierarchy.cpp
  gltf/materials.cpp
  gltf/meshes.cpp
  gltf/meshopt.cpp
  gltf/nodes.cpp
  gltf/properties.cpp
  gltf/rig.cpp
  gltf/uri.cpp
  image.cpp
  image_decoders.cpp
  json.cpp
  ktx.cpp
  model_file.cpp
  npy.cpp
  npz.cpp
  picture.cpp
  picture_file.cpp
  png.cpp
  pose.cpp
  process.cpp
  rgbe.cpp
  scene_file.cpp
  scene_file/lights.cpp
  scene_file/materials.cpp
  scene_file/toml.cpp
  video.cpp
  zip.cpp)
target_link_libraries(svetlo_io
  PUBLIC svetlo_scene
  PRIVATE meshoptimizer::meshoptimizer simdjson::simdjson OpenEXR::OpenEXR PkgConfig::deflate PkgConfig::draco
          PkgConfig::spng PkgConfig::stb PkgConfig::tiff PkgConfig::toml PkgConfig::turbojpeg PkgConfig::webp
          PkgConfig::utf8proc ${CMAKE_DL_LIBS})

add_subdirectory(annotations)
add_subdirectory(cameras)
add_subdirectory(mesh)
