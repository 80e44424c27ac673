// Random numbers as pure functions of pixel, sample, dimension and seed.
#ifndef SVETLO_KERNELS_RANDOM_H
#define SVETLO_KERNELS_RANDOM_H

#include "kernels/math.h"
#include "kernels/params/lighting.h"

KERNELS_BEGIN

const uint kDimensionOcclusion = 0u;
const uint kDimensionFirstLight = 1u;

// Wellons's "lowbias32".
KERNEL uint hash(uint x) {
  x = (x ^ (x >> 16)) * 0x7FEB352Du;
  x = (x ^ (x >> 15)) * 0x846CA68Bu;
  return x ^ (x >> 16);
}

// The pixels of any 4x4 window take consecutive runs of one low-discrepancy sequence. So each pixel is well sampled,
// and the denoiser, which averages such a window, gets an estimate with sixteen times the samples and no noise.
KERNEL Uint sample_number(IN(Sampling) sampling, Pixel at) {
  Int x = pixel_x(at);
  Int y = pixel_y(at);
  Int bayer = (((x ^ y) & 1) << 3) | ((y & 1) << 2) | ((x ^ y) & 2) | ((y & 2) >> 1);
  return Uint(bayer) * sampling.count + sampling.index;
}

// One coordinate of an additive recurrence; `increment` is an irrational number in 32-bit fixed point.
KERNEL Float recurrence(Uint number, uint increment, uint seed) {
  return Float(Int((number * increment + hash(seed ^ increment)) >> 8)) * (1.0f / 16777216.0f);
}

// The increments are Roberts's generalised golden ratios for two and three dimensions.
KERNEL Vec2 random2(IN(Sampling) sampling, Pixel at, uint dimension) {
  Uint number = sample_number(sampling, at);
  uint seed = hash(sampling.seed) + dimension;
  return Vec2(recurrence(number, 0xC13FA9A9u, seed), recurrence(number, 0x91E10DA5u, seed));
}

KERNEL Vec3 random3(IN(Sampling) sampling, Pixel at, uint dimension) {
  Uint number = sample_number(sampling, at);
  uint seed = hash(sampling.seed) + dimension;
  return Vec3(recurrence(number, 0xD1B54A33u, seed), recurrence(number, 0xABC98389u, seed),
              recurrence(number, 0x8CB92BA7u, seed));
}

KERNEL Vec2 sample_disk(IN(Vec2) u) { return unit_circle(u.y) * sqrt(u.x); }

// About +Z, with density cosine over pi.
KERNEL Vec3 sample_cosine(IN(Vec2) u) {
  Vec2 disk = sample_disk(u);
  return Vec3(disk.x, disk.y, sqrt(1.0f - u.x));
}

KERNELS_END
#endif
