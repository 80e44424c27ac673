// Blends a round's sums into the cache's records, and frees the cells that walks no longer reach. A pixel is a slot.
#ifndef SVETLO_KERNELS_SETTLE_CACHE_H
#define SVETLO_KERNELS_SETTLE_CACHE_H

#include "kernels/surface_cache.h"

KERNELS_BEGIN

// Rounded at random, or a small change would never show in a record's eight bits.
KERNEL Uint blend_into(Uint old, Float old_weight, IN(UVec4) sum, Uint peak, Float weight, Float dither) {
  Vec3 added =
      Vec3(Float(Int(sum.x)), Float(Int(sum.y)), Float(Int(sum.z))) * (as_float(peak) * (1.0f / kDepositScale));
  Vec3 light = (unpack_radiance(old) * old_weight + added) / max(weight, kTiny);
  Float unit = as_float((pack_radiance(light) >> 24) << 23) * (1.0f / 255.0f);
  return pack_radiance(light + unit * (0.98f * (dither - 0.5f)));
}

KERNEL void settle_cache(IN(SettleCacheParams) p, Pixel at) {
  Bool is_slot = is_inside(at, 0, 0);
  Uint slot = select(is_slot, Uint(pixel_y(at) * p.row_length + pixel_x(at)), 0u);
  UVec4 nothing = UVec4(0u, 0u, 0u, 0u);
  Bool is_claimed = is_slot;
  if (p.clears != 0u) {
    store_record(is_slot, p.records, at, slot, nothing);
  } else {
    UVec4 record = fetch_record(p.records, at, slot);
    UVec4 claim = fetch_record(p.claims, at, slot);
    is_claimed = is_slot && claim.x != 0u;
    Vec2 old_weights = unpack_pair(record.w) * p.kept;
    Vec2 weights = old_weights;
    UVec4 next = record;
    if (any_lane(is_claimed)) {
      Uint first = select(is_claimed, slot << 1, 0u);
      UVec4 radiance = fetch_record(p.sums, at, first);
      UVec4 ambient = fetch_record(p.sums, at, first + 1u);
      weights +=
          select(is_claimed, Vec2(Float(Int(radiance.w)) * (1.0f / kWeightScale), Float(Int(ambient.w))), Vec2(0.0f));
      Float dither = to_fraction(hash(slot + p.seed));
      next = UVec4(
          select(is_claimed, claim.x, record.x),
          select(is_claimed, blend_into(record.y, old_weights.x, radiance, claim.y, weights.x, dither), record.y),
          select(is_claimed, blend_into(record.z, old_weights.y, ambient, claim.z, weights.y, dither), record.z), 0u);
    }
    Bool lives = weights.y > p.min_weight;
    store_record(is_claimed || (is_slot && record.x != 0u), p.records, at, slot,
                 UVec4(select(lives, next.x, 0u), next.y, next.z, select(lives, pack_pair(weights.x, weights.y), 0u)));
  }
  if (!any_lane(is_claimed)) return;
  store_record(is_claimed, p.claims, at, slot, nothing);
  store_record(is_claimed, p.sums, at, slot << 1, nothing);
  store_record(is_claimed, p.sums, at, (slot << 1) + 1u, nothing);
}

KERNELS_END
#endif
