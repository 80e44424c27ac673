// What the readers share for turning matrices and angles in a file into places and views.
#pragma once

#include "io/json.h"
#include "scene/transforms.h"

namespace svetlo {

/// The full angle in degrees, from a field in radians.
double read_field_of_view(const Json& radians);

/// `matrix` with a bottom row of exactly (0, 0, 0, 1). Rejects `field` if the row is not close to that.
dmat4 checked_affine(const dmat4& matrix, const Json& field);

}  // namespace svetlo
