// Ear clipping: a simple polygon always has a corner that can be cut off whole (Meisters, 1975).
#include "io/mesh/polygons.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/fail.h"

namespace svetlo::mesh {
namespace {

dvec3 fan_area(std::span<const dvec3> corners, size_t i) {
  return glm::cross(corners[i] - corners[0], corners[i + 1] - corners[0]);
}

dvec3 area_of(std::span<const dvec3> corners) {
  dvec3 area(0);
  for (size_t i = 1; i + 1 < corners.size(); ++i) area += fan_area(corners, i);
  return area;
}

/// Counter-clockwise. Dropping an axis rounds nothing, so corners that are in line stay so.
std::vector<dvec2> flatten(std::span<const dvec3> corners) {
  const dvec3 area = area_of(corners);
  const dvec3 size = glm::abs(area);
  const int axis = size.x == largest(size) ? 0 : size.y == largest(size) ? 1 : 2;
  const double side = area[axis] < 0 ? -1 : 1;
  std::vector<dvec2> points;
  points.reserve(corners.size());
  for (const dvec3& corner : corners) points.emplace_back(corner[(axis + 1) % 3], side * corner[(axis + 2) % 3]);
  return points;
}

double turn(const dvec2& a, const dvec2& b, const dvec2& c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

class Outline {
 public:
  explicit Outline(std::vector<dvec2> points)
      : points_(std::move(points)),
        before_(points_.size()),
        after_(points_.size()),
        from_left_(points_.size()),
        steps_left_(std::min<int64_t>(static_cast<int64_t>(points_.size()) * 30'000, 1'000'000'000)) {
    const auto count = static_cast<uint32_t>(points_.size());
    for (uint32_t i = 0; i < count; ++i) before_[after_[i] = (i + 1) % count] = i;
    std::iota(from_left_.begin(), from_left_.end(), 0U);
    std::ranges::sort(from_left_, {}, [&](uint32_t i) { return points_[i].x; });
  }

  std::vector<uint32_t> clip_ears() {
    std::vector<uint32_t> triangles;
    size_t misses = 0;
    for (size_t left = points_.size(), tip = 0; left > 2;) {
      if (steps_left_-- < 0) fail(ErrorKind::kLimit, "a polygon of {} corners is too tangled", points_.size());
      const uint32_t a = before_[tip];
      const uint32_t c = after_[tip];
      // A whole round without an ear means that the outline crosses itself.
      if (misses++ < left && !is_ear(points_[a], points_[tip], points_[c])) {
        tip = c;
        continue;
      }
      triangles.insert(triangles.end(), {a, static_cast<uint32_t>(tip), c});
      before_[after_[a] = c] = a;
      after_[tip] = kCutOff;
      misses = 0;
      if (2 * --left < from_left_.size()) std::erase_if(from_left_, [&](uint32_t i) { return after_[i] == kCutOff; });
      tip = after_[c];  // going on from the neighbour would make a fan of slivers
    }
    return triangles;
  }

 private:
  static constexpr uint32_t kCutOff = UINT32_MAX;

  bool is_ear(const dvec2& a, const dvec2& b, const dvec2& c) {
    if (turn(a, b, c) <= 0) return turn(a, b, c) == 0;
    const double right = std::max({a.x, b.x, c.x});
    auto other =
        std::ranges::lower_bound(from_left_, std::min({a.x, b.x, c.x}), {}, [&](uint32_t i) { return points_[i].x; });
    for (; other != from_left_.end() && points_[*other].x <= right; ++other, --steps_left_) {
      const dvec2& p = points_[*other];
      if (after_[*other] == kCutOff || p == a || p == b || p == c) continue;
      if (turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0) return false;
    }
    return true;
  }

  std::vector<dvec2> points_;
  std::vector<uint32_t> before_;
  std::vector<uint32_t> after_;
  std::vector<uint32_t> from_left_;
  int64_t steps_left_;  // the worst outlines take cubic time
};

/// Whether the fan of triangles round the first corner covers exactly the polygon.
bool is_fan(std::span<const dvec3> corners) {
  const dvec3 area = area_of(corners);
  for (size_t i = 1; i + 1 < corners.size(); ++i) {
    if (glm::dot(area, fan_area(corners, i)) < 0) return false;
  }
  return true;
}

bool is_before(const dvec3& a, const dvec3& b) { return std::tie(a.x, a.y, a.z) < std::tie(b.x, b.y, b.z); }

/// A way round a polygon.
struct Walk {
  size_t count;
  size_t first;
  bool is_backward;

  /// The corner after `steps`, which are at most one round.
  size_t operator[](size_t steps) const {
    const size_t corner = first + (is_backward ? count - steps : steps);
    return corner < count ? corner : corner - count;
  }
};

/// After how many steps two walks are first at different places; a whole round if never.
size_t steps_alike(std::span<const dvec3> corners, const Walk& a, const Walk& b) {
  size_t steps = 0;
  while (steps < corners.size() && corners[a[steps]] == corners[b[steps]]) ++steps;
  return steps;
}

/// The walk in one direction whose positions sort first, in linear time even where they repeat (Shiloach, "Fast
/// canonization of circular strings", 1981).
Walk least_walk(std::span<const dvec3> corners, bool is_backward) {
  const size_t count = corners.size();
  const auto from = [&](size_t start) { return Walk{count, is_backward ? count - 1 - start : start, is_backward}; };
  size_t best = 0;
  for (size_t rival = 1; rival < count;) {
    const size_t steps = steps_alike(corners, from(best), from(rival));
    if (steps == count) break;
    if (is_before(corners[from(rival)[steps]], corners[from(best)[steps]])) {
      best = std::max(rival, best + steps + 1);
      rival = best + 1;
    } else {
      rival += steps + 1;
    }
  }
  return from(best);
}

Walk least_walk(std::span<const dvec3> corners) {
  // Nearly always one corner is the least, and its two neighbours settle the direction.
  const auto least = std::ranges::min_element(corners, is_before);
  const Walk plain{corners.size(), static_cast<size_t>(least - corners.begin()), false};
  const dvec3& next = corners[plain[1]];
  const dvec3& last = corners[plain[plain.count - 1]];
  if (next != last && std::ranges::count(corners, *least) == 1)
    return {plain.count, plain.first, is_before(last, next)};

  const Walk forward = least_walk(corners, false);
  const Walk backward = least_walk(corners, true);
  const size_t steps = steps_alike(corners, forward, backward);
  return is_before(corners[backward[steps]], corners[forward[steps]]) ? backward : forward;
}

}  // namespace

std::vector<uint32_t> triangulate(std::span<const dvec3> corners) { return Outline(flatten(corners)).clip_ears(); }

std::span<const uint32_t> PolygonCutter::cut(std::span<const dvec3> corners) {
  const size_t count = corners.size();
  const Walk walk = least_walk(corners);
  ordered_.resize(count);
  for (size_t i = 0; i < count; ++i) ordered_[i] = corners[walk[i]];
  if (is_fan(ordered_)) {
    if (walk.first == 0 || (count == 4 && walk.first == 2)) return {};
    const auto apex = static_cast<uint32_t>(walk.first);
    triangles_.clear();
    for (uint32_t from = 0; from < count; ++from) {
      const uint32_t to = from + 1 == count ? 0 : from + 1;
      if (from == apex || to == apex) continue;
      for (const uint32_t corner : {from, to, apex}) triangles_.push_back(corner);
    }
    return triangles_;
  }
  triangles_ = triangulate(ordered_);
  for (uint32_t& corner : triangles_) corner = walk[corner];
  if (walk.is_backward) std::ranges::reverse(triangles_);
  return triangles_;
}

}  // namespace svetlo::mesh
