#include "io/pose.h"

namespace svetlo {

std::optional<dvec3> direction_of(const dvec3& v) {
  const double scale = largest(glm::abs(v));
  if (scale == 0) return std::nullopt;
  return glm::normalize(v / scale);  // scaled first, so that the square neither overflows nor vanishes
}

Camera camera_at(const dmat4& world_from_camera) {
  Camera camera{.eye = to_vector(world_from_camera[3])};
  const dvec3 forward = direction_of(-world_from_camera[2]).value_or(dvec3(0));
  const dvec3 side = glm::cross(forward, direction_of(world_from_camera[1]).value_or(dvec3(0)));
  constexpr double kParallelSine = 1e-9;  // below this, `side` is rounding error
  if (glm::length(side) < kParallelSine) return camera;

  const dvec3 right = glm::normalize(side);
  camera.right = to_vector(right);
  camera.up = to_vector(glm::cross(right, forward));
  camera.forward = to_vector(forward);
  return camera;
}

double read_field_of_view(const Json& radians) {
  if (radians.positive() >= kPi) radians.reject("must be below pi radians, not {}", radians.number());
  return glm::degrees(radians.number());
}

dmat4 checked_affine(const dmat4& matrix, const Json& field) {
  constexpr double kTolerance = 1e-3;  // exporters invert matrices in single precision
  dmat4 rows = glm::transpose(matrix);
  if (glm::distance(rows[3], dvec4(0, 0, 0, 1)) > kTolerance) field.reject("the bottom row must be 0, 0, 0, 1");
  rows[3] = {0, 0, 0, 1};
  return glm::transpose(rows);
}

}  // namespace svetlo
