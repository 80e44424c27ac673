// One à-trous pass over the probes' means, guided by their surfaces and their variance (Schied et al., "Spatiotemporal
// Variance-Guided Filtering").
#ifndef SVETLO_KERNELS_FILTER_PROBES_H
#define SVETLO_KERNELS_FILTER_PROBES_H

#include "kernels/image.h"
#include "kernels/packing.h"
#include "kernels/params/indirect.h"
#include "kernels/plane.h"

KERNELS_BEGIN

// 1 on the same smooth surface.
KERNEL Float probe_likeness(Image surfaces, Pixel at, IN(Plane) plane, IN(Vec3) normal, float per_turn, int dx,
                            int dy) {
  Float cosine = dot_direction(normal, load_bits_near(surfaces, at, kGuideNormal, dx, dy));
  Float height = height_over(plane, load_near(surfaces, at, kGuideDepth, dx, dy), dx, dy);
  return bell(square(height) + max(0.997f - cosine, 0.0f) * per_turn) * saturate(cosine * 2.0f - 0.5f);
}

// Of the mean luminance. A few rays that agree prove little, so one more is taken to have found nothing.
KERNEL Float probe_variance(Image means, Pixel at, int dx, int dy) {
  Float per_ray = square(rough_inversesqrt(load_near(means, at, kMeanCount, dx, dy)));
  Float squared = square(load_near(means, at, kMeanLuminance, dx, dy));
  return (max(load_near(means, at, kMeanSquare, dx, dy) - squared, 0.0f) + squared * per_ray) * per_ray;
}

KERNEL void filter_probes(IN(FilterProbesParams) p, Pixel at) {
  Float own_count = load(p.means, at, kMeanCount);
  Bool is_probe = own_count > 0.0f && is_inside(at, 0, 0);
  if (!any_lane(is_probe)) {
    store(p.filtered, at, kMeanCount, 0.0f);
    return;
  }
  Float depth = load(p.surfaces, at, kGuideDepth);
  Vec3 normal = unpack_direction(load_bits(p.surfaces, at, kGuideNormal));
  Plane plane = plane_at(p.view, at, depth, normal, p.tolerance);
  Float own_luminance = load(p.means, at, kMeanLuminance);
  Float own_variance = probe_variance(p.means, at, 0, 0);
  // A probe on a leaf has no like neighbours, and would stay noisy. It takes any that are about as deep.
  Float loneliness = p.spacing > 1 ? 0.5f * saturate(1.0f - own_count * p.per_enough) : Float(0.0f);
  Float per_reach = 1.0f / (pixel_size(p.view, depth) * (8.0f * float(p.spacing)));

  Float sums[kMeanChannels];
  sums[kMeanCount] = own_count;
  UNROLLED
  for (int i = 1; i < kMeanChannels; ++i) sums[i] = load(p.means, at, i) * own_count;
  for (int tap = 0; tap < 9; ++tap) {
    int dx = (tap % 3 - 1) * p.spacing;
    int dy = (tap / 3 - 1) * p.spacing;
    Bool counts = is_probe && is_inside(at, dx, dy);
    if (tap == 4 || !any_lane(counts)) continue;
    Float count = load_near(p.means, at, kMeanCount, dx, dy);
    counts = counts && count > 0.0f;
    Float likeness =
        max(probe_likeness(p.surfaces, at, plane, normal, p.per_turn, dx, dy),
            loneliness * bell(square((load_near(p.surfaces, at, kGuideDepth, dx, dy) - depth) * per_reach)));
    Float difference = square(load_near(p.means, at, kMeanLuminance, dx, dy) - own_luminance) * p.sharpness /
                       (own_variance + probe_variance(p.means, at, dx, dy) + kTiny);
    Float weight = select(counts, likeness * bell(difference) * count * (tap % 2 == 0 ? 0.25f : 0.5f), 0.0f);
    sums[kMeanCount] += weight;
    UNROLLED
    for (int i = 1; i < kMeanChannels; ++i) sums[i] += select(counts, load_near(p.means, at, i, dx, dy), 0.0f) * weight;
  }
  store(p.filtered, at, kMeanCount, select(is_probe, sums[kMeanCount], 0.0f));
  Float scale = 1.0f / sums[kMeanCount];
  UNROLLED
  for (int i = 1; i < kMeanChannels; ++i) store(p.filtered, at, i, sums[i] * scale);
}

KERNELS_END
#endif
