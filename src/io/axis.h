#pragma once

#include <string>

#include "core/math.h"

namespace svetlo {

/// As `parse_axis` reads it: "+z", say.
std::string axis_name(const dvec3& axis);

}  // namespace svetlo
