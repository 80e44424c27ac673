#include "cpu/presplit.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace svetlo {
namespace {

// A box is worth cutting if its area is this many times the mean. An evenly meshed model has none.
constexpr double kLargeArea = 16;

float half_area(const SahItem& item) {
  const vec3 size = item.max - item.min;
  return size.x * (size.y + size.z) + size.y * size.z;
}

// The roundest position in the middle of the longest side, so that neighbouring triangles are cut at the same planes.
std::pair<int, float> choose_plane(const SahItem& item) {
  const vec3 size = item.max - item.min;
  const int axis = size.x == largest(size) ? 0 : size.y == largest(size) ? 1 : 2;
  const float grid = std::exp2(std::floor(std::log2(size[axis] * 0.7F)));
  return {axis, std::round((item.min[axis] + size[axis] / 2) / grid) * grid};
}

std::array<SahItem, 2> cut(const SahItem& item, const std::array<vec3, 3>& corners, int axis, float plane) {
  std::array<DBox, 2> sides;
  for (int i = 0; i < 3; ++i) {
    const dvec3 from = corners[i];
    const dvec3 to = corners[(i + 1) % 3];
    if (from[axis] <= plane) sides[0].add(from);
    if (from[axis] >= plane) sides[1].add(from);
    if ((from[axis] < plane) == (to[axis] < plane)) continue;
    const dvec3 crossing = from + (to - from) * ((plane - from[axis]) / (to[axis] - from[axis]));
    for (DBox& side : sides) side.add(crossing);
  }
  std::array<SahItem, 2> pieces{item, item};
  for (int side = 0; side < 2; ++side) {
    pieces[side].min = glm::clamp(vec3(sides[side].min), item.min, item.max);
    pieces[side].max = glm::clamp(vec3(sides[side].max), item.min, item.max);
  }
  return pieces;
}

}  // namespace

size_t presplit(std::span<SahItem> items, size_t count,
                const std::function<std::array<vec3, 3>(const SahItem&)>& corners_of) {
  double total_area = 0;
  for (const SahItem& item : items.first(count)) total_area += half_area(item);
  const auto threshold = static_cast<float>(kLargeArea * total_area / static_cast<double>(std::max<size_t>(count, 1)));

  std::priority_queue<std::pair<float, size_t>> largest_first;
  const auto consider = [&](size_t index) {
    // A translucent triangle in two leaves would dim a ray twice.
    if (half_area(items[index]) > threshold && (items[index].tag & kTagAlphaTested) == 0)
      largest_first.emplace(half_area(items[index]), index);
  };
  for (size_t index = 0; index < count; ++index) consider(index);
  while (!largest_first.empty() && count < items.size()) {
    const size_t index = largest_first.top().second;
    largest_first.pop();
    const auto [axis, plane] = choose_plane(items[index]);
    if (!(plane > items[index].min[axis] && plane < items[index].max[axis])) continue;
    const std::array<SahItem, 2> pieces = cut(items[index], corners_of(items[index]), axis, plane);
    items[index] = pieces[0];
    items[count] = pieces[1];
    consider(index);
    consider(count++);
  }
  return count;
}

}  // namespace svetlo
