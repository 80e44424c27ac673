// The way in render space from each pixel's surface point to where that point was in the previous frame.
#ifndef SVETLO_KERNELS_RESOLVE_MOTION_H
#define SVETLO_KERNELS_RESOLVE_MOTION_H

#include "kernels/image.h"
#include "kernels/params/motion.h"
#include "kernels/surface.h"

KERNELS_BEGIN

KERNEL Vec3 blend_corners(IN(Vec4) a, IN(Vec4) b, IN(Vec4) c, IN(Vec2) weights) {
  return Vec3(a) + (Vec3(b) - Vec3(a)) * weights.x + (Vec3(c) - Vec3(a)) * weights.y;
}

KERNEL void resolve_motion(IN(ResolveMotionParams) p, Pixel at, IN(Facet) facet, Bool covered) {
  BUFFER(InstanceMotion) list = p.data.instances;
  Uint instance = select(covered, as_bits(get(facet, kFacetInstance)), 0u);
  Uint flags = select(covered, FETCH_MEMBER(list, instance, flags), 0u);
  Bool moves = flags != 0u;
  if (!any_lane(moves)) {
    store3(p.motion, at, Vec3(0.0f));
    return;
  }

  Vec2 weights = locate_pixel(facet).weights;
  Corners corners =
      fetch_corners(p.visible.scene, select(moves, load_bits(p.visible.visibility, at, kVisibleTriangle), 0u));
  Vec3 point = blend_corners(corners.a.first, corners.b.first, corners.c.first, weights);
  Vec3 way = Vec3(apply_row(FETCH_MEMBER(list, instance, change_x), point),
                  apply_row(FETCH_MEMBER(list, instance, change_y), point),
                  apply_row(FETCH_MEMBER(list, instance, change_z), point));
  Bool deforms = has_flag(flags, kMotionDeformed);
  if (any_lane(deforms)) {
    Attribute shifts = fetch_attribute(p.data.shifts, corners, FETCH_MEMBER(list, instance, shift_offset), deforms);
    Vec3 shift = blend_corners(shifts.a, shifts.b, shifts.c, weights);
    way = way + Vec3(dot(Vec3(FETCH_MEMBER(list, instance, earlier_x)), shift),
                     dot(Vec3(FETCH_MEMBER(list, instance, earlier_y)), shift),
                     dot(Vec3(FETCH_MEMBER(list, instance, earlier_z)), shift));
  }
  store3(p.motion, at, select(moves, way, Vec3(0.0f)));
}

KERNELS_END
#endif
