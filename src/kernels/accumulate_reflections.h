// The first pass of the reflections' denoiser: it fills in the pixels that had no ray, measures the noise, and blends in
// earlier frames from where the reflected point was seen then.
#ifndef SVETLO_KERNELS_ACCUMULATE_REFLECTIONS_H
#define SVETLO_KERNELS_ACCUMULATE_REFLECTIONS_H

#include "kernels/glossy_likeness.h"

KERNELS_BEGIN

// The sky's share is in w.
struct Neighbourhood {
  Vec4 mean;
  Float nearness;
  Vec4 wide_mean;
  Vec4 spread;
  Float count;
};

KERNEL Neighbourhood survey_reflections(IN(AccumulateReflectionsParams) p, Pixel at, IN(GlossyGuide) guide) {
  Uint own = load_bits(p.glossy, at, kGlossyRays);
  Bool had_ray = (own & 0xFF00u) != 0u;
  Float blur = 0.35f * blur_radius(p.view, guide, unpack_pair(own).x);
  Float per_blur = 1.0f / square(max(blur, select(had_ray, 0.01f, 1.0f)));
  Neighbourhood n = Neighbourhood(Vec4(0.0f), 0.0f, Vec4(0.0f), Vec4(0.0f), 0.0f);
  Float wide_count = 0.0f;
  for (int dy = -p.reach; dy <= p.reach; ++dy) {
    for (int dx = -p.reach; dx <= p.reach; ++dx) {
      Bool counts = guide.is_glossy && is_glossy_near(p.glossy, at, dx, dy);
      Uint rays = select(counts, load_bits_near(p.glossy, at, kGlossyRays, dx, dy), 0u);
      Vec4 light = Vec4(unpack_radiance(select(counts, load_bits_near(p.glossy, at, kGlossyFound, dx, dy), 0u)),
                        unpack_unorm(rays, 0, 8));
      Float traced = unpack_unorm(rays, 8, 8) + (dx == 0 && dy == 0 ? 1e-4f : 0.0f);
      Float wide = select(counts, bell(glossy_distance(p.glossy, at, guide, dx, dy)) * traced, 0.0f);
      Float weight = wide * bell(float(dx * dx + dy * dy) * per_blur);
      n.mean += light * weight;
      n.nearness += unpack_pair(rays).x * wide;
      n.count += weight;
      n.wide_mean += light * wide;
      n.spread += light * light * wide;
      wide_count += wide;
    }
  }
  Float scale = 1.0f / max(wide_count, kTiny);
  n.wide_mean *= scale;
  Vec4 variance = max(n.spread * scale - n.wide_mean * n.wide_mean, 0.0f);
  return Neighbourhood(n.mean / max(n.count, kTiny), n.nearness * scale, n.wide_mean, Vec4(sqrt(Vec3(variance)), sqrt(variance.w)),
                       n.count);
}

// Returns how many frames it holds.
KERNEL Float recall_reflection(IN(AccumulateReflectionsParams) p, Pixel at, IN(GlossyGuide) guide, Float nearness,
                               OUT(Vec4) earlier) {
  Vec2 position = sample_position(p.view, at);
  Vec3 direction = field_at(p.view.direction, position);
  Vec3 point = point_at(p.view, position, guide.depth);
  if (bound(p.motion)) point += load3(p.motion, at);
  // In a flat mirror a point seems to lie so far behind the surface. A rough lobe's image clings more to the surface.
  Float behind = min(1.0f / max(nearness, kTiny), 100.0f * guide.depth) * saturate(1.0f - 1.5f * guide.roughness);
  Vec2 before = project(p.previous, point + roughly_normalize(direction) * behind);
  Vec2 pixels = before - position + Vec2(Float(pixel_x(at)), Float(pixel_y(at)));
  Bool was_seen = guide.is_glossy && is_in_view(before, p.view.first_sample);
  Bracket bracket = bracket_at(p.earlier, at, select(was_seen, pixels, Vec2(Float(pixel_x(at)), Float(pixel_y(at)))));
  earlier = Vec4(0.0f);
  Float total = 0.0f;
  Float frames = 0.0f;
  for (int corner = 0; corner < 4; ++corner) {
    Tap tap = tap_of(p.earlier, at, bracket.window, corner & 1, corner >> 1);
    Vec3 words = load3(p.earlier, at, 0, tap);
    Bool counts = was_seen && kept_tag(words) != 0u;
    Float weight = select(counts, bilinear_weight(bracket.fraction, corner & 1, corner >> 1), 0.0f);
    earlier += select(counts, Vec4(words, kept_share(words)), Vec4(0.0f)) * weight;
    frames += Float(Int(kept_tag(words))) * weight;
    total += weight;
  }
  earlier *= 1.0f / max(total, kTiny);
  return frames;
}

KERNEL void accumulate_reflections(IN(AccumulateReflectionsParams) p, Pixel at) {
  Bool is_glossy = is_glossy_near(p.glossy, at, 0, 0);
  if (!any_lane(is_glossy)) {
    store_bits(p.reflected, at, 0, 0u);
    return;
  }
  GlossyGuide guide = glossy_guide(p.glossy, p.view, at, is_glossy, 1, 0.05f);
  Neighbourhood now = survey_reflections(p, at, guide);
  Vec4 light = now.mean;
  Float frames = 0.0f;
  if (bound(p.earlier)) {
    Vec4 earlier;
    frames = recall_reflection(p, at, guide, now.nearness, earlier);
    // A mirror has no noise to average, and its history would only blur it.
    frames = min(frames, mix(2.0f, p.max_frames, saturate(guide.roughness * 8.0f - 0.2f)));
    // What a few rays say is only a rough bound on the truth, so earlier frames that stray from it fade, not vanish.
    Vec4 excess = earlier - min(max(earlier, now.wide_mean - now.spread * 2.0f), now.wide_mean + now.spread * 2.0f);
    Float stray = abs(luminance(Vec3(excess))) / max(luminance(Vec3(earlier + now.wide_mean)), kTiny) + abs(excess.w);
    frames = frames / (1.0f + frames * p.haste * square(stray));
    light = mix(earlier, light, 1.0f / (frames + 1.0f));
  }
  Uint tag = Uint(clamp(round_to_int(frames) + 1, 1, 255));
  store_kept(p.reflected, at, select(is_glossy, Vec3(light), Vec3(0.0f)), light.w, select(is_glossy, tag, 0u));
  Float sky = luminance(unpack_radiance(load_bits(p.glossy, at, kGlossySky))) /
              max(luminance(unpack_radiance(load_bits(p.glossy, at, kGlossyWeight))), kTiny);
  store(p.reflected, at, kReflectedVariance,
        (square(luminance(Vec3(now.spread))) + square(now.spread.w * sky)) / (max(now.count, 1.0f) * (frames + 1.0f)));
}

KERNELS_END
#endif
