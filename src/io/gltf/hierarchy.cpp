#include "io/gltf/hierarchy.h"

#include <set>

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

std::vector<Json> find_roots(const Document& document, std::optional<uint32_t> chosen,
                             const std::vector<uint32_t>& parents) {
  const Json nodes = document["nodes"];
  const Json scenes = document["scenes"];
  std::vector<Json> roots;
  if (scenes.size() == 0) {
    for (const Json& node : nodes.items()) {
      if (parents[node.index()] == kNoParent) roots.push_back(node);
    }
  } else {
    const Json scene = !chosen && document["scene"] ? document["scene"].follow(scenes) : scenes.at(chosen.value_or(0));
    for (const Json& root : scene["nodes"].items()) roots.push_back(root.follow(nodes));
  }
  return roots;
}

}  // namespace

dmat4 read_transform(const Json& node) {
  if (const Json field = node["matrix"]) {
    dmat4 matrix;
    field.read_numbers(&matrix[0].x, 16);
    return checked_affine(matrix, field);
  }
  return compose(node["translation"].vector_or(dvec3(0)), node["rotation"].vector_or(dvec4(0, 0, 0, 1)),
                 node["scale"].vector_or(dvec3(1)));
}

bool is_shown(const Json& node) {
  const Json visible = node["extensions"]["KHR_node_visibility"]["visible"];
  return !visible || visible.flag();
}

std::vector<PlacedNode> place_nodes(const Document& document, std::optional<uint32_t> scene) {
  const Json nodes = document["nodes"];
  const std::vector<uint32_t> parents = find_parents(nodes);
  check_acyclic(nodes, parents);

  std::vector<PlacedNode> placed;
  std::vector<bool> seen(nodes.size());
  const auto add_tree = [&](const Json& root, bool is_in_scene) {
    // A stack of our own, since a hierarchy may be deeper than the thread's.
    for (std::vector<PlacedNode> pending{{root, dmat4(1), std::nullopt, true, is_in_scene}}; !pending.empty();) {
      PlacedNode& node = placed.emplace_back(pending.back());
      pending.pop_back();
      if (seen[node.json.index()]) node.json.reject("is in the scene twice");
      seen[node.json.index()] = true;
      node.world_from_node *= read_transform(node.json);
      if (!fits_float(node.world_from_node)) node.json.reject("its transform overflows");
      node.is_visible = is_shown(node.json) && node.is_visible;
      const Json children = node.json["children"];
      for (size_t index = children.size(); index-- > 0;) {
        pending.push_back(
            {children.at(index).follow(nodes), node.world_from_node, placed.size() - 1, node.is_visible, is_in_scene});
      }
    }
  };
  for (const Json& root : find_roots(document, scene, parents)) add_tree(root, true);

  std::set<uint32_t> skins;
  for (const PlacedNode& node : placed) {
    if (const Json skin = node.json["skin"]) skins.insert(skin.follow(document["skins"]).index());
  }
  for (const uint32_t skin : skins) {
    for (const Json& joint : document["skins"].at(skin)["joints"].items()) {
      uint32_t root = joint.follow(nodes).index();
      if (seen[root]) continue;
      while (parents[root] != kNoParent) root = parents[root];
      add_tree(nodes.at(root), false);
    }
  }
  return placed;
}

}  // namespace svetlo::gltf
