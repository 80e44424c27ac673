// The alpha test, which rasterisers and tracers call.
#ifndef SVETLO_KERNELS_OPACITY_H
#define SVETLO_KERNELS_OPACITY_H

#include "kernels/triangle.h"

KERNELS_BEGIN

// 0 or 1 for a cut-out; anything between for a blended surface.
KERNEL Float surface_opacity(IN(SceneData) scene, IN(Part) part, IN(Corners) corners, IN(Vec2) weights) {
  IN(MaterialData) material = scene.materials.items[part.material];
  Float alpha = material.alpha;
  if (material.mask.index != kNoId) {
    UvFrame frame = uv_frame(scene, part, material.mask, corners);
    alpha *= sample_mask(scene.masks, material.mask.index, frame.origin + uv_change(frame, weights));
  }
  if ((part.flags & kPartHasColors) != 0u)
    alpha *= interpolate_stream(scene.colors, part.color_offset, corners, weights).w;
  if ((part.flags & kPartMasked) != 0u) return select(alpha >= material.alpha_cutoff, 1.0f, 0.0f);
  return saturate(alpha);
}

KERNELS_END
#endif
