// What rasterised and traced labels share.
#ifndef SVETLO_KERNELS_SURFACE_LABELS_H
#define SVETLO_KERNELS_SURFACE_LABELS_H

#include "kernels/image.h"
#include "kernels/params/labels.h"
#include "kernels/triangle.h"

KERNELS_BEGIN

KERNEL void store3_if(Bool lanes, Image image, Pixel at, IN(Vec3) value) {
  store_if(lanes, image, at, 0, value.x);
  store_if(lanes, image, at, 1, value.y);
  store_if(lanes, image, at, 2, value.z);
}

// Both write to `lanes`, and 0 to those that are not covered.
KERNEL void store_ids(IN(SurfaceLabels) labels, IN(SceneData) scene, Pixel at, Uint instance, Uint material, Bool lanes,
                      Bool covered) {
  if (bound(labels.instance)) store_bits_if(lanes, labels.instance, at, 0, select(covered, instance + 1u, 0u));
  if (bound(labels.material)) store_bits_if(lanes, labels.material, at, 0, select(covered, material + 1u, 0u));
  if (!bound(labels.label)) return;
  Uint label = 0u;
  if (any_lane(covered)) label = FETCH_MEMBER(scene.placements, select(covered, instance, 0u), label);
  store_bits_if(lanes, labels.label, at, 0, select(covered, label, 0u));
}

KERNEL void store_looks(IN(SurfaceLabels) labels, Pixel at, IN(Vec3) normal, IN(Vec3) albedo, IN(Vec2) uv, Bool lanes,
                        Bool covered) {
  if (bound(labels.normal)) store3_if(lanes, labels.normal, at, select(covered, normal, Vec3(0.0f)));
  if (bound(labels.albedo)) store3_if(lanes, labels.albedo, at, select(covered, min(albedo, 1.0f), Vec3(0.0f)));
  if (!bound(labels.uv)) return;
  store_if(lanes, labels.uv, at, 0, select(covered, uv.x, 0.0f));
  store_if(lanes, labels.uv, at, 1, select(covered, uv.y, 0.0f));
}

KERNELS_END
#endif
