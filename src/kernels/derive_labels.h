// The labels that follow from where a pixel's surface is, and from the camera.
#ifndef SVETLO_KERNELS_DERIVE_LABELS_H
#define SVETLO_KERNELS_DERIVE_LABELS_H

#include "kernels/image.h"
#include "kernels/lens.h"
#include "kernels/params/labels.h"
#include "kernels/view.h"

KERNELS_BEGIN

KERNEL Vec3 in_world(IN(DeriveLabelsParams) p, IN(Vec3) v) {
  return Vec3(dot(v, p.world_x), dot(v, p.world_y), dot(v, p.world_z));
}

// The point is projected in both frames, so that what stands still has no flow at all.
KERNEL void store_flow(IN(DeriveLabelsParams) p, Pixel at, IN(OtherFrame) other, IN(Vec3) offset, Bool covered) {
  if (!bound(other.flow)) return;
  Vec3 way = other.from_its_eye;
  if (bound(other.way)) way += load3(other.way, at);
  Bool is_ahead;
  Vec2 here = lens_position(p.lens, offset, is_ahead);
  Vec2 flow = lens_position(other.lens, offset + way, is_ahead) - here;
  if (p.lens.kind == kLensPanorama) {
    float width = p.lens.focal.x * (2.0f * kPiF);
    flow.x = flow.x - floor(flow.x * (1.0f / width) + 0.5f) * width;
  }
  is_ahead = is_ahead && abs(flow.x) + abs(flow.y) < 1e9f;
  store2(other.flow, at, select(covered, select(is_ahead, flow, Vec2(kNoFlow)), Vec2(0.0f)));
}

KERNEL void derive_labels(IN(DeriveLabelsParams) p, Pixel at) {
  if (bound(p.render_normal)) {
    Vec3 normal = load3(p.render_normal, at);
    if (bound(p.normal)) store3(p.normal, at, in_world(p, normal) + 0.0f);
    if (bound(p.camera_normal))
      store3(p.camera_normal, at, in_camera(p.lens, normal) * vec3(1.0f, p.camera_flip, p.camera_flip) + 0.0f);
  }
  if (!bound(p.reach)) return;

  Float reach = load(p.reach, at, 0);
  Bool covered = reach > 0.0f;
  Vec2 position = sample_position(p.view, at);
  Vec3 ray = bound(p.rays) ? load3(p.rays, at) : field_at(p.view.direction, position);
  Vec3 offset = ray * reach + Vec3(p.view.origin.per_x) * position.x + Vec3(p.view.origin.per_y) * position.y;
  if (bound(p.depth))
    store(p.depth, at, 0, select(covered, p.lens.kind == kLensPanorama ? reach : dot(offset, p.lens.forward), 0.0f));
  if (bound(p.distance)) store(p.distance, at, 0, select(covered, length(offset), 0.0f));
  if (bound(p.position)) store3(p.position, at, select(covered, in_world(p, offset) + p.world_eye, Vec3(0.0f)));
  store_flow(p, at, p.next, offset, covered);
  store_flow(p, at, p.previous, offset, covered);
}

KERNELS_END
#endif
