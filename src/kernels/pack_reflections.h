// Packs the sums of a pixel's reflections for their denoiser.
#ifndef SVETLO_KERNELS_PACK_REFLECTIONS_H
#define SVETLO_KERNELS_PACK_REFLECTIONS_H

#include "kernels/glossy_sums.h"
#include "kernels/params/indirect.h"

KERNELS_BEGIN

KERNEL void pack_reflections(IN(PackReflectionsParams) p, Pixel at) {
  Float total = load(p.sums, at, kGlossSumTotal);
  if (!any_lane(total > 0.0f)) {
    store_bits(p.glossy, at, kGlossyWeight, 0u);
    return;
  }
  Vec3 weight = load3(p.sums, at, kGlossSumWeight);
  Vec3 sky = load3(p.sums, at, kGlossSumSky);
  store_bits(p.glossy, at, kGlossyWeight, select(total > 0.0f, pack_radiance(weight), 0u));
  store_bits(p.glossy, at, kGlossySky, pack_radiance(sky));
  Float traced = load(p.sums, at, kGlossSumTraced);
  store_bits(p.glossy, at, kGlossyFound,
             pack_radiance(load3(p.sums, at, kGlossSumFound) / max(weight * (traced / total), kTiny)));
  Float sky_share = load(p.sums, at, kGlossSumSkySeen) / max(load(p.sums, at, kGlossSumSkyTraced), kTiny);
  store_bits(p.glossy, at, kGlossyRays,
             pack_unorm(saturate(sky_share), 0, 8) | pack_unorm(sqrt(saturate(traced / total * 0.25f)), 8, 8) |
                 pack_pair(load(p.sums, at, kGlossSumNearness) / traced, 0.0f));
  store_bits(p.glossy, at, kGlossyLobe, load_bits(p.sums, at, kGlossSumLobe));
  store_bits(p.glossy, at, kGlossyDepth, load_bits(p.sums, at, kGlossSumDepth));
}

KERNELS_END
#endif
