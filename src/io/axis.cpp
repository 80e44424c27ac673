#include "io/axis.h"

#include "core/fail.h"
#include "io/file.h"
#include "svetlo/load_options.h"

namespace svetlo {

Vector parse_axis(std::string_view text, std::string_view what) {
  const std::string name = lower_case(text);
  for (int index = 0; index < 6; ++index) {
    dvec3 axis(0);
    axis[index / 2] = index % 2 == 0 ? 1 : -1;
    if (name == axis_name(axis) || fmt::format("+{}", name) == axis_name(axis)) return to_vector(axis);
  }
  fail(ErrorKind::kUsage, "{} must be x, y or z, with a sign if need be, not '{}'", what, text);
}

std::string axis_name(const dvec3& axis) {
  return {axis.x + axis.y + axis.z < 0 ? '-' : '+', axis.x != 0 ? 'x' : axis.y != 0 ? 'y' : 'z'};
}

}  // namespace svetlo
