// How a point of a surface moves.
#ifndef SVETLO_KERNELS_SURFACE_MOTION_H
#define SVETLO_KERNELS_SURFACE_MOTION_H

#include "kernels/params/motion.h"
#include "kernels/triangle.h"

KERNELS_BEGIN

KERNEL Vec3 blend_corners(IN(Vec4) a, IN(Vec4) b, IN(Vec4) c, IN(Vec2) weights) {
  return Vec3(a) + (Vec3(b) - Vec3(a)) * weights.x + (Vec3(c) - Vec3(a)) * weights.y;
}

// In render space, to where it is in the other pose.
KERNEL Vec3 surface_way(IN(SceneData) scene, IN(MotionData) data, Uint own_instance, Uint triangle, IN(Vec2) weights,
                        Bool lanes) {
  BUFFER(InstanceMotion) list = data.instances;
  Uint instance = select(lanes, own_instance, 0u);
  Uint flags = select(lanes, FETCH_MEMBER(list, instance, flags), 0u);
  Bool moves = flags != 0u;
  if (!any_lane(moves)) return Vec3(0.0f);

  Corners corners = fetch_corners(scene, select(moves, triangle, 0u));
  Vec3 point = blend_corners(corners.a.first, corners.b.first, corners.c.first, weights);
  Vec3 way = Vec3(apply_row(FETCH_MEMBER(list, instance, change_x), point),
                  apply_row(FETCH_MEMBER(list, instance, change_y), point),
                  apply_row(FETCH_MEMBER(list, instance, change_z), point));
  Bool deforms = has_flag(flags, kMotionDeformed);
  if (any_lane(deforms)) {
    Attribute shifts = fetch_attribute(data.shifts, corners, FETCH_MEMBER(list, instance, shift_offset), deforms);
    Vec3 shift = blend_corners(shifts.a, shifts.b, shifts.c, weights);
    way = way + Vec3(dot(Vec3(FETCH_MEMBER(list, instance, earlier_x)), shift),
                     dot(Vec3(FETCH_MEMBER(list, instance, earlier_y)), shift),
                     dot(Vec3(FETCH_MEMBER(list, instance, earlier_z)), shift));
  }
  return select(moves, way, Vec3(0.0f));
}

KERNELS_END
#endif
