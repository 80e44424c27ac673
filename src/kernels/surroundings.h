// Reading the probes: the light that reaches a surface from everything but the direct lights.
#ifndef SVETLO_KERNELS_SURROUNDINGS_H
#define SVETLO_KERNELS_SURROUNDINGS_H

#include "kernels/params/lighting.h"
#include "kernels/plane.h"
#include "kernels/reprojection.h"

KERNELS_BEGIN

// For a white diffuse surface and for a rough glossy one: the environment's share, and the rest.
struct Surroundings {
  Float sky;
  Vec3 bounced;
  Float gloss_sky;
  Float gloss_bounced;  // luminance
  Float likeness;       // of the probes' surfaces to this one
};

KERNEL Surroundings open_surroundings() { return Surroundings(1.0f, Vec3(0.0f), 1.0f, 0.0f, 0.0f); }

// `position` is in the probes' picture. `bump` is how the shading normal differs from the smooth one.
// `is_shared` promises that the lanes lie among the same four probes.
KERNEL Surroundings read_probes(IN(ProbeGrid) grid, Pixel at, IN(Vec2) position, IN(Vec3) point, IN(Vec3) normal,
                                IN(Vec3) bump, Float depth, bool is_shared) {
  Bracket bracket = bracket_at(grid.light, at, position - grid.view.first_sample, is_shared);
  Plane plane = make_plane(grid.view, position - bracket.fraction, point, normal, pixel_size(grid.view, depth));
  Surroundings sum = Surroundings(0.0f, Vec3(0.0f), 0.0f, 0.0f, 0.0f);
  Float lean = 0.0f;
  UNROLLED
  for (int corner = 0; corner < 4; ++corner) {
    int dx = corner & 1;
    int dy = corner >> 1;
    Tap tap = tap_of(grid.light, at, bracket.window, dx, dy);
    Float tap_depth = load(grid.light, at, kGuideDepth, tap);
    Float facing = max(dot_direction(normal, load_bits(grid.light, at, kGuideNormal, tap)), 0.15f);
    Float weight = bell(square(height_over(plane, tap_depth, dx, dy))) * square(square(facing)) *
                   (bilinear_weight(bracket.fraction, dx, dy) + 0.01f);
    weight = select(tap_depth > 0.0f, weight, 1e-18f);
    sum.sky += load(grid.light, at, kProbeSky, tap) * weight;
    sum.bounced += load3(grid.light, at, kProbeBounced, tap) * weight;
    sum.gloss_sky += load(grid.light, at, kProbeGlossSky, tap) * weight;
    sum.gloss_bounced += load(grid.light, at, kProbeGlossBounced, tap) * weight;
    lean += dot_direction(bump, load_bits(grid.light, at, kProbeTilt, tap)) * weight;
    sum.likeness += weight;
  }
  Float scale = 1.0f / sum.likeness;
  // A bump that leans towards the light is brighter. An open sky's own lookup has done that already.
  lean = clamp(lean * scale * kMaxTilt, -0.8f, 0.8f);
  Float sky = sum.sky * scale;
  return Surroundings(sky * (1.0f + lean * (1.0f - sky)), sum.bounced * (scale * (1.0f + lean)), sum.gloss_sky * scale,
                      sum.gloss_bounced * scale, sum.likeness);
}

KERNEL void store_surroundings(Image image, Pixel at, IN(Surroundings) s) {
  store3(image, at, s.bounced);
  store3(image, at, 3, Vec3(s.sky, s.gloss_bounced, s.gloss_sky));
}

KERNEL Surroundings load_surroundings(Image image, Pixel at) {
  return Surroundings(load(image, at, 3), load3(image, at), load(image, at, 5), load(image, at, 4), 1.0f);
}

// The probes' lobe stands for all that are not traced, and has the colour of the diffuse light. The sky's share is in
// w.
KERNEL Vec4 glossy_surroundings(IN(Surroundings) s) {
  Vec3 hue = max(s.bounced, 0.0f);
  hue *= square(rough_inversesqrt(luminance(hue) + kTiny));
  return Vec4(s.bounced + hue * (s.gloss_bounced - luminance(s.bounced)), s.gloss_sky);
}

KERNELS_END
#endif
