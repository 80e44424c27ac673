// Which neighbours reflect the same thing as a pixel.
#ifndef SVETLO_KERNELS_GLOSSY_LIKENESS_H
#define SVETLO_KERNELS_GLOSSY_LIKENESS_H

#include "kernels/params/indirect.h"
#include "kernels/plane.h"
#include "kernels/reprojection.h"

KERNELS_BEGIN

KERNEL Vec2 folded_normal(Uint lobe) { return Vec2(unpack_snorm(lobe, 0, 12), unpack_snorm(lobe, 12, 12)); }

struct GlossyGuide {
  Bool is_glossy;
  Vec3 normal;
  Float roughness;
  Float depth;
  Float per_turn;  // 1 over the squared angle that a normal may differ by
  Plane plane;
};

KERNEL GlossyGuide glossy_guide(Image glossy, IN(View) view, Pixel at, Bool is_glossy, int spacing, Float least_turn) {
  Uint lobe = load_bits(glossy, at, kGlossyLobe);
  Vec3 normal = roughly_normalize(unfold_octahedral(folded_normal(lobe)));
  Float roughness = unpack_unorm(lobe, 24, 8);
  Float depth = load(glossy, at, kGlossyDepth);
  return GlossyGuide(is_glossy, normal, roughness, depth, 1.0f / square(square(roughness) + least_turn),
                     plane_at(view, at, depth, normal, 2.0f + float(spacing)));
}

// The squared distance to a neighbour, in tolerances.
KERNEL Float glossy_distance(Image glossy, Pixel at, IN(GlossyGuide) guide, int dx, int dy) {
  Uint lobe = load_bits_near(glossy, at, kGlossyLobe, dx, dy);
  Vec3 turn = roughly_normalize(unfold_octahedral(folded_normal(lobe))) - guide.normal;
  return dot(turn, turn) * guide.per_turn + square((unpack_unorm(lobe, 24, 8) - guide.roughness) * 6.0f) +
         square(height_over(guide.plane, load_near(glossy, at, kGlossyDepth, dx, dy), dx, dy));
}

KERNEL Bool is_glossy_near(Image glossy, Pixel at, int dx, int dy) {
  Bool is_glossy = load_bits_near(glossy, at, kGlossyWeight, dx, dy) != 0u;
  return is_well_inside(at) && dx * dx <= 16 && dy * dy <= 16 ? is_glossy : is_glossy && is_inside(at, dx, dy);
}

// How many pixels the lobe blurs its reflection by. A filter that is narrower takes nothing from it.
KERNEL Float blur_radius(IN(View) view, IN(GlossyGuide) guide, Float nearness) {
  Float width = pixel_size(view, guide.depth);
  return square(guide.roughness) / max(view.size_growth + width * nearness, 1e-4f);
}

KERNELS_END
#endif
