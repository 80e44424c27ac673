#include "scene/transforms.h"

#include <glm/gtc/quaternion.hpp>

namespace svetlo {

std::optional<dvec3> direction_of(const dvec3& v) {
  const double scale = largest(glm::abs(v));
  if (scale == 0) return std::nullopt;
  return glm::normalize(v / scale);  // scaled first, so that the square neither overflows nor vanishes
}

Camera camera_at(const dmat4& world_from_camera, Camera lens) {
  lens.eye = to_vector(world_from_camera[3]);
  const dvec3 forward = direction_of(-world_from_camera[2]).value_or(dvec3(0));
  const dvec3 side = glm::cross(forward, direction_of(world_from_camera[1]).value_or(dvec3(0)));
  constexpr double kParallelSine = 1e-9;  // below this, `side` is rounding error
  if (glm::length(side) < kParallelSine) return lens;

  const dvec3 right = glm::normalize(side);
  lens.right = to_vector(right);
  lens.up = to_vector(glm::cross(right, forward));
  lens.forward = to_vector(forward);
  return lens;
}

dmat4 compose(const dvec3& translation, const dvec4& rotation, const dvec3& scale) {
  dmat4 matrix = glm::mat4_cast(glm::normalize(glm::dquat(rotation.w, dvec3(rotation))));
  for (int axis = 0; axis < 3; ++axis) matrix[axis] *= scale[axis];
  matrix[3] = dvec4(translation, 1);
  return matrix;
}

bool fits_float(const dmat4& matrix) {
  const dvec4 limit(std::numeric_limits<float>::max());
  for (int column = 0; column < 4; ++column) {
    if (!glm::all(glm::lessThanEqual(glm::abs(matrix[column]), limit))) return false;
  }
  return true;
}

Light light_at(const dmat4& world_from_light, Light light) {
  light.position = world_from_light[3];
  light.direction = direction_of(-world_from_light[2]).value_or(Light().direction);
  return light;
}

Light transformed(Light light, const dmat4& transform) {
  light.position = transform_point(transform, light.position);
  light.direction = glm::normalize(dmat3(transform) * light.direction);
  return light;
}

Camera transformed(const Camera& original, const dmat4& transform) {
  const dvec3 forward = dmat3(transform) * to_glm(original.forward);
  const dvec3 up = dmat3(transform) * to_glm(original.up);
  const Camera axes = Camera::look_at({0, 0, 0}, to_vector(forward), to_vector(up));
  Camera camera = original;
  camera.eye = to_vector(transform_point(transform, to_glm(original.eye)));
  camera.right = axes.right;
  camera.up = axes.up;
  camera.forward = axes.forward;
  camera.near *= glm::length(forward);
  if (camera.projection == Camera::Projection::kOrthographic) camera.extent *= glm::length(up);
  return camera;
}

}  // namespace svetlo
