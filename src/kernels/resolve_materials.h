// From the visibility buffer to the G-buffer: each pixel's material is evaluated once.
#ifndef SVETLO_KERNELS_RESOLVE_MATERIALS_H
#define SVETLO_KERNELS_RESOLVE_MATERIALS_H

#include "kernels/gbuffer.h"

KERNELS_BEGIN

KERNEL void resolve_materials(IN(ResolveMaterialsParams) p, Pixel at) {
  Uint parts = load_bits(p.visibility, at, kVisiblePart);
  Uint triangles = load_bits(p.visibility, at, kVisibleTriangle);
  store_bits(p.gbuffer, at, kGBufferMaterial, kShadingEmpty << 28);
  if (bound(p.emission)) store3(p.emission, at, Vec3(0.0f));
  if (bound(p.opacity)) store(p.opacity, at, 0, 0.0f);

  for (Bool remaining = parts != kNoId; any_lane(remaining);) {
    Batch batch = take_batch(parts, triangles, remaining);
    IN(Part) part = p.scene.parts.items[batch.part];
    IN(MaterialData) material = p.scene.materials.items[part.material];
    Surface s =
        evaluate_surface(p.scene, p.view, p.filtering, part, batch.triangle, sample_position(p.view, at), batch.lanes);
    store_surface(batch.lanes, p.gbuffer, at, s, material.specular, material.shading_model);
    if (bound(p.emission)) {
      Vec3 emission = material.shading_model == kShadingUnlit ? s.base_color : s.emission;
      store3(p.emission, at, select(batch.lanes, emission, load3(p.emission, at)));
    }
    if (bound(p.opacity)) store_if(batch.lanes, p.opacity, at, 0, saturate(s.alpha));
  }
}

KERNELS_END
#endif
