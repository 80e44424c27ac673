#include "io/gltf/channel_targets.h"

#include <algorithm>
#include <charconv>

#include "io/gltf/warnings.h"

namespace svetlo::gltf {
namespace {

using Kind = ChannelTarget::Kind;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_step(std::string_view& path) {
  const std::string_view step = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(step.size() + 1, path.size()));
  return step;
}

size_t take_index(std::string_view& path, size_t count, std::string_view things, const Json& culprit) {
  const std::string_view step = take_step(path);
  size_t index = count;
  if (std::from_chars(step.data(), step.data() + step.size(), index).ptr != step.data() + step.size() || index >= count)
    culprit.reject("'{}' is not the index of one of the {} {}", step, count, things);
  return index;
}

std::vector<uint32_t> places_of(uint32_t value, const std::vector<uint32_t>& list) {
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < list.size(); ++place) {
    if (list[place] == value) places.push_back(place);
  }
  return places;
}

void append_rest_values(Json json, const Field& field, std::vector<double>& values) {
  for (std::string_view path = field.path; !path.empty();) json = json[take_step(path)];
  values.insert(values.end(), field.width, field.fallback);
  if (json && field.width == 1) values.back() = json.number();
  if (json && field.width > 1) json.read_numbers(&values[values.size() - field.width], field.width);
}

}  // namespace

ChannelTarget ChannelTargets::find(const Json& target) {
  const std::string_view path = target["path"].text();
  const Json pointer = target["extensions"]["KHR_animation_pointer"]["pointer"];
  const std::optional<ChannelTarget> found = path == "pointer" ? follow_pointer(pointer)
                                             : target["node"]
                                                 ? in_node(target["node"].follow(document_["nodes"]), path, target)
                                                 : ChannelTarget();  // glTF §3.11: a channel with no node is left out
  if (!found) warn_once(model_.warnings, fmt::format("the animation of {} is ignored", pointer.text_or(path)));
  return found.value_or(ChannelTarget());
}

std::optional<ChannelTarget> ChannelTargets::follow_pointer(const Json& pointer) {
  std::string_view path = pointer.text();
  if (!take_prefix(path, "/")) pointer.reject("must start with /");
  const bool is_light = take_prefix(path, "extensions/KHR_lights_punctual/");
  const std::string_view kind = take_step(path);
  if (is_light ? kind != "lights" : kind != "nodes" && kind != "meshes" && kind != "materials" && kind != "cameras")
    return std::nullopt;
  const Json list = is_light ? document_["extensions"]["KHR_lights_punctual"][kind] : document_[kind];
  const Json owner = list.at(take_index(path, list.size(), kind, pointer));
  if (kind == "nodes") return in_node(owner, path, pointer);
  if (kind == "meshes") return in_mesh(owner, path, pointer);
  if (kind == "materials") return in_material(owner, path);
  if (is_light)
    return in_properties(owner, path, light_properties(), places_of(owner.index(), scene_.lights), rig_.light_drivers);
  if (!path.starts_with(owner["type"].text())) return std::nullopt;
  return in_properties(owner, path, camera_properties(), places_of(owner.index(), scene_.cameras), rig_.camera_drivers);
}

std::optional<ChannelTarget> ChannelTargets::in_node(const Json& node, std::string_view path, const Json& culprit) {
  const std::optional<uint32_t> place = scene_.places[node.index()];
  if (!place) return ChannelTarget();
  const Node& known = rig_.nodes[*place];
  const auto own = [&](Range range, Kind kind) {
    return ChannelTarget{{known.first_value + range.first}, range.count, kind};
  };
  if (path == "extensions/KHR_node_visibility/visible") return own(Node::kVisible, Kind::kFlag);
  if (path == "weights" || path.starts_with("weights/")) {
    if (known.weights.count == 0) return std::nullopt;
    if (!take_prefix(path, "weights/"))
      return ChannelTarget{{known.weights.first}, known.weights.count, Kind::kWeights};
    const auto index = static_cast<uint32_t>(take_index(path, known.weights.count, "morph targets", culprit));
    return ChannelTarget{{known.weights.first + index}, 1};
  }
  if (path != "translation" && path != "rotation" && path != "scale") return std::nullopt;
  if (known.matrix) culprit.reject("node {} has a matrix, so its {} cannot be animated", node.index(), path);
  return path == "rotation" ? own(Node::kRotation, Kind::kRotation)
                            : own(path == "scale" ? Node::kScale : Node::kTranslation, Kind::kNumbers);
}

// A mesh's weights are those of each node that has none of its own.
std::optional<ChannelTarget> ChannelTargets::in_mesh(const Json& mesh, std::string_view path, const Json& culprit) {
  if (!path.starts_with("weights")) return std::nullopt;
  ChannelTarget all;
  for (const uint32_t place : scene_.instance_nodes) {
    const Json& node = scene_.nodes[place].json;
    if (node["mesh"].integer() != mesh.index() || node["weights"]) continue;
    const std::optional<ChannelTarget> one = in_node(node, path, culprit);
    if (!one) return std::nullopt;
    if (all.firsts.empty() || all.firsts.back() != one->firsts[0]) all.firsts.push_back(one->firsts[0]);
    all.width = one->width;
    all.kind = one->kind;
  }
  return all;
}

std::optional<ChannelTarget> ChannelTargets::in_material(const Json& material, std::string_view path) {
  // Specular-glossiness wins over the fallback beside it.
  if (material["extensions"]["KHR_materials_pbrSpecularGlossiness"] &&
      (path.starts_with("pbrMetallicRoughness") || path.starts_with("extensions/KHR_materials_specular") ||
       path.starts_with("extensions/KHR_materials_ior"))) {
    return std::nullopt;
  }
  return in_properties(material, path, material_properties(), {material.index()}, rig_.material_drivers);
}

template <class Target>
std::optional<ChannelTarget> ChannelTargets::in_properties(const Json& owner, std::string_view path,
                                                           const std::vector<Property<Target>>& properties,
                                                           const std::vector<uint32_t>& uses,
                                                           std::vector<Driver<Target>>& drivers) {
  for (const Property<Target>& property : properties) {
    const auto field = std::ranges::find(property.fields, path, &Field::path);
    if (field == property.fields.end()) continue;
    const auto [entry, is_new] = firsts_.try_emplace({owner.index(), &property}, rig_.values.size());
    uint32_t first = entry->second;
    if (is_new) {
      for (const Field& each : property.fields) append_rest_values(owner, each, rig_.values);
      for (const uint32_t use : uses)
        drivers.push_back({use, {first, static_cast<uint32_t>(rig_.values.size() - first)}, property.apply});
    }
    for (const Field& earlier : std::span(property.fields.begin(), field)) first += earlier.width;
    return ChannelTarget{{first}, field->width};
  }
  return std::nullopt;
}

}  // namespace svetlo::gltf
