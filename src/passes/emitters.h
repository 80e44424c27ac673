#pragma once

#include <span>

#include "passes/light_tree.h"
#include "passes/scene_resources.h"

namespace svetlo {

/// A scene's lamps, rectangles and emissive surfaces, and the tree over them, on a device.
class Emitters {
 public:
  /// The scene must have its geometry and all of its materials. Suns among `lights` are left out.
  Emitters(const SceneResources& scene, std::span<const LightData> lights, Device& device);

  /// Whether they no longer fit the scene's surfaces. The lights are not looked at.
  [[nodiscard]] bool are_outdated_by(const PoseChange& change, const SceneResources& scene) const;

  /// Without suns and sky.
  [[nodiscard]] const PathLights& data() const { return data_; }

 private:
  void add_lights(std::span<const LightData> lights);
  void add_surfaces(const SceneResources& scene, std::vector<uvec4>& textured);
  void bound_glow(const Geometry& geometry);
  void measure(const SceneResources& scene, const std::vector<uvec4>& textured, Device& device);

  std::vector<EmitterData> emitters_;
  std::vector<uvec4> part_emitters_;
  std::vector<LightNode> nodes_;
  std::vector<bool> glowing_materials_;  // that may glow, at any time
  BufferSet buffers_;
  PathLights data_{};
};

}  // namespace svetlo
