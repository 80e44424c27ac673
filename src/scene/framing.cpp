#include "scene/framing.h"

#include <glm/gtc/quaternion.hpp>

#include "scene/bounds.h"

namespace svetlo {

dvec3 orbit_direction(double azimuth, double elevation, const dvec3& up) {
  const dvec3 axis = glm::normalize(up);
  const dvec3 guess = std::abs(axis.z) < 0.9 ? dvec3(0, 0, 1) : dvec3(0, -1, 0);
  const dvec3 front = glm::normalize(guess - axis * glm::dot(guess, axis));
  const dvec3 level = glm::angleAxis(glm::radians(azimuth), axis) * front;
  return level * std::cos(glm::radians(elevation)) + axis * std::sin(glm::radians(elevation));
}

Camera turned(const Camera& camera, const dvec3& pivot, const dvec3& axis, double degrees) {
  const glm::dquat turn = glm::angleAxis(glm::radians(degrees), glm::normalize(axis));
  Camera result = camera;
  result.eye = to_vector(pivot + turn * (to_glm(camera.eye) - pivot));
  for (Vector* direction : {&result.right, &result.up, &result.forward})
    *direction = to_vector(turn * to_glm(*direction));
  return result;
}

// Each side of the view is a plane of known direction, and the model's support says how far out it must stand.
Camera frame_model(const Model& model, const Camera& camera, const Framing& framing, ThreadPool& pool) {
  const bool is_orthographic = camera.projection == Camera::Projection::kOrthographic;
  const double tangent = is_orthographic ? 0 : std::tan(glm::radians(camera.extent) / 2) * framing.fill;
  const dvec2 slopes(tangent * framing.aspect, tangent);
  enum Side { kRight, kLeft, kTop, kBottom, kNear, kSides };

  const int turns = framing.turning_axis ? 36 : 1;
  std::vector<dvec3> directions;
  for (int turn = 0; turn < turns; ++turn) {
    const Camera pose =
        turned(camera, framing.pivot, framing.turning_axis.value_or(dvec3(0, 1, 0)), 360.0 * turn / turns);
    const dvec3 forward = to_glm(pose.forward);
    for (const double sign : {1.0, -1.0}) directions.push_back(to_glm(pose.right) * sign - forward * slopes.x);
    for (const double sign : {1.0, -1.0}) directions.push_back(to_glm(pose.up) * sign - forward * slopes.y);
    directions.push_back(-forward);
  }
  const std::vector<double> support = model_support(model, directions, pool, framing.clip);
  std::array<double, kSides> reach;
  reach.fill(-kInfinity);
  for (size_t i = 0; i < directions.size(); ++i) {
    reach[i % kSides] = std::max(reach[i % kSides], support[i] - glm::dot(directions[i], framing.pivot));
  }

  Camera result = camera;
  dvec2 shift(0);
  double distance = 1;
  if (reach[kNear] > -kInfinity) {
    if (!framing.keeps_pivot_central) {
      shift = {framing.turning_axis ? 0 : (reach[kRight] - reach[kLeft]) / 2, (reach[kTop] - reach[kBottom]) / 2};
    }
    const dvec2 half(std::max(reach[kRight] - shift.x, reach[kLeft] + shift.x),
                     std::max(reach[kTop] - shift.y, reach[kBottom] + shift.y));
    // An orthographic eye stands well back, or the ground in front of the model would be behind it.
    distance =
        is_orthographic ? reach[kNear] + 10 * std::max(half.x, half.y) : std::max(half.x / slopes.x, half.y / slopes.y);
  }
  result.eye = to_vector(framing.pivot + to_glm(camera.right) * shift.x + to_glm(camera.up) * shift.y -
                         to_glm(camera.forward) * distance);
  return result;
}

}  // namespace svetlo
