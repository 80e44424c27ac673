// Finds what an animation's channel sets, by node and path or by KHR_animation_pointer.
#pragma once

#include <map>

#include "io/gltf/nodes.h"
#include "io/gltf/properties.h"

namespace svetlo::gltf {

struct ChannelTarget {
  enum class Kind : uint8_t { kNumbers, kRotation, kWeights, kFlag };

  /// Where it starts among the rig's values, for each node that has it. Empty if the picture would not show it.
  std::vector<uint32_t> firsts;
  uint32_t width = 0;
  Kind kind = Kind::kNumbers;
};

class ChannelTargets {
 public:
  ChannelTargets(const Document& document, const SceneNodes& scene, Model& model, Rig& rig)
      : document_(document), scene_(scene), model_(model), rig_(rig) {}

  /// The first channel for a property of a material, light or camera gives the rig its values and a driver.
  ChannelTarget find(const Json& target);

 private:
  // These give nothing for a path that they do not know.
  std::optional<ChannelTarget> follow_pointer(const Json& pointer);
  std::optional<ChannelTarget> in_node(const Json& node, std::string_view path, const Json& culprit);
  std::optional<ChannelTarget> in_mesh(const Json& mesh, std::string_view path, const Json& culprit);
  std::optional<ChannelTarget> in_material(const Json& material, std::string_view path);
  template <class Target>
  std::optional<ChannelTarget> in_properties(const Json& owner, std::string_view path,
                                             const std::vector<Property<Target>>& properties,
                                             const std::vector<uint32_t>& uses, std::vector<Driver<Target>>& drivers);

  const Document& document_;
  const SceneNodes& scene_;
  Model& model_;
  Rig& rig_;
  std::map<std::pair<uint32_t, const void*>, uint32_t> firsts_;  // by owner and property
};

}  // namespace svetlo::gltf
