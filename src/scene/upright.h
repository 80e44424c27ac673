#pragma once

#include "core/math.h"

namespace svetlo {

/// Takes one of the six axes to +Y, and the front of a model that stands along it to +Z. It is exact.
inline dmat3 upright_from(const dvec3& up) {
  const dvec3 front = up.z == 0 ? dvec3(0, 0, 1) : dvec3(0, -up.z, 0);
  return glm::transpose(dmat3(glm::cross(up, front), up, front));
}

}  // namespace svetlo
