// Between a kernel's lanes and the tracer's rows.
#pragma once

#include "cpu/rays.h"
#include "kernels/ray.h"

SIMD_BEGIN

SIMD_INLINE RayOptions ray_options(Query query, Coherence coherence) {
  return {.query = query,
          .coherence = coherence,
          .mask = query == Query::kAnyHit ? kSecondaryRays : uint8_t{0xFF},
          .min_opacity = kFaintestHit};
}

template <int Count>
SIMD_INLINE void store_ray(const Ray& ray, int first, RayRows<Count>& rays, HitRows<Count>& hits) {
  store_lanes(rays.origin[0] + first, ray.origin.x);
  store_lanes(rays.origin[1] + first, ray.origin.y);
  store_lanes(rays.origin[2] + first, ray.origin.z);
  store_lanes(rays.direction[0] + first, ray.direction.x);
  store_lanes(rays.direction[1] + first, ray.direction.y);
  store_lanes(rays.direction[2] + first, ray.direction.z);
  store_lanes(hits.reach + first, ray.max_distance);
}

template <int Count>
SIMD_INLINE Hit load_hit(const HitRows<Count>& hits, int first) {
  return {load_lanes(hits.distance + first),
          load_lanes(hits.transmittance + first),
          load_lanes(hits.part + first),
          load_lanes(hits.triangle + first),
          {load_lanes(hits.weights[0] + first), load_lanes(hits.weights[1] + first)}};
}

SIMD_END
