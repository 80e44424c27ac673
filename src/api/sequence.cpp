#include "api/sequence.h"

#include <algorithm>

namespace svetlo {
namespace {

constexpr float kLongMemory = 64;
// While anything moves. The probes forget sooner by themselves where they see the light change.
constexpr float kShortMemory = 6;
constexpr float kSettledMemory = 16;

// Beyond this, too little of the last frame is still in view to be worth its ghosts.
bool is_jump(const Camera& from, const Camera& to, double scene_diameter) {
  // Reprojection knows only straight lines.
  if (to.is_curved()) return from != to;
  return glm::dot(to_glm(from.forward), to_glm(to.forward)) < std::cos(glm::radians(10.0)) ||
         glm::distance(to_glm(from.eye), to_glm(to.eye)) > 0.25 * scene_diameter;
}

// Without what comes after all that is kept.
Settings before_tone_map(Settings settings) {
  settings.exposure.reset();
  settings.tonemap = {};
  return settings;
}

// The share of some sources' light that has changed.
class ChangedShare {
 public:
  void add(const vec3& from, const vec3& to, double moved = 0) {
    const double greater = largest(glm::max(from, to));
    changed_ += std::min(largest(glm::abs(to - from)) + greater * moved, greater);
    total_ += greater;
  }
  [[nodiscard]] double value() const { return total_ > 0 ? changed_ / total_ : 0; }

 private:
  double changed_ = 0;
  double total_ = 0;
};

}  // namespace

// Kinds of light have different units, so the one that changes most counts.
double Sequence::light_change(const Frame& from, const Frame& to, double scene_diameter) {
  if (from.sky != to.sky && (from.environment.is_uniform & to.environment.is_uniform) == 0) return 1;
  ChangedShare sky;
  const double turned = std::abs(std::remainder(to.environment.turns - from.environment.turns, 1.0));
  sky.add(from.environment.scale, to.environment.scale, 2 * kPi * turned);

  ChangedShare lights;
  for (size_t i = 0; i < std::max(from.lights.size(), to.lights.size()); ++i) {
    const LightData before = i < from.lights.size() ? from.lights[i] : LightData{};
    const LightData now = i < to.lights.size() ? to.lights[i] : LightData{};
    lights.add(before.intensity, now.intensity,
               glm::distance(before.backwards, now.backwards) +
                   4 * glm::distance(before.position, now.position) / scene_diameter);
  }
  ChangedShare surfaces;
  for (size_t i = 0; i < std::min(from.emissions.size(), to.emissions.size()); ++i)
    surfaces.add(from.emissions[i], to.emissions[i]);
  return std::max({sky.value(), lights.value(), surfaces.value()});
}

void Sequence::advance(const Shot& shot, const SceneChange& change, std::span<const LightData> lights,
                       const CameraView& view, FrameSetup& frame) {
  const Projection camera = view.project(dmat4(1));
  Frame now{view.source(),
            view.size(),
            before_tone_map(shot.settings),
            camera,
            shot.stage.environment.source(),
            frame.environment,
            {lights.begin(), lights.end()}};
  for (const MaterialData& material : frame.scene.materials().materials) now.emissions.push_back(material.emission);
  const double diameter = frame.scene.geometry().diameter();
  if (previous_ && !shot.cut && previous_->size == now.size && previous_->settings == now.settings &&
      !is_jump(previous_->camera, now.camera, diameter)) {
    const double light = light_change(*previous_, now, diameter);
    const bool has_changed = change.has_changed || light > 0;
    // Light that lags is then wrong by about a quarter at most. Memory grows more slowly than frames come, so that what
    // was wrong in it fades.
    const double limit =
        std::min<double>(has_changed ? kShortMemory : kLongMemory, 0.25 * (1 - light) / (light + 1e-9));
    const Projection& before = previous_->projection;
    const float memory = previous_->continuity.memory;
    now.continuity = {.age = previous_->continuity.age + 1,
                      .previous_camera = before,
                      .memory = static_cast<float>(std::min<double>(memory < 1 ? 3 : memory + 0.75, limit)),
                      .previous_memory = memory,
                      .has_changed = has_changed,
                      .is_settling = has_changed || (previous_->continuity.is_settling && memory < kSettledMemory),
                      .is_still = !has_changed && before.x == camera.x && before.y == camera.y && before.w == camera.w};
  } else {
    history_.cut();
  }
  frame.history = &history_;
  frame.continuity = now.continuity;
  previous_ = std::move(now);
}

}  // namespace svetlo
