#include "io/gltf/rig.h"

#include <algorithm>

#include "io/gltf/accessor.h"
#include "io/gltf/animations.h"
#include "io/gltf/meshes.h"
#include "io/gltf/selection.h"
#include "io/pose.h"

namespace svetlo::gltf {
namespace {

// Nodes may share a mesh and a skin, so a small file can ask for more than any machine holds.
constexpr size_t kMaxPosedValues = size_t{1} << 26;

void check_size(const Document& document, size_t posed_values) {
  if (posed_values > kMaxPosedValues) {
    fail(ErrorKind::kLimit, "{}: the nodes' transforms, morph weights and joints are more than {} numbers",
         document["nodes"].location(), kMaxPosedValues);
  }
}

void add_weights(const Document& document, const Json& json, Node& node, Rig& rig) {
  const Json mesh = json["mesh"].follow(document["meshes"]);
  node.weights = {static_cast<uint32_t>(rig.values.size()), static_cast<uint32_t>(count_morph_targets(mesh))};
  rig.values.resize(node.weights.end());
  const Json weights = (json["weights"] ? json : mesh)["weights"];
  if (weights && node.weights.count > 0) weights.read_numbers(&rig.values[node.weights.first], node.weights.count);
}

Node read_node(const PlacedNode& placed, Rig& rig) {
  const Json& json = placed.json;
  Node node{.parent = placed.parent, .first_value = static_cast<uint32_t>(rig.values.size())};
  if (json["matrix"]) node.matrix = read_transform(json);
  const dvec3 t = json["translation"].vector_or(dvec3(0));
  const dvec4 r = json["rotation"].vector_or(dvec4(0, 0, 0, 1));
  const dvec3 s = json["scale"].vector_or(dvec3(1));
  rig.values.insert(rig.values.end(), {t.x, t.y, t.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z, is_shown(json) ? 1.0 : 0.0});
  return node;
}

Skin read_skin(const Document& document, const Json& json, const SceneNodes& scene) {
  Skin skin;
  for (const Json& joint : json["joints"].items())
    skin.joints.push_back(*scene.places[joint.follow(document["nodes"]).index()]);
  skin.joint_from_mesh.assign(skin.joints.size(), dmat4(1));
  const Json field = json["inverseBindMatrices"];
  if (!field) return skin;
  const Accessor accessor(document, field, kMat4);
  if (accessor.count() < skin.joints.size())
    field.reject("has {} matrices for {} joints", accessor.count(), skin.joints.size());
  std::ranges::transform(accessor.read<glm::mat4>({0, skin.joints.size()}), skin.joint_from_mesh.begin(),
                         [&](const glm::mat4& matrix) { return checked_affine(matrix, field); });
  return skin;
}

// 0 for a mesh that names no joints.
size_t joints_needed(const Mesh& mesh) {
  size_t count = 0;
  for (const Primitive& primitive : mesh.primitives) {
    for (const Influence& influence : primitive.influences) count = std::max<size_t>(count, influence.joint + 1);
  }
  return count;
}

void add_deformations(const Document& document, const SceneNodes& scene, const Model& model, Rig& rig) {
  std::vector<size_t> needed(model.meshes.size());
  std::ranges::transform(model.meshes, needed.begin(), joints_needed);
  Selection skins;
  size_t joints = 0;
  for (size_t instance = 0; instance < model.instances.size(); ++instance) {
    if (instance > 0 && scene.instance_nodes[instance] == scene.instance_nodes[instance - 1]) continue;
    const Json& json = scene.nodes[scene.instance_nodes[instance]].json;
    Node& node = rig.nodes[scene.instance_nodes[instance]];
    add_weights(document, json, node, rig);
    if (const size_t count = needed[model.instances[instance].mesh]; json["skin"] && count > 0) {
      const Json skin = json["skin"].follow(document["skins"]);
      if (skin["joints"].size() < count) {
        json["skin"].reject("mesh {} uses joint {}, but {} has {}", json["mesh"].integer(), count - 1, skin.path(),
                            skin["joints"].size());
      }
      node.skin = skins.add(skin);
      joints += skin["joints"].size();
    }
    check_size(document, rig.values.size() + 16 * joints);
  }
  for (const Json& skin : skins.elements()) rig.skins.push_back(read_skin(document, skin, scene));
}

/// Hangs each copy of a mesh from a node of its own, which shares its parent's values.
void add_copies(const Document& document, const SceneNodes& scene, Rig& rig) {
  size_t weights = 0;
  for (size_t instance = 0; instance < rig.instance_nodes.size();) {
    const uint32_t place = rig.instance_nodes[instance];
    const auto copies = scene.copies.find(place);
    if (copies == scene.copies.end()) {
      ++instance;
      continue;
    }
    Node node = rig.nodes[place];
    node.parent = place;
    check_size(document, rig.values.size() + (weights += node.weights.count * copies->second.size()));
    for (const dmat4& node_from_mesh : copies->second) {
      node.matrix = node_from_mesh;
      rig.instance_nodes[instance++] = rig.nodes.size();
      rig.nodes.push_back(node);
    }
  }
}

}  // namespace

void read_rig(const Document& document, const SceneNodes& scene, Model& model) {
  const auto has_targets = [](const Json& mesh) { return count_morph_targets(mesh) > 0; };
  if (document["animations"].size() + document["skins"].size() == 0 && std::ranges::none_of(scene.meshes, has_targets))
    return;

  Rig& rig = model.rigs.emplace_back(Rig{.instance_nodes = scene.instance_nodes,
                                         .light_nodes = scene.light_nodes,
                                         .camera_nodes = scene.camera_nodes,
                                         .cameras = model.cameras,
                                         .placings = {Placing()}});
  for (uint32_t material = 0; material < model.materials.size(); ++material)
    rig.placings[0].materials.push_back(material);
  for (const PlacedNode& node : scene.nodes) rig.nodes.push_back(read_node(node, rig));
  add_deformations(document, scene, model, rig);
  add_copies(document, scene, rig);
  read_animations(document, scene, model, rig);
}

}  // namespace svetlo::gltf
