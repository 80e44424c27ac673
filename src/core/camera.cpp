#include "svetlo/camera.h"

#include "core/fail.h"
#include "core/math.h"

namespace svetlo {

Camera Camera::look_at(const Vector& eye, const Vector& target, const Vector& up, double fov) {
  const dvec3 offset = to_glm(target) - to_glm(eye);
  if (offset == dvec3(0)) fail(ErrorKind::kUsage, "the eye and the target are the same point");
  if (to_glm(up) == dvec3(0)) fail(ErrorKind::kUsage, "the up direction is zero");
  const dvec3 forward = glm::normalize(offset);
  const dvec3 upright = glm::normalize(to_glm(up));
  dvec3 right = glm::cross(forward, upright);
  // Straight down or up: as if the camera had tilted there from the front.
  if (glm::length(right) < 1e-9) right = std::abs(forward.x) < 0.9 ? dvec3(1, 0, 0) : dvec3(0, 0, 1);
  right = glm::normalize(right - forward * glm::dot(right, forward));
  return {.eye = eye,
          .right = to_vector(right),
          .up = to_vector(glm::cross(right, forward)),
          .forward = to_vector(forward),
          .extent = fov};
}

bool Camera::is_curved() const {
  return projection == Projection::kPanorama ||
         (projection == Projection::kCalibrated &&
          (intrinsics.is_fisheye || intrinsics.distortion != Intrinsics().distortion));
}

std::optional<Intrinsics> Camera::intrinsics_for(Size picture) const {
  if (projection == Projection::kOrthographic || projection == Projection::kPanorama) return std::nullopt;
  const dvec2 sides(picture.width, picture.height);
  if (projection == Projection::kCalibrated) {
    const Intrinsics& k = intrinsics;
    const dvec2 scale = sides / dvec2(k.size.width, k.size.height);
    return Intrinsics{k.fx * scale.x, k.fy * scale.y, k.cx * scale.x, k.cy * scale.y,
                      picture,        k.distortion,   k.is_fisheye};
  }
  if (!(extent > 0 && extent < 180))
    fail(ErrorKind::kUsage, "the field of view must be between 0 and 180 degrees, not {}", extent);
  const double focal =
      (projection == Projection::kVerticalFov ? sides.y : sides.x) / 2 / std::tan(glm::radians(extent) / 2);
  return Intrinsics{focal, focal, sides.x / 2, sides.y / 2, picture};
}

}  // namespace svetlo
