#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "passes/emitters.h"
#include "passes/labels.h"
#include "passes/lights.h"
#include "svetlo/renderer.h"

namespace svetlo {

/// How a frame's scene differs from that of the frame before it.
struct SceneChange {
  bool is_replaced = false;  // it is another scene, or another clip of it, so no earlier frame is of use
  bool has_moved = false;    // a surface is elsewhere, or has appeared or gone
  bool has_changed = false;  // that, or a light or material is different
  double ms = 0;             // spent on posing it
};

/// The latest scene on one device, in the pose of the latest shot.
class PreparedScene {
 public:
  PreparedScene(Device& device, ThreadPool& pool) : device_(device), pool_(pool) {}

  /// Builds or brings up to date what the shot needs, while `meanwhile` runs.
  void prepare(const Scene& scene, const Shot& shot, const std::function<void()>& meanwhile);

  /// Call it once for each frame, after `prepare`, and not for the small pictures that measure one. The pose at the
  /// previous call is the one that motion vectors lead to.
  SceneChange begin_frame();

  [[nodiscard]] const SceneResources& resources() const { return *resources_; }

  /// For a flow that the prepared shot wants.
  [[nodiscard]] const FlowTarget& target_of(Flow flow) const { return flows_.at(static_cast<size_t>(flow)); }

  /// These two are for a shot that wants light. What they return lasts until the next `prepare`.
  [[nodiscard]] const std::vector<LightData>& lights() const { return lights_; }
  const Emitters& emitters(bool with_lights);

 private:
  /// Returns whether a step in time changed anything.
  bool pose(const Scene& scene, const Shot& shot);
  void find_flows(const Shot& shot);

  Device& device_;
  ThreadPool& pool_;
  std::optional<SceneResources> resources_;
  LightPacker packer_;
  std::vector<LightData> lights_;
  std::optional<double> lamp_radius_;
  bool are_lights_stale_ = true;
  std::optional<Emitters> emitters_;
  bool emitters_have_lights_ = false;
  std::array<FlowTarget, 2> flows_;
  SceneChange change_;
};

}  // namespace svetlo
