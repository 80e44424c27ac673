// Conservative tests of a bundle of nearly parallel rays against boxes and triangles.
//
// The lanes may hold one beam and many boxes or triangles, or many beams and one of them.
#pragma once

#include "cpu/simd/ray_triangle.h"

SIMD_BEGIN

/// Rays are lines over their depth, which runs along the main axis from the plane of the rearmost origin.
struct DepthAxis {
  float sign;
  float offset;
  [[nodiscard]] SIMD_INLINE Float of(Float z) const { return fma(z, sign, offset); }
};

/// Each ray is at xy = start + slope * depth, with start and slope between these bounds, for a depth from near to far.
struct Beam {
  Vec2 min_start, max_start;
  Vec2 min_slope, max_slope;
  Float near, far;
};

/// A beam as its four side planes, each as: depth * rate <= room.
struct BeamSides {
  Vec2 min_start, max_start;
  Vec2 inverse_min_slope, inverse_max_slope;
  Float near, far;
};

SIMD_INLINE Float inverse_slope(Float slope, float if_flat) {
  return 1.0F / select(abs(slope) < 1e-9F, if_flat, slope);
}

SIMD_INLINE BeamSides sides_of(const Beam& beam) {
  return {beam.min_start,
          beam.max_start,
          {inverse_slope(beam.min_slope.x, -1e-9F), inverse_slope(beam.min_slope.y, -1e-9F)},
          {-inverse_slope(beam.max_slope.x, 1e-9F), -inverse_slope(beam.max_slope.y, 1e-9F)},
          beam.near,
          beam.far};
}

struct DepthRange {
  Float entry, exit;

  SIMD_INLINE void clip(Float room, Float inverse_rate) {
    const Float limit = room * inverse_rate;
    const Bool is_upper = inverse_rate > 0.0F;
    exit = select(is_upper, min(exit, limit), exit);
    entry = select(is_upper, entry, max(entry, limit));
  }
  [[nodiscard]] SIMD_INLINE Bool any() const { return entry <= exit; }
};

/// The depths at which the beam overlaps a box. The z of `low` and `high` is depth.
SIMD_INLINE DepthRange overlap(const BeamSides& beam, const Vec3& low, const Vec3& high) {
  DepthRange range{max(low.z, beam.near), min(high.z, beam.far)};
  range.clip(high.x - beam.min_start.x, beam.inverse_min_slope.x);
  range.clip(high.y - beam.min_start.y, beam.inverse_min_slope.y);
  range.clip(beam.max_start.x - low.x, beam.inverse_max_slope.x);
  range.clip(beam.max_start.y - low.y, beam.inverse_max_slope.y);
  return range;
}

/// A beam as its middle ray and the most that any other strays from it.
struct BeamCore {
  Vec2 start, slope;
  Vec2 start_radius, slope_radius;
  Float near, far;
};

SIMD_INLINE BeamCore core_of(const Beam& beam) {
  return {(beam.min_start + beam.max_start) * 0.5F,
          (beam.min_slope + beam.max_slope) * 0.5F,
          (beam.max_start - beam.min_start) * 0.5F,
          (beam.max_slope - beam.min_slope) * 0.5F,
          beam.near,
          beam.far};
}

/// Of both sides together.
SIMD_INLINE Float radius_at(const BeamCore& beam, Float depth) {
  return fma(beam.slope_radius.x + beam.slope_radius.y, depth, beam.start_radius.x + beam.start_radius.y);
}

/// Seen along the middle ray, every hit lies in a small rectangle: this looks for an axis that separates the triangle
/// from it. The corners' z is depth. `padding` covers the rounding of their coordinates.
SIMD_INLINE Bool may_hit(const BeamCore& beam, const Triangle& triangle, float padding) {
  const Float deepest = min(max(triangle.a.z, max(triangle.b.z, triangle.c.z)) + padding, beam.far);
  const Float shallowest = max(min(triangle.a.z, min(triangle.b.z, triangle.c.z)) - padding, beam.near);
  const Vec2 radius{fma(beam.slope_radius.x, deepest, beam.start_radius.x) + padding,
                    fma(beam.slope_radius.y, deepest, beam.start_radius.y) + padding};
  const Vec2 a = project(triangle.a, beam.slope, beam.start);
  const Vec2 b = project(triangle.b, beam.slope, beam.start);
  const Vec2 c = project(triangle.c, beam.slope, beam.start);
  const Vec2 low = min(a, min(b, c));
  const Vec2 high = max(a, max(b, c));
  const Bool in_box = shallowest <= deepest && max(low.x, -high.x) <= radius.x && max(low.y, -high.y) <= radius.y;

  Float least_inside = kInfinity;
  Float most_inside = -kInfinity;
  const auto add_edge = [&](const Vec2& from, const Vec2& to) SIMD_LAMBDA {
    const Vec2 along = to - from;
    const Float side = fnma(from.y, along.x, from.x * along.y);
    const Float slack = fma(abs(along.y), radius.x, abs(along.x) * radius.y);
    least_inside = min(least_inside, side + slack);
    most_inside = max(most_inside, side - slack);
  };
  add_edge(a, b);
  add_edge(b, c);
  add_edge(c, a);
  return in_box && (least_inside >= 0.0F || most_inside <= 0.0F);
}

SIMD_END
