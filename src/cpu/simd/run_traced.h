// Runs traced kernels: the rays of a square of pixels go to the tracer together.
#pragma once

#include <bitset>

#include "cpu/simd/entry_points.h"
#include "cpu/simd/kernel_rays.h"

SIMD_BEGIN

// Scattered rays are traced best with many more waiting than are in flight.
constexpr int batch_side(Coherence coherence) { return coherence == Coherence::kCoherent ? 16 : 32; }

template <int Side, class State, auto Begin, auto Step, class Params>
SIMD_INLINE void run_batch(const Params& params, const RayOptions& options, const Tile& tile, ivec2 corner,
                           Tracer& tracer) {
  constexpr int kVectorsInStrip = Side / kBlockColumns;
  constexpr int kBatchVectors = Side * Side / kLanes;
  RayRows<Side * Side> rays;
  HitRows<Side * Side> hits;
  State states[kBatchVectors];
  std::bitset<kBatchVectors> running;
  for (bool is_first = true; is_first || running.any(); is_first = false) {
    if constexpr (Side * Side == kBatchRays) {
      if (!is_first) trace(tracer, options, rays, hits);
    } else if (!is_first) {
      trace_stream(tracer, options, stream_of(rays, hits));
    }
    for (int index = 0; index < kBatchVectors; ++index) {
      const Pixel at{&tile, corner.x + index % kVectorsInStrip * kBlockColumns,
                     corner.y / kStripRows + index / kVectorsInStrip};
      Ray ray{};
      const bool goes_on =
          is_first ? at.x < tile.size.x && at.strip * kStripRows < tile.size.y && Begin(params, at, states[index], ray)
                   : running[index] && Step(params, at, states[index], load_hit(hits, index * kLanes), ray);
      running[index] = goes_on;
      if (goes_on) {
        ray.max_distance = select(is_inside(at, 0, 0), ray.max_distance, 0.0F);
        store_ray(ray, index * kLanes, rays, hits);
      } else {
        store_lanes(hits.reach + index * kLanes, 0.0F);
      }
    }
  }
}

#define RUN_TRACED_KERNEL(kernel, Params, State, query, coherence)                                            \
  void run(const Params& params, const Tile& tile, Worker& worker) {                                          \
    const RayOptions options = ray_options(Query::query, Coherence::coherence);                               \
    constexpr int kSide = batch_side(Coherence::coherence);                                                   \
    for (int y = 0; y < tile.size.y; y += kSide) {                                                            \
      for (int x = 0; x < tile.size.x; x += kSide) {                                                          \
        run_batch<kSide, State, kernel##_begin, kernel##_step>(params, options, tile, {x, y}, worker.tracer); \
      }                                                                                                       \
    }                                                                                                         \
  }

SIMD_END
