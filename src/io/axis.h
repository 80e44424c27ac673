#pragma once

#include <string>

#include "core/math.h"

namespace svetlo {

/// As `parse_axis` reads it: "+z", say.
std::string axis_name(const dvec3& axis);

/// The least turn that takes one of the six axes to +Y; for -Y, half a turn about X. It is exact.
dmat4 upright_from(const dvec3& up);

}  // namespace svetlo
