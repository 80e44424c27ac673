#include "io/gltf/hierarchy.h"

#include <glm/gtc/quaternion.hpp>

#include "io/pose.h"

namespace svetlo::gltf {
namespace {

constexpr uint32_t kNoParent = UINT32_MAX;

std::vector<uint32_t> find_parents(const Json& nodes) {
  std::vector<uint32_t> parents(nodes.size(), kNoParent);
  for (const Json& node : nodes.items()) {
    for (const Json& child : node["children"].items()) {
      uint32_t& parent = parents[child.follow(nodes).index()];
      if (parent != kNoParent) child.reject("node {} is already a child of node {}", child.integer(), parent);
      parent = node.index();
    }
  }
  return parents;
}

/// Climbs from each node until it meets a root or an earlier climb. Meeting its own trail means a cycle.
void check_acyclic(const Json& nodes, const std::vector<uint32_t>& parents) {
  std::vector<std::optional<uint32_t>> reached_from(parents.size());
  for (uint32_t start = 0; start < parents.size(); ++start) {
    uint32_t node = start;
    for (; node != kNoParent && !reached_from[node]; node = parents[node]) reached_from[node] = start;
    if (node != kNoParent && reached_from[node] == start) nodes.at(node).reject("is its own ancestor");
  }
}

std::vector<Json> find_roots(const Document& document, const std::vector<uint32_t>& parents) {
  const Json nodes = document["nodes"];
  const Json scenes = document["scenes"];
  std::vector<Json> roots;
  if (scenes.size() == 0) {
    for (const Json& node : nodes.items()) {
      if (parents[node.index()] == kNoParent) roots.push_back(node);
    }
  } else {
    const Json scene = document["scene"] ? document["scene"].follow(scenes) : scenes.at(0);
    for (const Json& root : scene["nodes"].items()) roots.push_back(root.follow(nodes));
  }
  return roots;
}

dmat4 read_transform(const Json& node) {
  if (const Json field = node["matrix"]) {
    dmat4 matrix;
    field.read_numbers(&matrix[0].x, 16);
    return checked_affine(matrix, field);
  }
  const dvec4 rotation = node["rotation"].vector_or(dvec4(0, 0, 0, 1));
  const dvec3 scale = node["scale"].vector_or(dvec3(1));
  dmat4 matrix = glm::mat4_cast(glm::normalize(glm::dquat(rotation.w, dvec3(rotation))));
  for (int axis = 0; axis < 3; ++axis) matrix[axis] *= scale[axis];
  matrix[3] = dvec4(node["translation"].vector_or(dvec3(0)), 1);
  return matrix;
}

/// Rendering narrows transforms, so they must be finite as floats too.
bool fits_float(const dmat4& matrix) {
  const dvec4 limit(std::numeric_limits<float>::max());
  for (int column = 0; column < 4; ++column) {
    if (!glm::all(glm::lessThanEqual(glm::abs(matrix[column]), limit))) return false;
  }
  return true;
}

}  // namespace

std::vector<PlacedNode> place_nodes(const Document& document) {
  const Json nodes = document["nodes"];
  const std::vector<uint32_t> parents = find_parents(nodes);
  check_acyclic(nodes, parents);

  // A stack of our own, since a hierarchy may be deeper than the thread's.
  std::vector<PlacedNode> pending;
  std::vector<bool> seen(nodes.size());
  const auto push = [&](const Json& node, const dmat4& world_from_parent) {
    if (seen[node.index()]) node.reject("is in the scene twice");
    seen[node.index()] = true;
    pending.push_back({node, world_from_parent * read_transform(node)});
    if (!fits_float(pending.back().world_from_node)) node.reject("its transform overflows");
  };
  const std::vector<Json> roots = find_roots(document, parents);
  for (auto root = roots.rbegin(); root != roots.rend(); ++root) push(*root, dmat4(1));

  std::vector<PlacedNode> placed;
  while (!pending.empty()) {
    const PlacedNode& node = placed.emplace_back(pending.back());
    pending.pop_back();
    const Json children = node.json["children"];
    for (size_t index = children.size(); index-- > 0;) push(children.at(index).follow(nodes), node.world_from_node);
  }
  return placed;
}

}  // namespace svetlo::gltf
