// The labels of the one surface at each pixel's centre, from a visibility buffer.
#ifndef SVETLO_KERNELS_RESOLVE_LABELS_H
#define SVETLO_KERNELS_RESOLVE_LABELS_H

#include "kernels/surface.h"
#include "kernels/surface_labels.h"

KERNELS_BEGIN

KERNEL void resolve_labels(IN(ResolveLabelsParams) p, Pixel at, IN(Facet) facet, Bool covered) {
  Spot spot = locate_pixel(facet);
  store_ids(p.labels, p.visible.scene, at, as_bits(get(facet, kFacetInstance)), as_bits(get(facet, kFacetMaterial)),
            every_lane(true), covered);
  if (bound(p.labels.reach)) store(p.labels.reach, at, 0, select(covered, depth_at(facet, spot), 0.0f));
  if (!bound(p.labels.normal) && !bound(p.labels.albedo) && !bound(p.labels.uv)) return;

  Vec3 bump = vec3(0.0f, 0.0f, 1.0f);
  Vec3 albedo = Vec3(0.0f);
  Bool is_bumpy = has_flag(as_bits(get(facet, kFacetFlags)), bound(p.labels.normal) ? kPartHasTangents : 0u);
  for (Bool remaining = covered && (is_bumpy || every_lane(bound(p.labels.albedo))); any_lane(remaining);) {
    Batch batch = take_batch(facet, remaining);
    MaterialSample s = sample_material(p.visible.scene, p.visible.filtering, batch, facet, spot);
    bump = select(batch.lanes, s.bump, bump);
    albedo = select(batch.lanes, s.base_color, albedo);
  }
  store_looks(p.labels, at, safe_normalize(mapped_normal_at(facet, spot, smooth_normal_at(facet, spot), bump)), albedo,
              value_at(get_uvs(facet, kFacetUvs), spot.weights), every_lane(true), covered);
}

KERNELS_END
#endif
