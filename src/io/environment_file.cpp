#include "io/environment_file.h"

#include <algorithm>

#include "io/blame.h"
#include "io/exr.h"
#include "io/file.h"
#include "io/rgbe.h"

namespace svetlo {
namespace {

constexpr float kLargestHalf = 65504;

// Far above the sun's 2e9 cd/m², yet low enough that sums and squares of it stay finite.
constexpr float kMaxRadiance = 1e15F;

/// Infinity is nearly always a sun that overflowed a half float, so it becomes as bright as anything in the picture.
void make_finite(std::vector<vec3>& radiance) {
  const std::span values(&radiance.front().x, radiance.size() * 3);
  const auto is_sensible = [](float value) { return value >= 0 && value <= kMaxRadiance; };
  if (std::ranges::all_of(values, is_sensible)) return;

  float brightest = kLargestHalf;
  for (const float value : values) {
    if (value < kInfinity) brightest = std::max(brightest, std::min(value, kMaxRadiance));
  }
  for (float& value : values) value = value > 0 ? std::min(value, brightest) : 0;
}

EnvironmentMap decode(Bytes bytes) {
  if (text_of(bytes).starts_with(kRgbeSignature)) return decode_rgbe(bytes);
  if (text_of(bytes).starts_with(kExrSignature)) return decode_exr(bytes);
  fail(ErrorKind::kBadInput, "not a Radiance (.hdr) or OpenEXR picture");
}

}  // namespace

EnvironmentMap read_environment(const std::filesystem::path& path) {
  const SharedBytes file = read_file(path);
  EnvironmentMap map = blame(path.string(), [&] { return decode(file.span()); });
  make_finite(map.radiance);
  return map;
}

}  // namespace svetlo
