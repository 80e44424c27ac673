#include "cpu/clip.h"

#include <algorithm>
#include <cmath>

namespace svetlo {
namespace {

double distance_inside(int plane, const dvec4& rows, double near) {
  if (plane == 0) return rows.w - near;
  const double coordinate = rows[(plane - 1) / 2];
  return kGuardBand * rows.z + (plane % 2 == 0 ? coordinate : -coordinate);
}

ClipVertex between(const dvec4& inside, const dvec4& outside, double t, const RasterView& view) {
  const dvec4 rows = inside + (outside - inside) * t;
  // A point on the near plane may lie far outside the guard band until a later plane cuts it off.
  const auto snap = [&](double coordinate) {
    return static_cast<int32_t>(
        std::lrint(std::clamp<double>(coordinate / rows.z, -kGuardBand, kGuardBand) * kSubpixels));
  };
  return {rows, {snap(rows.x), snap(rows.y), static_cast<float>(view.perspective ? 1 / rows.w : -rows.w)}};
}

}  // namespace

ClippedPolygon clip_triangle(const std::array<ClipVertex, 3>& triangle, const RasterView& view) {
  constexpr int kCapacity = std::tuple_size_v<decltype(ClippedPolygon::corners)>;
  std::array<ClipVertex, kCapacity> polygon{triangle[0], triangle[1], triangle[2]};
  int count = 3;
  for (int plane = 0; plane < 5 && count > 0; ++plane) {
    const std::array<ClipVertex, kCapacity> old = polygon;
    const int old_count = std::exchange(count, 0);
    for (int i = 0; i < old_count; ++i) {
      const ClipVertex& from = old[i];
      const ClipVertex& to = old[(i + 1) % old_count];
      const double a = distance_inside(plane, from.rows, view.near);
      const double b = distance_inside(plane, to.rows, view.near);
      if (a >= 0 && count < kCapacity) polygon[count++] = from;
      if ((a >= 0) == (b >= 0) || count == kCapacity) continue;
      // Always from the inside out, so that the neighbour, which walks the edge the other way, rounds alike.
      polygon[count++] =
          a >= 0 ? between(from.rows, to.rows, a / (a - b), view) : between(to.rows, from.rows, b / (b - a), view);
    }
  }

  ClippedPolygon result{.count = count};
  std::transform(polygon.begin(), polygon.begin() + count, result.corners.begin(),
                 [](const ClipVertex& v) { return v.screen; });
  return result;
}

}  // namespace svetlo
