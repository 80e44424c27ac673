target_sources(svetlo_io PRIVATE assimp_formats.cpp assimp_scene.cpp materials.cpp mtl.cpp normals.cpp obj.cpp off.cpp
                                 ply.cpp ply_header.cpp polygons.cpp soup.cpp stl.cpp strokes.cpp three_mf.cpp
                                 words.cpp)

# Only its headers and its name: the library is loaded when a file needs it.
find_package(assimp 5.2 REQUIRED)
target_include_directories(svetlo_io SYSTEM PRIVATE ${ASSIMP_INCLUDE_DIRS})
set_source_files_properties(assimp_scene.cpp TARGET_DIRECTORY svetlo_io PROPERTIES
                            COMPILE_DEFINITIONS SVETLO_ASSIMP_LIBRARY="libassimp.so.${assimp_VERSION_MAJOR}")
target_link_libraries(svetlo_io PRIVATE ${CMAKE_DL_LIBS})
