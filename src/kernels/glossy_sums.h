// What a pixel's traced reflections add up to, and the compact form that their denoiser reads.
#ifndef SVETLO_KERNELS_GLOSSY_SUMS_H
#define SVETLO_KERNELS_GLOSSY_SUMS_H

#include "kernels/image.h"
#include "kernels/packing.h"
#include "kernels/params/lighting.h"

KERNELS_BEGIN

// One sample of one layer. Its light is `sky` times `sky_share`, and `weight` times `found`.
struct Reflection {
  Vec3 weight;
  Vec3 sky;
  Vec3 found;
  Float sky_share;
  Float traced;    // about 0 if it had no ray, and the probes stand in
  Float nearness;  // 1 over the distance to what it shows
};

KERNEL void add_to_sum(Image sums, Pixel at, int channel, Bool is_begun, Bool adds, Float value) {
  store(sums, at, channel, select(is_begun, load(sums, at, channel), 0.0f) + select(adds, value, 0.0f));
}

KERNEL void add_reflection_sums(Image sums, Pixel at, IN(Reflection) r, Bool lanes, IN(Vec3) normal, Float roughness,
                                Float depth) {
  Float before = load(sums, at, kGlossSumTotal);
  Bool is_begun = before > 0.0f;
  Float total = mean(r.weight);
  Bool adds = lanes && total > 0.0f;
  store(sums, at, kGlossSumTotal, before + select(adds, total, 0.0f));
  Vec3 found = r.weight * r.found * r.traced;
  for (int i = 0; i < 3; ++i) {
    add_to_sum(sums, at, kGlossSumWeight + i, is_begun, adds, i == 0 ? r.weight.x : i == 1 ? r.weight.y : r.weight.z);
    add_to_sum(sums, at, kGlossSumSky + i, is_begun, adds, i == 0 ? r.sky.x : i == 1 ? r.sky.y : r.sky.z);
    add_to_sum(sums, at, kGlossSumFound + i, is_begun, adds, i == 0 ? found.x : i == 1 ? found.y : found.z);
  }
  Float sky = (mean(r.sky) + total * 1e-12f) * r.traced;
  add_to_sum(sums, at, kGlossSumSkySeen, is_begun, adds, sky * r.sky_share);
  add_to_sum(sums, at, kGlossSumSkyTraced, is_begun, adds, sky);
  add_to_sum(sums, at, kGlossSumTraced, is_begun, adds, total * r.traced);
  add_to_sum(sums, at, kGlossSumNearness, is_begun, adds, total * r.nearness * r.traced);
  // The surface that reflects most guides the filter.
  Bool leads = adds && (!is_begun || total > 1.5f * load(sums, at, kGlossSumLead));
  Vec2 folded = octahedral_coordinates(normal);
  store_if(leads, sums, at, kGlossSumLead, total);
  store_bits_if(leads, sums, at, kGlossSumLobe,
                pack_snorm(folded.x, 0, 12) | pack_snorm(folded.y, 12, 12) | pack_unorm(roughness, 24, 8));
  store_if(leads, sums, at, kGlossSumDepth, depth);
}

KERNELS_END
#endif
