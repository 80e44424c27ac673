// Suns, point lights and spot lights, as KHR_lights_punctual defines them.
#ifndef SVETLO_KERNELS_LIGHTS_H
#define SVETLO_KERNELS_LIGHTS_H

#include "kernels/math.h"
#include "kernels/params/lighting.h"
#include "kernels/ray.h"

KERNELS_BEGIN

struct Incident {
  Vec3 direction;  // unit, towards the light
  Float distance;
  Float strength;  // times the light's intensity, the irradiance on a facing surface
  Float spread;    // the tangent of the angle between the light's centre and its edge
};

KERNEL Incident incident_light(IN(LightData) light, IN(Vec3) point) {
  if (light.is_sun != 0u) return Incident(light.backwards, kEndless, 1.0f, light.radius);
  Vec3 offset = Vec3(light.position) - point;
  Float squared = max(dot(offset, offset), kTiny);
  Float inverse = inversesqrt(squared);
  Vec3 direction = offset * inverse;
  Float window = saturate(1.0f - square(squared * light.inverse_range_squared));
  Float cone = saturate(dot(direction, light.backwards) * light.cone_scale + light.cone_offset);
  return Incident(direction, squared * inverse, window * square(cone * inverse), light.radius * inverse);
}

KERNELS_END
#endif
