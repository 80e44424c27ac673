#pragma once

#include <optional>
#include <vector>

#include "api/prepared_scene.h"
#include "passes/frame_context.h"

namespace svetlo {

/// Follows a renderer's realtime frames, and says what each may keep of those before it.
class Sequence {
 public:
  explicit Sequence(Device& device) : history_{device} {}

  void cut() { previous_.reset(); }

  /// Gives `frame`, whose light has been set, its history and continuity. `camera` leads to the finished picture.
  void advance(const Shot& shot, const SceneChange& change, std::span<const LightData> lights, const CameraView& view,
               FrameSetup& frame);

 private:
  struct Frame {
    Camera camera;
    Size size;
    Settings settings;
    Projection projection;
    std::shared_ptr<const EnvironmentSource> sky;
    EnvironmentData environment;
    std::vector<LightData> lights;
    std::vector<vec3> emissions;
    Continuity continuity;
  };

  static double light_change(const Frame& from, const Frame& to, double scene_diameter);

  FrameHistory history_;
  std::optional<Frame> previous_;
};

}  // namespace svetlo
