#ifndef SVETLO_KERNELS_PACK_NOISY_H
#define SVETLO_KERNELS_PACK_NOISY_H

#include "kernels/image.h"
#include "kernels/packing.h"
#include "kernels/params/post.h"

KERNELS_BEGIN

KERNEL void pack_noisy(IN(PackNoisyParams) p, Pixel at) {
  Float weight = load(p.sums, at, kSumWeight);
  Float seen = load(p.sums, at, kSumSeen);
  Float penumbra = load(p.sums, at, kSumPenumbra) / max(weight - seen, kTiny);
  store_bits(p.noisy, at, kNoisyVisibility,
             pack_unorm(saturate(seen / max(weight, kTiny)), 0, 16) | pack_unorm(saturate(penumbra), 16, 8) |
                 pack_unorm(saturate(load(p.sums, at, kSumCaught)), 24, 8));
  store_bits(p.noisy, at, kNoisyUnblocked, pack_radiance(load3(p.sums, at)));
}

KERNELS_END
#endif
