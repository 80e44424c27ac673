// Which neighbours reflect the same thing as a pixel.
#ifndef SVETLO_KERNELS_GLOSSY_LIKENESS_H
#define SVETLO_KERNELS_GLOSSY_LIKENESS_H

#include "kernels/params/indirect.h"
#include "kernels/plane.h"
#include "kernels/reprojection.h"

KERNELS_BEGIN

KERNEL Vec2 folded_normal(Uint lobe) { return Vec2(unpack_snorm(lobe, 0, 12), unpack_snorm(lobe, 12, 12)); }

struct GlossyGuide {
  Vec2 folded;
  Float roughness;
  Float depth;
  Float per_turn;  // 1 over the square of what a folded normal may differ by, which is about half the angle
  Plane plane;
};

KERNEL GlossyGuide glossy_guide(Image glossy, IN(View) view, Pixel at, float tolerance, float least_turn) {
  Uint lobe = load_bits(glossy, at, kGlossyLobe);
  Float roughness = unpack_unorm(lobe, 24, 8);
  Float depth = load(glossy, at, kGlossyDepth);
  return GlossyGuide(folded_normal(lobe), roughness, depth, 1.0f / square(square(roughness) + least_turn),
                     plane_at(view, at, depth, roughly_normalize(unfold_octahedral(folded_normal(lobe))), tolerance));
}

// The squared distance to a neighbour, in tolerances.
KERNEL Float glossy_distance(IN(GlossyGuide) guide, Uint lobe, Float height) {
  Vec2 turn = folded_normal(lobe) - guide.folded;
  return dot(turn, turn) * guide.per_turn + square((unpack_unorm(lobe, 24, 8) - guide.roughness) * 6.0f) +
         square(height);
}

// How many pixels a filter may reach, and add little to the blur that the lobe gives its reflection. At a contact
// that is nothing, but a rough lobe's noise would be worse.
KERNEL Float blur_radius(IN(View) view, IN(GlossyGuide) guide, Float nearness) {
  Float width = pixel_size(view, guide.depth);
  return max(0.6f * square(guide.roughness) / max(view.size_growth + width * nearness, 1e-4f),
             min(8.0f * guide.roughness, 3.0f));
}

KERNELS_END
#endif
