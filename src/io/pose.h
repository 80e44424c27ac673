// What the readers share for turning matrices and angles in a file into places and views.
#pragma once

#include "io/json.h"
#include "scene/transforms.h"

namespace svetlo {

/// The full angle in degrees, from a field in radians.
double read_field_of_view(const Json& radians);

/// `matrix` with a bottom row of exactly (0, 0, 0, 1). Rejects `field` if the row is not close to that.
dmat4 checked_affine(const dmat4& matrix, const Json& field);

/// Rejects `field` unless the columns are perpendicular and right-handed. They may be of any length.
void check_axes(const dmat3& axes, const Json& field);

/// From the world to a camera's space with x right, y down and z forward, as in OpenCV, COLMAP and BOP.
struct OpenCvPose {
  dmat3 rotation{1};
  dvec3 translation{0};
};

OpenCvPose opencv_pose(const Camera& camera);
Camera camera_at(const OpenCvPose& pose, const Camera& lens);

}  // namespace svetlo
