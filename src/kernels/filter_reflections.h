// One à-trous pass over the reflections, guided by their variance and by how wide the lobe is on the screen. The last
// adds them to the picture.
#ifndef SVETLO_KERNELS_FILTER_REFLECTIONS_H
#define SVETLO_KERNELS_FILTER_REFLECTIONS_H

#include "kernels/glossy_likeness.h"

KERNELS_BEGIN

KERNEL void filter_reflections(IN(FilterReflectionsParams) p, Pixel at) {
  Bool is_glossy = load_bits(p.glossy, at, kGlossyWeight) != 0u && is_inside(at, 0, 0);
  if (!any_lane(is_glossy)) {
    if (bound(p.filtered)) store_bits(p.filtered, at, 0, 0u);
    return;
  }
  Vec3 weight = unpack_radiance(load_bits(p.glossy, at, kGlossyWeight));
  Vec3 sky = unpack_radiance(load_bits(p.glossy, at, kGlossySky));
  Vec3 own = load3(p.reflected, at);
  Vec4 light = Vec4(own, kept_share(own));
  Float variance = load(p.reflected, at, kReflectedVariance);
  Float sky_level = luminance(sky) / max(luminance(weight), kTiny);
  Float level = luminance(own) + light.w * sky_level;

  // A pixel whose own rays all agree may just have missed what those round it found.
  Float noise = variance;
  for (int tap = 1; tap < 9; tap += 2) {
    int dx = (tap % 3 - 1) * p.spacing;
    int dy = (tap / 3 - 1) * p.spacing;
    Bool counts = is_inside(at, dx, dy) && load_bits_near(p.reflected, at, 0, dx, dy) != 0u;
    noise = max(noise, select(counts, load_near(p.reflected, at, kReflectedVariance, dx, dy), 0.0f));
  }
  Bool is_noisy = is_glossy && noise > square(0.004f * level);
  if (any_lane(is_noisy)) {
    GlossyGuide guide = glossy_guide(p.glossy, p.view, at, 2.0f + float(p.spacing), 0.02f);
    Float blur = blur_radius(p.view, guide, unpack_pair(load_bits(p.glossy, at, kGlossyRays)).x);
    Float step_squared = square(float(p.spacing) / max(blur, 0.01f));
    Float own_variance = mix(variance, noise, 0.5f);
    Float total = 1.0f;
    for (int tap = 0; tap < 9; ++tap) {
      int dx = (tap % 3 - 1) * p.spacing;
      int dy = (tap / 3 - 1) * p.spacing;
      if (tap == 4 || !any_lane(is_inside(at, dx, dy))) continue;
      Bool counts = is_noisy && is_inside(at, dx, dy) && load_bits_near(p.glossy, at, kGlossyWeight, dx, dy) != 0u;
      if (!any_lane(counts)) continue;
      Vec3 words = Vec3(load_near(p.reflected, at, 0, dx, dy), load_near(p.reflected, at, 1, dx, dy),
                        load_near(p.reflected, at, 2, dx, dy));
      Vec4 other = select(counts, Vec4(words, kept_share(words)), Vec4(0.0f));
      Float other_variance = select(counts, load_near(p.reflected, at, kReflectedVariance, dx, dy), 0.0f);
      Float difference = square(luminance(Vec3(other)) + other.w * sky_level - level) * 0.04f /
                         (own_variance + other_variance + kTiny);
      Float apart = glossy_distance(guide, load_bits_near(p.glossy, at, kGlossyLobe, dx, dy),
                                    height_over(guide.plane, load_near(p.glossy, at, kGlossyDepth, dx, dy), dx, dy)) +
                    step_squared * (tap % 2 == 0 ? 2.0f : 1.0f);
      Float share = select(counts, bell(apart + difference) * (tap % 2 == 0 ? 0.5f : 0.7f), 0.0f);
      light += other * share;
      variance += other_variance * square(share);
      total += share;
    }
    light = light / total;
    variance = variance / square(total);
  }
  if (bound(p.filtered)) {
    store_kept(p.filtered, at, select(is_glossy, Vec3(light), Vec3(0.0f)), light.w, flag_if(is_glossy, 1u));
    store(p.filtered, at, kReflectedVariance, variance);
  } else {
    add3(p.radiance, at, 0, select(is_glossy, sky * light.w + weight * Vec3(light), Vec3(0.0f)));
  }
}

KERNELS_END
#endif
