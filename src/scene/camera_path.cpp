#include "scene/camera_path.h"

#include <algorithm>

#include "scene/transforms.h"

namespace svetlo {
namespace {

// For one number this is the harmonic mean of Butland, "A Method of Interpolating Reasonable-Shaped Curves Through Any
// Data", 1980: the curve stops at a key that it turns back from or stays at, and so never overshoots.
dvec3 velocity_between(const dvec3& before, const dvec3& after) {
  const double speeds = glm::length(before) + glm::length(after);
  return speeds == 0 ? dvec3(0) : (before * glm::length(after) + after * glm::length(before)) / speeds;
}

}  // namespace

CameraPath::CameraPath(std::span<const CameraKey> keys, const CameraKey& defaults) {
  const auto curve_of = [&](auto field, auto to_value) {
    Curve curve;
    for (const CameraKey& key : keys) {
      if (key.*field) curve.push_back({key.time, to_value(*(key.*field))});
    }
    return curve.empty() ? Curve{{0, to_value(*(defaults.*field))}} : curve;
  };
  eye_ = curve_of(&CameraKey::eye, to_glm);
  target_ = curve_of(&CameraKey::target, to_glm);
  up_ = curve_of(&CameraKey::up, [](const Vector& up) { return direction_of(to_glm(up)).value_or(dvec3(0)); });
  fov_ = curve_of(&CameraKey::fov, [](double fov) { return dvec3(fov, 0, 0); });
}

Camera CameraPath::at(double time) const {
  return Camera::look_at(to_vector(sample(eye_, time)), to_vector(sample(target_, time)), to_vector(sample(up_, time)),
                         sample(fov_, time).x);
}

// A cubic Hermite spline. The ends have the mean velocity of their spans, so two keys give an even motion.
dvec3 CameraPath::sample(const Curve& curve, double time) {
  const size_t next = std::ranges::upper_bound(curve, time, {}, &Knot::time) - curve.begin();
  if (next == 0) return curve.front().value;
  if (next == curve.size()) return curve.back().value;
  const auto mean_velocity = [&](size_t end) {
    end = std::clamp<size_t>(end, 1, curve.size() - 1);
    return (curve[end].value - curve[end - 1].value) / (curve[end].time - curve[end - 1].time);
  };
  const dvec3 mean = mean_velocity(next);
  const dvec3 leaving = velocity_between(mean_velocity(next - 1), mean);
  const dvec3 arriving = velocity_between(mean, mean_velocity(next + 1));
  const Knot& from = curve[next - 1];
  const double elapsed = time - from.time;
  const double t = elapsed / (curve[next].time - from.time);
  return from.value + (mean * t * (3 - 2 * t) + leaving * (t - 1) * (t - 1) + arriving * t * (t - 1)) * elapsed;
}

}  // namespace svetlo
