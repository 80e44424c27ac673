// Matrices from a node's numbers, and what they do to lights and cameras.
#pragma once

#include <optional>

#include "scene/model.h"

namespace svetlo {

/// `v` at unit length, or nothing if it has no direction.
std::optional<dvec3> direction_of(const dvec3& v);

/// Scales, turns and then moves. `rotation` is a quaternion of any length, as x, y, z, w.
dmat4 compose(const dvec3& translation, const dvec4& rotation, const dvec3& scale);

/// Rendering narrows transforms, so they must be finite as floats too.
bool fits_float(const dmat4& matrix);

/// `lens`, looking down the matrix's -Z with +Y up, as glTF's and NeRF's cameras do. Scale, shear and mirroring are
/// dropped; a matrix that flattens those axes leaves those of `lens`.
Camera camera_at(const dmat4& world_from_camera, Camera lens = {});

/// `light`, shining down the matrix's -Z.
Light light_at(const dmat4& world_from_light, Light light);

/// As for a glTF node, scale changes neither intensity nor range.
Light transformed(Light light, const dmat4& transform);
Camera transformed(const Camera& original, const dmat4& transform);

}  // namespace svetlo
