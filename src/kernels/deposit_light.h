// Adds each walk's light to the sums of the cells that have a slot.
#ifndef SVETLO_KERNELS_DEPOSIT_LIGHT_H
#define SVETLO_KERNELS_DEPOSIT_LIGHT_H

#include "kernels/surface_cache.h"

KERNELS_BEGIN

// Rounded at random, since a sample may be far below the peak.
KERNEL UVec4 as_fractions(Uint word, Uint peak, Float weight, Float dither, Uint last) {
  Vec3 scaled = unpack_radiance(word) * (weight * kDepositScale / max(as_float(peak), kTiny)) + (dither - 0.5f);
  return UVec4(Uint(round_to_int(scaled.x)), Uint(round_to_int(scaled.y)), Uint(round_to_int(scaled.z)), last);
}

KERNEL void deposit_light(IN(DepositLightParams) p, Pixel at) {
  for (int surface = 0; surface < p.surface_count; ++surface) {
    int first = surface * kDepositWords;
    Float weight = 1.0f;
    for (int level = 0; level < kCacheLevels; ++level) {
      Uint key = load_bits(p.deposits, at, first + level);
      Bool is_noted = key != 0u && is_inside(at, 0, 0);
      if (!any_lane(is_noted)) return;
      Cell cell = find_cell(p.cache, at, key);
      UVec4 claim = fetch_record(p.claims, at, cell.slot);
      Bool has_slot = is_noted && claim.x == key;
      Float dither = 0.01f + 0.98f * to_fraction(hash(key + Uint(pixel_x(at) | (pixel_y(at) << 16))));
      add_to_record(has_slot, p.sums, at, cell.slot << 1,
                    as_fractions(load_bits(p.deposits, at, first + kCacheLevels), claim.y, weight, dither,
                                 Uint(round_to_int(weight * kWeightScale))));
      add_to_record(has_slot, p.sums, at, (cell.slot << 1) + 1u,
                    as_fractions(load_bits(p.deposits, at, first + kCacheLevels + 1), claim.z, 1.0f, dither, 1u));
      // A coarser cell is asked where a finer one is missing, so its radiance is mostly from samples that found the
      // same. Else the shade that few walks reach would take the light of the sunlit floor next to it.
      weight =
          max(floor(kWeightScale * p.new_weight / square(1.0f + 2.0f * cell.weight)), 2.0f) * (1.0f / kWeightScale);
    }
  }
}

KERNELS_END
#endif
