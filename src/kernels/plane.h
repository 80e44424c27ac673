// The plane that a neighbour must lie in for a filter to take it for the same surface.
#ifndef SVETLO_KERNELS_PLANE_H
#define SVETLO_KERNELS_PLANE_H

#include "kernels/view.h"

KERNELS_BEGIN

// A point's distance from it, in tolerances, is linear in its depth and in its offset in pixels.
struct Plane {
  Float constant;
  Vec2 constant_per_pixel;
  Float slope;
  Vec2 slope_per_pixel;
};

// Offsets count from `position`.
KERNEL Plane make_plane(IN(View) view, IN(Vec2) position, IN(Vec3) point, IN(Vec3) normal, Float tolerance) {
  Vec3 scaled = normal * (1.0f / max(tolerance, kTiny));
  return Plane(dot(scaled, field_at(view.origin, position) - point),
               Vec2(dot(scaled, view.origin.per_x), dot(scaled, view.origin.per_y)),
               dot(scaled, field_at(view.direction, position)),
               Vec2(dot(scaled, view.direction.per_x), dot(scaled, view.direction.per_y)));
}

// Through what the pixel sees. The tolerance is in its own widths.
KERNEL Plane plane_at(IN(View) view, Pixel at, Float depth, IN(Vec3) normal, float tolerance) {
  Vec2 position = sample_position(view, at);
  return make_plane(view, position, point_at(view, position, depth), normal, pixel_size(view, depth) * tolerance);
}

KERNEL Float height_over(IN(Plane) plane, Float depth, int dx, int dy) {
  return depth * (plane.slope + plane.slope_per_pixel.y * float(dy) + plane.slope_per_pixel.x * float(dx)) +
         (plane.constant + plane.constant_per_pixel.y * float(dy) + plane.constant_per_pixel.x * float(dx));
}

// 1 over (1 + x^2)^2: a bell that never quite reaches 0.
KERNEL Float bell(Float x_squared) { return square(square(rough_inversesqrt(1.0f + min(x_squared, 1e6f)))); }

KERNELS_END
#endif
