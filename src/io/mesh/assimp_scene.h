// What is wanted of an Assimp scene, as plain data that can pass from one process to another.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/bytes.h"
#include "io/mesh/materials.h"

namespace svetlo::mesh {

/// Nothing in it has been checked.
struct AssimpScene {
  struct Mesh {
    std::vector<vec3> positions;
    std::vector<vec3> normals;
    std::array<std::vector<vec2>, 2> uvs;  // v runs down
    std::vector<vec4> colors;
    std::vector<uint32_t> face_sizes;
    std::vector<uint32_t> corners;
    uint32_t material = 0;
  };
  struct Node {
    std::string name;
    dmat4 world_from_node{1};
    std::vector<uint32_t> meshes;
  };
  struct Texture {
    std::string name;
    std::string bytes;
  };

  std::vector<Mesh> meshes;
  std::vector<Node> nodes;  // only those with meshes
  std::vector<ClassicMaterial> materials;
  std::vector<Texture> textures;
  std::vector<std::string> warnings;
  dvec3 up{0, 1, 0};
  std::string error;  // if there is one, nothing else counts
};

/// Loads the library, which linking would add to the time of every start. Throws if it is not installed.
void load_assimp();

/// `extension` names the format. Assimp is shown no file but this one. It does not survive every damaged file, and
/// nothing that it allocates is freed, so this is for a process of its own.
AssimpScene import_with_assimp(Bytes file, std::string_view extension);

}  // namespace svetlo::mesh
