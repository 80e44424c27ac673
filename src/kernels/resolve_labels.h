// The outputs that describe the one surface at each pixel's centre.
#ifndef SVETLO_KERNELS_RESOLVE_LABELS_H
#define SVETLO_KERNELS_RESOLVE_LABELS_H

#include "kernels/image.h"
#include "kernels/surface.h"

KERNELS_BEGIN

KERNEL void resolve_labels(IN(ResolveLabelsParams) p, Pixel at) {
  Uint parts = load_bits(p.visibility, at, kVisiblePart);
  Uint triangles = load_bits(p.visibility, at, kVisibleTriangle);
  Vec2 position = sample_position(p.view, at);
  Float depth = 0.0f;
  Vec3 normal = Vec3(0.0f);
  Uint instance = 0u;

  for (Bool remaining = parts != kNoId; any_lane(remaining);) {
    Batch batch = take_batch(parts, triangles, remaining);
    IN(Part) part = p.scene.parts.items[batch.part];
    instance = select(batch.lanes, Uint(part.instance + 1u), instance);
    if (bound(p.normal)) {
      Surface s = evaluate_surface(p.scene, p.view, p.filtering, part, batch.triangle, position, batch.lanes);
      normal = select(batch.lanes, s.normal, normal);
      depth = select(batch.lanes, s.depth, depth);
    } else if (bound(p.depth)) {
      Spot spot = locate(p.view.projections.items[part.instance], fetch_corners(p.scene, batch.triangle), position);
      depth = select(batch.lanes, spot.depth, depth);
    }
  }

  if (bound(p.depth)) store(p.depth, at, 0, depth);
  if (bound(p.normal)) store3(p.normal, at, normal);
  if (bound(p.instance)) store_bits(p.instance, at, 0, instance);
}

KERNELS_END
#endif
