// What the readers share for turning matrices and angles in a file into places and views.
#pragma once

#include <optional>

#include "core/math.h"
#include "io/json.h"
#include "svetlo/camera.h"

namespace svetlo {

/// `v` at unit length, or nothing if it has no direction.
std::optional<dvec3> direction_of(const dvec3& v);

/// A camera that looks down the matrix's -Z with +Y up, as glTF's and NeRF's do. Scale, shear and mirroring are
/// dropped; a matrix that flattens those axes leaves the default ones.
Camera camera_at(const dmat4& world_from_camera);

/// The full angle in degrees, from a field in radians.
double read_field_of_view(const Json& radians);

/// `matrix` with a bottom row of exactly (0, 0, 0, 1). Rejects `field` if the row is not close to that.
dmat4 checked_affine(const dmat4& matrix, const Json& field);

}  // namespace svetlo
