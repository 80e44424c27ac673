// What the CPU's tracer takes and gives.
#pragma once

#include <cstdint>

#include "core/memory.h"
#include "cpu/bvh.h"

namespace svetlo {

/// Rays are traced this many at a time: sixteen blocks of 4x4 pixels.
inline constexpr int kBatchRays = 256;

template <int Count>
struct alignas(64) RayRows {
  float origin[3][Count];
  float direction[3][Count];
};

/// kernels/ray.h says which query fills what.
template <int Count>
struct alignas(64) HitRows {
  /// In: how far each ray reaches, or 0 to leave it out. The tracer may shorten it.
  float reach[Count];
  float distance[Count];
  float transmittance[Count];
  float weights[2][Count];
  uint32_t part[Count];
  uint32_t triangle[Count];
};

using RayBatch = RayRows<kBatchRays>;
using HitBatch = HitRows<kBatchRays>;

/// Any number of rays with nothing in common, as rows that mean what a batch's do. `count` is a multiple of 16, and a
/// ray that is left out may hold anything but its reach.
struct RayStream {
  int count;
  const float* origin[3];
  const float* direction[3];
  float* reach;
  float* distance;
  float* transmittance;  // an any-hit query needs no row after this, and a closest-hit query does not need this one
  float* weights[2];
  uint32_t* part;
  uint32_t* triangle;
};

template <int Count>
RayStream stream_of(const RayRows<Count>& rays, HitRows<Count>& hits) {
  return {Count,
          {rays.origin[0], rays.origin[1], rays.origin[2]},
          {rays.direction[0], rays.direction[1], rays.direction[2]},
          hits.reach,
          hits.distance,
          hits.transmittance,
          {hits.weights[0], hits.weights[1]},
          hits.part,
          hits.triangle};
}

enum class Query : uint8_t { kAnyHit, kClosestHit };

/// A hint that affects speed alone.
enum class Coherence : uint8_t { kCoherent, kScattered };

/// Double-sided triangles are never culled.
enum class Cull : uint8_t { kNothing, kBackFaces, kFrontFaces };

struct RayOptions {
  Query query = Query::kClosestHit;
  Coherence coherence = Coherence::kScattered;
  Cull cull = Cull::kNothing;
  uint8_t mask = 0xFF;
  float min_opacity = 0.5F;  // of a blended surface, for it to be a closest hit
};

/// One thread's means of tracing one scene.
struct Tracer {
  const Bvh* bvh = nullptr;
  const SceneData* scene = nullptr;  // for alpha tests
  RawArray<uint32_t> stacks;
  uint64_t ray_count = 0;
};

}  // namespace svetlo
