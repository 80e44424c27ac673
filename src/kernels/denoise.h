// Removes the noise of shadows and occlusion by filtering visibility alone, and correcting the picture by the light
// that the change lets through (after Heitz et al., "Combining Analytic Direct Illumination and Stochastic Shadows").
// Textures and highlights are never blurred, and a pixel with no noise near it is left exactly as it is.
#ifndef SVETLO_KERNELS_DENOISE_H
#define SVETLO_KERNELS_DENOISE_H

#include "kernels/noisy.h"
#include "kernels/params/post.h"
#include "kernels/view.h"

KERNELS_BEGIN

// The plane that a neighbour must lie in. Its distance from it, in tolerances, is linear in its depth and its offset in
// pixels.
struct Plane {
  Vec3 normal;
  Float constant;
  Vec2 constant_per_pixel;
  Float slope;
  Vec2 slope_per_pixel;
};

KERNEL Plane guide_plane(IN(DenoiseParams) p, Pixel at, Float depth) {
  Vec3 n = unpack_direction(load_bits(p.guide, at, kGuideNormal));
  // The guide's samples are jittered, which alone moves a point on a slope by up to a pixel.
  Vec3 scaled = n * (1.0f / max(3.0f * pixel_size(p.view, depth), kTiny));
  Float slope = dot(scaled, field_at(p.view.direction, sample_position(p.view, at)));
  return Plane(n, -slope * depth, Vec2(dot(scaled, p.view.origin.per_x), dot(scaled, p.view.origin.per_y)), slope,
               Vec2(dot(scaled, p.view.direction.per_x), dot(scaled, p.view.direction.per_y)));
}

// 1 on the same smooth surface, and flat near there, so that the window's stratification survives.
KERNEL Float likeness(IN(DenoiseParams) p, Pixel at, IN(Plane) plane, int dx, int dy) {
  Float depth = load_near(p.guide, at, kGuideDepth, dx, dy);
  Float height = depth * (plane.slope + plane.slope_per_pixel.y * float(dy) + plane.slope_per_pixel.x * float(dx)) +
                 (plane.constant + plane.constant_per_pixel.y * float(dy) + plane.constant_per_pixel.x * float(dx));
  Float cosine = dot_direction(plane.normal, load_bits_near(p.guide, at, kGuideNormal, dx, dy));
  Float weight = saturate(min(1.5f - abs(height), cosine * 4.0f - 2.6f));
  if (!is_well_inside(at)) weight = select(is_inside(at, dx, dy), weight, 0.0f);
  return select(depth > 0.0f, weight, 0.0f);
}

KERNEL void filter_visibility(IN(DenoiseParams) p, Pixel at, Image noisy) {
  if (!bound(noisy) || is_constant_near(noisy, at, kNoisyVisibility, kNoisyVisibilityBits)) return;
  Float depth = load(p.guide, at, kGuideDepth);
  Plane plane = guide_plane(p, at, depth);
  Vec3 own = visibility_fields(load_bits(noisy, at, kNoisyVisibility));

  Float total = 0.0f;
  Vec3 change = Vec3(0.0f);
  Float blocked = 0.0f;
  Float penumbra = 0.0f;
  // Five taps with halved ends cover each phase of the 4x4 sampling pattern exactly once.
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      Float weight = likeness(p, at, plane, dx, dy) * ((dx * dx == 4 ? 0.5f : 1.0f) * (dy * dy == 4 ? 0.5f : 1.0f));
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
  Float softness = saturate(penumbra / max(blocked, kTiny) * (kMaxPenumbra / 2.5f / 31.0f) - 0.2f);
  change = clamp(scale_visibility(change) * (softness / max(total, kTiny)), -p.max_change, p.max_change);
  Vec4 before = load4(p.radiance, at);
  Vec3 radiance = Vec3(before) + unpack_radiance(load_bits(noisy, at, kNoisyUnblocked)) * change;
  Float alpha = before.w - load(noisy, at, kNoisyCaught) * luminance(change);
  store4(p.radiance, at,
         select(depth > 0.0f && dot(change, change) > 0.0f, Vec4(max(radiance, 0.0f), saturate(alpha)), before));
}

KERNEL void denoise(IN(DenoiseParams) p, Pixel at) {
  filter_visibility(p, at, p.direct);
  filter_visibility(p, at, p.ambient);
}

KERNELS_END
#endif
