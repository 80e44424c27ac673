#include "io/pose.h"

namespace svetlo {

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

void check_axes(const dmat3& axes, const Json& field) {
  // Unit axes span a volume of 1 only if they are square and right-handed. The slack allows two-digit numbers.
  constexpr double kLeastVolume = 0.999;
  dmat3 units;
  for (int axis = 0; axis < 3; ++axis) units[axis] = direction_of(axes[axis]).value_or(dvec3(0));
  if (glm::determinant(units) < kLeastVolume) field.reject("its axes must be perpendicular and right-handed");
}

OpenCvPose opencv_pose(const Camera& camera) {
  const dmat3 rotation = glm::transpose(dmat3(to_glm(camera.right), -to_glm(camera.up), to_glm(camera.forward)));
  return {rotation, rotation * -to_glm(camera.eye)};
}

Camera camera_at(const OpenCvPose& pose, const Camera& lens) {
  const dmat3 axes = glm::transpose(pose.rotation);
  Camera camera = camera_at(dmat4(dmat3(axes[0], -axes[1], -axes[2])), lens);
  // With the axes as they have been squared, so that the origin stays where the translation puts it.
  camera.eye = to_vector(-pose.translation * opencv_pose(camera).rotation);
  return camera;
}

}  // namespace svetlo
