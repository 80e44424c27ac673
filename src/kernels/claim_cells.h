// Adds up each walk from its end, and claims a slot for each of its cells that has none.
#ifndef SVETLO_KERNELS_CLAIM_CELLS_H
#define SVETLO_KERNELS_CLAIM_CELLS_H

#include "kernels/image.h"
#include "kernels/surface_cache.h"

KERNELS_BEGIN

KERNEL Vec3 trail_light(IN(ClaimCellsParams) p, Pixel at, int surface, int word) {
  return unpack_radiance(load_bits(p.trail, at, surface * kTrailWords + word));
}

// One sample that overflowed must not spoil a cell.
KERNEL Vec3 sound(IN(Vec3) light) { return select(light.x + light.y + light.z < 1e30f, light, Vec3(0.0f)); }

struct SurfaceLight {
  Vec3 ambient;
  Vec3 radiance;
};

// `next` is the radiance of the surface after it.
KERNEL SurfaceLight light_on_trail(IN(ClaimCellsParams) p, Pixel at, int surface, IN(Vec3) next) {
  Vec3 ambient = sound(trail_light(p, at, surface, kTrailGlow) +
                       trail_light(p, at, surface, kTrailTint) * (trail_light(p, at, surface, kTrailFound) + next));
  return SurfaceLight(ambient, sound(trail_light(p, at, surface, kTrailEmission) +
                                     trail_light(p, at, surface, kTrailAlbedo) *
                                         (trail_light(p, at, surface, kTrailDirect) + ambient)));
}

// Where the cache knows nothing of a walk's end, every further surface is taken to be lit like its last, and to have
// its mean albedo. So even a cold cache has about all the bounces.
KERNEL Vec3 light_beyond(IN(ClaimCellsParams) p, Pixel at) {
  Bool is_open = load_bits(p.trail, at, p.surface_count * kTrailWords) != 0u;
  if (!any_lane(is_open)) return Vec3(0.0f);
  Vec3 kept = Vec3(1.0f);
  for (int surface = 0; surface < p.surface_count; ++surface) kept *= trail_light(p, at, surface, kTrailAlbedo);
  float power = 1.0f / float(p.surface_count);
  Vec3 albedo = min(Vec3(raised(kept.x, power), raised(kept.y, power), raised(kept.z, power)), 0.75f);
  return select(is_open, light_on_trail(p, at, p.surface_count - 1, Vec3(0.0f)).radiance / (Vec3(1.0f) - albedo),
                Vec3(0.0f));
}

KERNEL void claim_cells(IN(ClaimCellsParams) p, Pixel at) {
  Vec3 radiance = light_beyond(p, at);
  for (int surface = p.surface_count - 1; surface >= 0; --surface) {
    SurfaceLight light = light_on_trail(p, at, surface, radiance);
    radiance = light.radiance;
    Uint radiance_word = pack_radiance(radiance);
    Uint ambient_word = pack_radiance(light.ambient);
    store_bits(p.deposits, at, surface * kDepositWords + kCacheLevels, radiance_word);
    store_bits(p.deposits, at, surface * kDepositWords + kCacheLevels + 1, ambient_word);
    for (int level = 0; level < kCacheLevels; ++level) {
      Uint key = select(is_inside(at, 0, 0), load_bits(p.trail, at, surface * kTrailWords + kTrailKeys + level), 0u);
      store_bits(p.deposits, at, surface * kDepositWords + level, key);
      if (!any_lane(key != 0u)) continue;
      Cell cell = find_cell(p.cache, at, key);
      raise_record(key != 0u && (cell.is_found || cell.has_room), p.claims, at, cell.slot,
                   UVec4(key, (radiance_word >> 24) << 23, (ambient_word >> 24) << 23, 0u));
    }
  }
}

KERNELS_END
#endif
