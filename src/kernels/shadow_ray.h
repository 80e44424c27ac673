// The ray from a surface to a random point on a light.
#ifndef SVETLO_KERNELS_SHADOW_RAY_H
#define SVETLO_KERNELS_SHADOW_RAY_H

#include "kernels/gbuffer.h"
#include "kernels/lights.h"
#include "kernels/random.h"

KERNELS_BEGIN

// Just above what a stored normal can be off by.
const float kHorizon = 0.002f;

KERNEL Ray shadow_ray(IN(LightData) source, IN(Incident) light, IN(Footing) footing, IN(Vec2) u, Bool lanes) {
  Vec2 disk = sample_disk(u) * light.spread;
  Vec3 direction = around(light.direction, Vec3(disk.x, disk.y, 1.0f));
  if (source.kind == kLightRectangle) {
    direction = (Vec3(source.position) + Vec3(source.half_width) * (2.0f * u.x - 1.0f) +
                 Vec3(source.half_height) * (2.0f * u.y - 1.0f) - footing.point) /
                light.distance;
  }
  // The part of the disk below the horizon would be hidden by the surface itself, which the cosine already allows for.
  direction += footing.smooth_normal * (2.0f * max(kHorizon - dot(direction, footing.smooth_normal), 0.0f));
  Float lift = lift_for(footing, direction);
  return Ray(footing.point + footing.face_normal * lift, direction,
             select(lanes, light.distance * kShortOfLamp - lift, 0.0f));
}

KERNEL Ray unit_ray(IN(Ray) ray) {
  Float scale = length(ray.direction);
  return Ray(ray.origin, ray.direction / scale, select(ray.max_distance > 0.0f, ray.max_distance * scale, 0.0f));
}

KERNEL Passage through_all_glass() { return Passage(kNoId, 2.0f); }

KERNELS_END
#endif
