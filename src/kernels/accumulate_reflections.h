// The first pass of the reflections' denoiser: it fills in the pixels that had no ray, measures the noise, and blends
// in earlier frames from where the reflected point was seen then.
#ifndef SVETLO_KERNELS_ACCUMULATE_REFLECTIONS_H
#define SVETLO_KERNELS_ACCUMULATE_REFLECTIONS_H

#include "kernels/glossy_likeness.h"
#include "kernels/rota.h"

KERNELS_BEGIN

// The sky's share is in w.
struct Neighbourhood {
  Vec4 mean;
  Float nearness;
  Vec4 wide_mean;
  Vec4 spread;
  Float count;
};

// Over the nine nearest pixels that had rays.
KERNEL Neighbourhood survey_reflections(IN(AccumulateReflectionsParams) p, Pixel at, IN(GlossyGuide) guide,
                                        Bool is_glossy) {
  Uint own = load_bits(p.glossy, at, kGlossyRays);
  Bool had_ray = (own & 0xFF00u) != 0u;
  Float per_blur = 1.0f / square(max(blur_radius(p.view, guide, unpack_pair(own).x), select(had_ray, 0.01f, 1.0f)));
  Int x = pixel_x(at);
  Int y = pixel_y(at);
  if (p.rota.turn >= 0) {
    x = (x & ~1) | (p.rota.turn & 1);
    y = (y & ~1) | (p.rota.turn >> 1);
  }
  Vec2 shift = Vec2(Float(x - pixel_x(at)), Float(y - pixel_y(at)));
  Plane plane = guide.plane;
  plane.constant += dot(plane.constant_per_pixel, shift);
  plane.slope += dot(plane.slope_per_pixel, shift);

  // The pixel itself counts if it is none of the nine. With no ray, it still has the probes' guess to offer.
  Vec4 own_light = Vec4(unpack_radiance(load_bits(p.glossy, at, kGlossyFound)), unpack_unorm(own, 0, 8));
  Float own_weight = select(dot(shift, shift) > 0.0f, 4.0f * square(unpack_unorm(own, 8, 8)), 0.0f) + 1e-4f;
  Neighbourhood n = Neighbourhood(own_light * own_weight, unpack_pair(own).x * own_weight, own_light * own_weight,
                                  own_light * own_light * own_weight, own_weight);
  Float wide_count = own_weight;
  Window window = window_at(p.glossy, at, x, y);
  int stride = p.rota.turn >= 0 ? 2 : 1;
  for (int i = 0; i < 9; ++i) {
    int dx = (i % 3 - 1) * stride;
    int dy = (i / 3 - 1) * stride;
    Tap tap = tap_of(p.glossy, at, window, dx, dy);
    Bool counts = is_glossy && load_bits(p.glossy, at, kGlossyWeight, tap) != 0u;
    Uint rays = select(counts, load_bits(p.glossy, at, kGlossyRays, tap), 0u);
    Vec4 light =
        Vec4(unpack_radiance(select(counts, load_bits(p.glossy, at, kGlossyFound, tap), 0u)), unpack_unorm(rays, 0, 8));
    Float apart = glossy_distance(guide, load_bits(p.glossy, at, kGlossyLobe, tap),
                                  height_over(plane, load(p.glossy, at, kGlossyDepth, tap), dx, dy));
    Float wide = select(counts, bell(apart) * 4.0f * square(unpack_unorm(rays, 8, 8)), 0.0f);
    Float weight = wide * bell((square(shift.x + float(dx)) + square(shift.y + float(dy))) * per_blur);
    n.mean += light * weight;
    n.nearness += unpack_pair(rays).x * wide;
    n.count += weight;
    n.wide_mean += light * wide;
    n.spread += light * light * wide;
    wide_count += wide;
  }
  Float scale = 1.0f / max(wide_count, kTiny);
  n.wide_mean *= scale;
  Vec4 variance = max(n.spread * scale - n.wide_mean * n.wide_mean, 0.0f);
  return Neighbourhood(n.mean / max(n.count, kTiny), n.nearness * scale, n.wide_mean,
                       Vec4(sqrt(Vec3(variance)), sqrt(variance.w)), n.count);
}

// Returns how many frames it holds.
KERNEL Float recall_reflection(IN(AccumulateReflectionsParams) p, Pixel at, IN(GlossyGuide) guide, Bool is_glossy,
                               Float nearness, OUT(Vec4) earlier, OUT(Float) variance) {
  Vec2 position = sample_position(p.view, at);
  Vec3 direction = field_at(p.view.direction, position);
  Vec3 point = point_at(p.view, position, guide.depth);
  if (bound(p.motion)) point += load3(p.motion, at);
  // In a flat mirror a point seems to lie so far behind the surface. A rough lobe's image clings more to the surface.
  Float behind = min(1.0f / max(nearness, kTiny), 100.0f * guide.depth) * saturate(1.5f - 5.0f * guide.roughness);
  Vec2 before = project(p.previous, point + roughly_normalize(direction) * behind);
  Bool was_seen = is_glossy && is_in_view(before, p.view.first_sample);
  Vec2 pixels = moved_pixel(at, before - position, was_seen);
  Bracket bracket = bracket_at(p.earlier, at, pixels);
  earlier = Vec4(0.0f);
  Float total = 0.0f;
  Float frames = 0.0f;
  variance = 0.0f;
  for (int corner = 0; corner < 4; ++corner) {
    Tap tap = tap_of(p.earlier, at, bracket.window, corner & 1, corner >> 1);
    Vec3 words = load3(p.earlier, at, 0, tap);
    Bool counts = was_seen && kept_tag(words) != 0u;
    Float weight = select(counts, bilinear_weight(bracket.fraction, corner & 1, corner >> 1), 0.0f);
    earlier += select(counts, Vec4(words, kept_share(words)), Vec4(0.0f)) * weight;
    variance += select(counts, load(p.earlier, at, kReflectedVariance, tap), 0.0f) * weight;
    frames += Float(Int(kept_tag(words))) * weight;
    total += weight;
  }
  earlier *= 1.0f / max(total, kTiny);
  variance = variance / max(total, kTiny);
  return frames;
}

KERNEL void accumulate_reflections(IN(AccumulateReflectionsParams) p, Pixel at) {
  Bool is_glossy = load_bits(p.glossy, at, kGlossyWeight) != 0u && is_inside(at, 0, 0);
  if (!any_lane(is_glossy)) {
    store_bits(p.reflected, at, 0, 0u);
    return;
  }
  GlossyGuide guide = glossy_guide(p.glossy, p.view, at, 3.0f, 0.04f);
  Uint own = load_bits(p.glossy, at, kGlossyRays);
  Bool rests = is_glossy && is_resting(p.rota, at, guide.roughness) && (own & 0xFF00u) == 0u;
  Vec4 guess = Vec4(unpack_radiance(load_bits(p.glossy, at, kGlossyFound)), unpack_unorm(own, 0, 8));
  Neighbourhood now = Neighbourhood(guess, 0.0f, guess, Vec4(0.0f), 1.0f);
  if (any_lane(is_glossy && !rests)) now = survey_reflections(p, at, guide, is_glossy);
  Float sky = luminance(unpack_radiance(load_bits(p.glossy, at, kGlossySky))) /
              max(luminance(unpack_radiance(load_bits(p.glossy, at, kGlossyWeight))), kTiny);
  Float variance = (square(luminance(Vec3(now.spread))) + square(now.spread.w * sky)) / max(now.count, 1.0f);
  Vec4 light = now.mean;
  Float frames = 0.0f;
  if (bound(p.earlier)) {
    Vec4 earlier;
    Float earlier_variance;
    Float earlier_nearness = unpack_pair(load_bits(p.earlier, at, kReflectedVariance)).y;
    now.nearness = select(rests, select(load_bits(p.earlier, at, 0) != 0u, earlier_nearness, 1e30f), now.nearness);
    frames = recall_reflection(p, at, guide, is_glossy, now.nearness, earlier, earlier_variance);
    Float held = frames;
    // A mirror has no noise to average, and its history would only blur it.
    frames = min(frames, mix(2.0f, p.max_frames, saturate(guide.roughness * 8.0f - 0.2f)));
    // What a few rays say is only a rough bound on the truth, so earlier frames that stray from it fade, not vanish.
    Vec4 excess = earlier - min(max(earlier, now.wide_mean - now.spread * 2.0f), now.wide_mean + now.spread * 2.0f);
    Float stray = abs(luminance(Vec3(excess))) / max(luminance(Vec3(earlier + now.wide_mean)), kTiny) + abs(excess.w);
    frames = frames / (1.0f + frames * p.haste * square(stray));
    light = select(rests, select(held > 0.0f, earlier, guess), mix(earlier, light, 1.0f / (frames + 1.0f)));
    variance = select(rests, earlier_variance, variance / (frames + 1.0f));
    frames = select(rests, held - 1.0f, frames);
  }
  Uint tag = Uint(clamp(round_to_int(frames) + 1, 1, 255));
  store_kept(p.reflected, at, select(is_glossy, Vec3(light), Vec3(0.0f)), light.w, select(is_glossy, tag, 0u));
  store_bits(p.reflected, at, kReflectedVariance, pack_pair(variance, now.nearness));
}

KERNELS_END
#endif
