// The formulas are those of glTF 2.0, appendix C.
#include "scene/track.h"

#include <algorithm>
#include <cmath>

namespace svetlo {
namespace {

dvec4 unit_quaternion(const float* key) {
  const dvec4 q(key[0], key[1], key[2], key[3]);
  return q == dvec4(0) ? dvec4(0, 0, 0, 1) : glm::normalize(q);
}

// The short way round. The result's length does not matter, so the sines need no divisor.
dvec4 slerp(const dvec4& from, dvec4 to, double t) {
  const double cosine = glm::dot(from, to);
  if (cosine < 0) to = -to;
  if (std::abs(cosine) > 1 - 1e-9) return glm::mix(from, to, t);
  const double angle = std::acos(std::abs(cosine));
  return from * std::sin(angle * (1 - t)) + to * std::sin(angle * t);
}

}  // namespace

void sample_track(const Track& track, double time, std::vector<double>& values) {
  const size_t width = track.values.count;
  const bool is_cubic = track.interpolation == Interpolation::kCubic;
  const auto key = [&](size_t index) { return &track.keys[(is_cubic ? 3 * index + 1 : index) * width]; };
  double* out = &values[track.values.first];

  // Times are stored as floats, so a step at 0.1 s lies a little after the frame at 0.1 s unless that is rounded too.
  const size_t next = std::ranges::upper_bound(track.times, static_cast<float>(time)) - track.times.begin();
  const float* from = key(std::max<size_t>(next, 1) - 1);
  if (next == 0 || next == track.times.size() || track.interpolation == Interpolation::kStep) {
    std::copy_n(from, width, out);
    return;
  }
  const float* to = key(next);
  const double duration = double{track.times[next]} - track.times[next - 1];
  const double t = std::max((time - track.times[next - 1]) / duration, 0.0);
  if (is_cubic) {
    const double leaving = duration * t * (t - 1) * (t - 1);
    const double arriving = duration * t * t * (t - 1);
    for (size_t i = 0; i < width; ++i) {
      out[i] = from[i] + (double{to[i]} - from[i]) * t * t * (3 - 2 * t) + leaving * (from + width)[i] +
               arriving * (to - width)[i];
    }
  } else if (track.is_rotation && !std::equal(from, to, to)) {
    const dvec4 q = slerp(unit_quaternion(from), unit_quaternion(to), t);
    std::copy_n(&q.x, width, out);
  } else {
    for (size_t i = 0; i < width; ++i) out[i] = from[i] + (double{to[i]} - from[i]) * t;
  }
}

bool is_constant(const Track& track) {
  const size_t width = track.values.count;
  const bool is_cubic = track.interpolation == Interpolation::kCubic;
  for (size_t i = 0; i < track.keys.size(); ++i) {
    const bool is_slope = is_cubic && i / width % 3 != 1;
    if (track.keys[i] != (is_slope ? 0 : track.keys[i % width + (is_cubic ? width : 0)])) return false;
  }
  return true;
}

}  // namespace svetlo
