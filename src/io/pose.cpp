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

}  // namespace svetlo
