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
  Vec3 seen;
  Float grey_unblocked;
  Float grey_seen;
  Float caught;
  Float penumbra;
};

KERNEL LightSums load_sums(Image sums, Pixel at) {
  return LightSums(load3(sums, at, kSumUnblocked), load3(sums, at, kSumSeen), load(sums, at, kSumGreyUnblocked),
                   load(sums, at, kSumGreySeen), load(sums, at, kSumCaught), load(sums, at, kSumPenumbra));
}

KERNEL void add_sums(Image sums, Pixel at, IN(LightSums) more) {
  add3(sums, at, kSumUnblocked, more.unblocked);
  add3(sums, at, kSumSeen, more.seen);
  add(sums, at, kSumGreyUnblocked, more.grey_unblocked);
  add(sums, at, kSumGreySeen, more.grey_seen);
  add(sums, at, kSumCaught, more.caught);
  add(sums, at, kSumPenumbra, more.penumbra);
}

KERNEL Uint pack_visibility(IN(Vec3) visibility) {
  return pack_unorm(visibility.x, 0, 9) | pack_unorm(visibility.y, 9, 9) | pack_unorm(visibility.z, 18, 9);
}

KERNEL void store_noisy(Image noisy, Pixel at, IN(LightSums) sums) {
  Vec3 all_light = sums.unblocked + sums.grey_unblocked;
  Vec3 seen = sums.seen + sums.grey_seen;
  Vec3 visibility = min(seen / max(all_light, kTiny), 1.0f);
  Float penumbra = saturate(sums.penumbra / max(luminance(all_light - seen), kTiny));
  store_bits(noisy, at, kNoisyVisibility, pack_visibility(visibility) | pack_unorm(penumbra, 27, 5));
  store_bits(noisy, at, kNoisyUnblocked, pack_radiance(sums.unblocked));
  store(noisy, at, kNoisyCaught, sums.caught);
}

KERNEL void store_no_light(Image noisy, Pixel at) {
  for (int channel = 0; channel < kNoisyChannels; ++channel) store_bits(noisy, at, channel, 0u);
}

// The visibility's three fields, not shifted down; scale_visibility takes them to [0, 1].
KERNEL Vec3 visibility_fields(Uint word) {
  return Vec3(Float(Int(word & 0x1FFu)), Float(Int(word & 0x3FE00u)), Float(Int(word & 0x7FC0000u)));
}

KERNEL Vec3 scale_visibility(IN(Vec3) fields) {
  return fields * vec3(1.0f / 511.0f, 1.0f / float(0x3FE00), 1.0f / float(0x7FC0000));
}

KERNELS_END
#endif
