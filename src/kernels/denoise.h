// Removes the noise of shadows and occlusion by filtering visibility alone, and correcting the picture by the light
// that the change lets through (after Heitz et al., "Combining Analytic Direct Illumination and Stochastic Shadows").
// Textures and highlights are never blurred, and a pixel with no noise near it is left exactly as it is.
#ifndef SVETLO_KERNELS_DENOISE_H
#define SVETLO_KERNELS_DENOISE_H

#include "kernels/noisy.h"
#include "kernels/params/post.h"
#include "kernels/plane.h"
#include "kernels/reprojection.h"

KERNELS_BEGIN

// 1 on the same smooth surface, and flat near there, so that the window's stratification survives.
KERNEL Float likeness(IN(DenoiseParams) p, Pixel at, IN(Plane) plane, IN(Vec3) normal, int dx, int dy) {
  Float depth = load_near(p.guide, at, kGuideDepth, dx, dy);
  Float height = height_over(plane, depth, dx, dy);
  Float cosine = dot_direction(normal, load_bits_near(p.guide, at, kGuideNormal, dx, dy));
  Float weight = saturate(min(1.5f - abs(height), cosine * 4.0f - 2.6f));
  if (!is_well_inside(at)) weight = select(is_inside(at, dx, dy), weight, 0.0f);
  return select(depth > 0.0f, weight, 0.0f);
}

// How far the earlier frames' visibility is from this one's. No more than the spatial filter's own error is believed,
// so a shadow that moves leaves no trail.
KERNEL Vec3 drift_to_earlier(IN(DenoiseParams) p, Pixel at, Float depth, IN(Vec3) visibility) {
  const float kFilterError = 0.08f;
  const float kKept = 0.75f;
  Vec2 position = sample_position(p.view, at);
  Vec3 point = point_at(p.view, position, depth);
  if (bound(p.motion)) point += load3(p.motion, at);
  Vec2 before = project(p.previous, point);
  Bool was_seen = depth > 0.0f && is_in_view(before, p.view.first_sample);
  Bracket bracket = bracket_at(p.earlier, at, moved_pixel(at, before - position, was_seen));
  Vec3 earlier = Vec3(0.0f);
  for (int corner = 0; corner < 4; ++corner) {
    Tap tap = tap_of(p.earlier, at, bracket.window, corner & 1, corner >> 1);
    earlier += visibility_fields(load_bits(p.earlier, at, 0, tap)) *
               bilinear_weight(bracket.fraction, corner & 1, corner >> 1);
  }
  return select(was_seen, clamp(scale_visibility(earlier) - visibility, -kFilterError, kFilterError) * kKept,
                Vec3(0.0f));
}

KERNEL void filter_visibility(IN(DenoiseParams) p, Pixel at, Image noisy, bool has_history) {
  if (!bound(noisy)) return;
  if (has_history) store_bits(p.history, at, 0, load_bits(noisy, at, kNoisyVisibility));
  if (is_constant_near(noisy, at, kNoisyVisibility, kNoisyVisibilityBits)) return;
  Float depth = load(p.guide, at, kGuideDepth);
  Vec3 normal = unpack_direction(load_bits(p.guide, at, kGuideNormal));
  // The guide's samples are jittered, which alone moves a point on a slope by up to a pixel.
  Plane plane = plane_at(p.view, at, depth, normal, 3.0f);
  Vec3 own = visibility_fields(load_bits(noisy, at, kNoisyVisibility));

  Float total = 0.0f;
  Vec3 change = Vec3(0.0f);
  Float blocked = 0.0f;
  Float penumbra = 0.0f;
  // Five taps with halved ends cover each phase of the 4x4 sampling pattern exactly once.
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      Float weight =
          likeness(p, at, plane, normal, dx, dy) * ((dx * dx == 4 ? 0.5f : 1.0f) * (dy * dy == 4 ? 0.5f : 1.0f));
      Uint word = load_bits_near(noisy, at, kNoisyVisibility, dx, dy);
      Vec3 visibility = visibility_fields(word);
      Float shadow = select((word & kNoisyVisibilityBits) != kNoisyVisibilityBits, weight, 0.0f);
      total += weight;
      change += (visibility - own) * weight;
      blocked += shadow;
      penumbra += shadow * Float(Int(word >> 27));
    }
  }

  // A shadow's edge that is sharper than the filter is detail, not noise.
  Float softness = saturate(penumbra / max(blocked, kTiny) * (p.per_penumbra * (kMaxPenumbra / 31.0f)) - 0.2f);
  change = clamp(scale_visibility(change) * (softness / max(total, kTiny)), -p.max_change, p.max_change);
  if (has_history && any_lane(softness > 0.0f)) {
    Vec3 unfiltered = scale_visibility(own);
    if (bound(p.earlier)) change += drift_to_earlier(p, at, depth, unfiltered + change) * softness;
    store_bits_if(depth > 0.0f, p.history, at, 0, pack_visibility(clamp(unfiltered + change, 0.0f, 1.0f)));
  }
  Vec4 before = load4(p.radiance, at);
  Vec3 radiance = Vec3(before) + unpack_radiance(load_bits(noisy, at, kNoisyUnblocked)) * change;
  Float alpha = before.w - load(noisy, at, kNoisyCaught) * luminance(change);
  store4(p.radiance, at,
         select(depth > 0.0f && dot(change, change) > 0.0f, Vec4(max(radiance, 0.0f), saturate(alpha)), before));
}

KERNEL void denoise(IN(DenoiseParams) p, Pixel at) {
  filter_visibility(p, at, p.direct, bound(p.history));
  filter_visibility(p, at, p.ambient, false);
}

KERNELS_END
#endif
