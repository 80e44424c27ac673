// From linear radiance to the finished sRGB picture.
#ifndef SVETLO_KERNELS_TONE_MAP_H
#define SVETLO_KERNELS_TONE_MAP_H

#include "kernels/image.h"
#include "kernels/packing.h"
#include "kernels/params/post.h"

KERNELS_BEGIN

// IEC 61966-2-1. The power is a minimax polynomial in the square root, within 0.04 of an 8-bit level.
KERNEL Float encode_srgb(Float linear) {
  Float x = saturate(linear);
  Float s = sqrt(x);
  Float curve = -0.04223308f +
                s * (1.57529236f +
                     s * (-1.89961412f + s * (3.89884207f + s * (-5.00374735f + s * (3.41909024f - s * 0.94777885f)))));
  return select(x < 0.0031308f, x * 12.92f, min(curve, 1.0f));
}

KERNEL Vec3 encode_srgb(IN(Vec3) c) { return Vec3(encode_srgb(c.x), encode_srgb(c.y), encode_srgb(c.z)); }

KERNEL Vec3 apply_rows(vec3 x, vec3 y, vec3 z, IN(Vec3) c) { return Vec3(dot(c, x), dot(c, y), dot(c, z)); }

// Khronos PBR Neutral.
KERNEL Vec3 neutral(IN(Vec3) color) {
  Float lowest = min_component(color);
  Vec3 c = color - select(lowest < 0.08f, lowest - 6.25f * lowest * lowest, 0.04f);
  Float peak = max_component(c);
  if (all_lanes(peak <= 0.76f)) return c;
  Float new_peak = 1.0f - 0.0576f / (peak - 0.52f);
  Float kept = 1.0f / (0.15f * (peak - new_peak) + 1.0f);
  return select(peak <= 0.76f, c, mix(Vec3(new_peak), c * (new_peak / peak), kept));
}

// Stephen Hill's fit of the ACES reference rendering and output transforms, brightened as Khronos's fidelity tests do.
KERNEL Vec3 aces(IN(Vec3) color) {
  Vec3 c = apply_rows(vec3(0.59719f, 0.35458f, 0.04823f), vec3(0.07600f, 0.90834f, 0.01566f),
                      vec3(0.02840f, 0.13383f, 0.83777f), color * (1.0f / 0.6f));
  c = (c * (c + 0.0245786f) - 0.000090537f) / (c * (c * 0.983729f + 0.4329510f) + 0.238081f);
  return apply_rows(vec3(1.60475f, -0.53108f, -0.07367f), vec3(-0.10208f, 1.10813f, -0.00605f),
                    vec3(-0.00327f, -0.07276f, 1.07602f), c);
}

KERNEL Float agx_contrast(Float linear) {
  Float x = saturate((log_base2(max(linear, 1e-10f)) + 12.47393f) * (1.0f / 16.5f));
  return -0.00232f + x * (0.1191f + x * (0.4298f + x * (-6.868f + x * (31.96f + x * (-40.14f + x * 15.5f)))));
}

// Sobotka's AgX, by Wrensch's polynomial fit. Its result is already encoded for the display.
KERNEL Vec3 agx(IN(Vec3) color) {
  Vec3 c = apply_rows(vec3(0.8424791f, 0.0784336f, 0.0792237f), vec3(0.0423282f, 0.8784686f, 0.0791661f),
                      vec3(0.0423757f, 0.0784336f, 0.8791430f), color);
  c = apply_rows(vec3(1.1968790f, -0.0980209f, -0.0990297f), vec3(-0.0528969f, 1.1519031f, -0.0989612f),
                 vec3(-0.0529716f, -0.0980435f, 1.1510737f),
                 Vec3(agx_contrast(c.x), agx_contrast(c.y), agx_contrast(c.z)));
  return clamp(c, 0.0f, 1.0f);
}

KERNEL Vec3 display_color(uint curve, IN(Vec3) exposed) {
  if (curve == kToneMapAgx) return agx(exposed);
  Vec3 c = exposed;
  if (curve == kToneMapNeutral) c = neutral(c);
  if (curve == kToneMapAces) c = aces(c);
  return encode_srgb(c);
}

// The curve sees straight colour, so edges have no fringe. The backdrop goes on last, as a viewer would lay the
// transparent picture over it, so that its colour is exact.
KERNEL void tone_map(IN(ToneMapParams) p, Pixel at) {
  const float kWhiteHot = 1e12f;  // every curve has long been flat here, and squares stay finite
  Float alpha = saturate(load(p.radiance, at, 3));
  Vec3 color = Vec3(0.0f);
  if (any_lane(alpha > 0.0f)) {
    Float scale = p.exposure;
    if (any_lane(alpha < 1.0f)) scale = scale / max(alpha, 1e-6f);
    color = display_color(p.curve, min(load3(p.radiance, at) * scale, kWhiteHot));
  }
  if (p.has_backdrop != 0u) {
    color = mix(Vec3(p.backdrop), color, alpha);
    alpha = 1.0f;
  }
  store_bits(
      p.color, at, 0,
      pack_unorm(color.x, 0, 8) | pack_unorm(color.y, 8, 8) | pack_unorm(color.z, 16, 8) | pack_unorm(alpha, 24, 8));
}

KERNELS_END
#endif
