// The sums of one kind of light, and the compact form in which the denoiser reads them from its neighbours.
#ifndef SVETLO_KERNELS_NOISY_H
#define SVETLO_KERNELS_NOISY_H

#include "kernels/image.h"
#include "kernels/packing.h"
#include "kernels/params/lighting.h"

KERNELS_BEGIN

// params/lighting.h says what each holds.
struct LightSums {
  Vec3 unblocked;
  Float weight;
  Float seen;
  Float caught;
  Float penumbra;
};

KERNEL LightSums load_sums(Image sums, Pixel at) {
  return LightSums(load3(sums, at), load(sums, at, kSumWeight), load(sums, at, kSumSeen), load(sums, at, kSumCaught),
                   load(sums, at, kSumPenumbra));
}

KERNEL void add_sums(Image sums, Pixel at, IN(LightSums) more) {
  store3(sums, at, load3(sums, at) + more.unblocked);
  add(sums, at, kSumWeight, more.weight);
  add(sums, at, kSumSeen, more.seen);
  add(sums, at, kSumCaught, more.caught);
  add(sums, at, kSumPenumbra, more.penumbra);
}

KERNEL void store_noisy(Image noisy, Pixel at, IN(LightSums) sums) {
  Float visibility = saturate(sums.seen / max(sums.weight, kTiny));
  Float penumbra = saturate(sums.penumbra / max(sums.weight - sums.seen, kTiny));
  store_bits(noisy, at, kNoisyVisibility,
             pack_unorm(visibility, 0, 16) | pack_unorm(penumbra, 16, 8) | pack_unorm(saturate(sums.caught), 24, 8));
  store_bits(noisy, at, kNoisyUnblocked, pack_radiance(sums.unblocked));
}

KERNEL void store_no_light(Image noisy, Pixel at) {
  store_bits(noisy, at, kNoisyVisibility, 0u);
  store_bits(noisy, at, kNoisyUnblocked, 0u);
}

KERNELS_END
#endif
