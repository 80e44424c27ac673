// The watertight ray-triangle test of Woop, Benthin and Wald. Lanes may be rays or triangles.
//
// Every corner is sheared by the same operations whichever triangle it belongs to, and rounding a difference of two
// products cannot flip its sign. So no ray slips between neighbours, as long as the compiler does not fuse those
// products: files that include this are built with -ffp-contract=off.
#pragma once

#include "cpu/rays.h"
#include "cpu/simd/sixteen.h"
#include "cpu/simd/vectors.h"

SIMD_BEGIN

/// A ray as a line over its main axis, here called z: xy = intercept + slope * z.
struct ShearedRay {
  Vec2 slope;
  Vec2 intercept;
  Float origin_z;
  Float inverse_z;  // of the direction
};

SIMD_INLINE ShearedRay shear(const Vec3& origin, const Vec3& direction) {
  const Float inverse_z = 1.0F / direction.z;
  const Vec2 slope{direction.x * inverse_z, direction.y * inverse_z};
  return {slope, {fnma(slope.x, origin.z, origin.x), fnma(slope.y, origin.z, origin.y)}, origin.z, inverse_z};
}

/// Corners with their axes in the ray's order.
struct Triangle {
  Vec3 a, b, c;
};

struct Axes {
  int x, y, z;
};

SIMD_INLINE Axes axes_around(int z) { return {z == 2 ? 0 : z + 1, z == 0 ? 2 : z - 1, z}; }

/// One coordinate of the three corners, for a leaf's triangle in each lane.
SIMD_INLINE Vec3 at_corners(const Sixteen& vertices, Uint tags) {
  return {vertices[tags], vertices[tags >> kTagCornerBits], vertices[tags >> (2 * kTagCornerBits)]};
}

SIMD_INLINE Vec2 project(const Vec3& corner, const Vec2& slope, const Vec2& intercept) {
  return {fnma(slope.x, corner.z, corner.x) - intercept.x, fnma(slope.y, corner.z, corner.y) - intercept.y};
}

SIMD_INLINE Float cross(const Vec2& a, const Vec2& b) { return a.x * b.y - a.y * b.x; }

struct Crossing {
  Vec3 edges;   // the corners' weights, not yet divided by their sum
  Bool inside;  // the ray's line passes through the triangle
};

SIMD_INLINE Crossing cross_projected(const Vec2& a, const Vec2& b, const Vec2& c) {
  const Vec3 edges{cross(b, c), cross(c, a), cross(a, b)};
  return {edges, min(edges.x, min(edges.y, edges.z)) >= 0.0F || max(edges.x, max(edges.y, edges.z)) <= 0.0F};
}

SIMD_INLINE Crossing cross_triangle(const ShearedRay& ray, const Triangle& triangle) {
  return cross_projected(project(triangle.a, ray.slope, ray.intercept), project(triangle.b, ray.slope, ray.intercept),
                         project(triangle.c, ray.slope, ray.intercept));
}

struct SurfaceHit {
  Bool valid;
  Float distance;
  Vec2 weights;
};

SIMD_INLINE Bool is_in_reach(Float distance, Float reach, Uint tag, const RayOptions& options) {
  return distance > 0.0F && distance < reach && (tag & (uint32_t{options.mask} << kTagMaskShift)) != 0U;
}

/// `heights` is the z of each corner.
SIMD_INLINE SurfaceHit resolve_crossing(const ShearedRay& ray, const Vec3& heights, const Crossing& crossing,
                                        Float reach, Uint tag, const RayOptions& options) {
  const Float sum = crossing.edges.x + crossing.edges.y + crossing.edges.z;
  const Float inverse = 1.0F / sum;
  // A triangle seen edge-on gives NaN, which fails the comparisons.
  const Float distance = dot(crossing.edges, heights - ray.origin_z) * inverse * ray.inverse_z;
  Bool valid = crossing.inside && is_in_reach(distance, reach, tag, options);
  const Bool is_twin = (tag & kTagTwin) != 0U;
  if (options.cull != Cull::kNothing || any_lane(is_twin)) {
    const Bool front = (sum * ray.inverse_z < 0.0F) != ((tag & kTagMirrored) != 0U);
    valid = valid && (front || !is_twin);
    if (options.cull != Cull::kNothing)
      valid = valid && ((options.cull == Cull::kBackFaces ? front : !front) || (tag & kTagDoubleSided) != 0U);
  }
  return {valid, distance, Vec2(crossing.edges.y, crossing.edges.z) * inverse};
}

/// For box tests, where an infinite inverse would give NaN. `longest` is the direction's largest component.
SIMD_INLINE Float finite_inverse(Float component, Float longest) {
  return 1.0F / copy_sign(max(abs(component), longest * 1e-12F), component);
}

SIMD_INLINE Vec3 load_vectors(const float (&rows)[3][kBatchRays], int first, Axes axes = {0, 1, 2}) {
  return {load_lanes(rows[axes.x] + first), load_lanes(rows[axes.y] + first), load_lanes(rows[axes.z] + first)};
}

SIMD_INLINE void store_vectors(float (&rows)[3][kBatchRays], int first, const Vec3& vectors) {
  store_lanes(rows[0] + first, vectors.x);
  store_lanes(rows[1] + first, vectors.y);
  store_lanes(rows[2] + first, vectors.z);
}

SIMD_END
