// Between pixels and points.
#ifndef SVETLO_KERNELS_VIEW_H
#define SVETLO_KERNELS_VIEW_H

#include "kernels/math.h"
#include "kernels/params/scene.h"

KERNELS_BEGIN

// Where the pixel is sampled, from the picture's centre.
KERNEL Vec2 sample_position(IN(View) view, Int x, Int y) { return Vec2(Float(x), Float(y)) + view.first_sample; }
KERNEL Vec2 sample_position(IN(View) view, Pixel at) { return sample_position(view, pixel_x(at), pixel_y(at)); }

KERNEL Vec3 field_at(IN(ScreenField) field, IN(Vec2) position) {
  return Vec3(field.per_x) * position.x + (Vec3(field.per_y) * position.y + field.centre);
}

KERNEL Vec3 point_at(IN(View) view, IN(Vec2) position, Float depth) {
  return field_at(view.direction, position) * depth + field_at(view.origin, position);
}

KERNEL Float pixel_size(IN(View) view, Float depth) { return depth * view.size_growth + view.size_at_eye; }

KERNEL Float apply_row(IN(Vec4) row, IN(Vec3) point) {
  return fma(point.x, row.x, fma(point.y, row.y, fma(point.z, row.z, row.w)));
}

KERNELS_END
#endif
