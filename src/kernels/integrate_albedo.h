// Makes the table that look_up_albedo reads.
#ifndef SVETLO_KERNELS_INTEGRATE_ALBEDO_H
#define SVETLO_KERNELS_INTEGRATE_ALBEDO_H

#include "kernels/brdf.h"

KERNELS_BEGIN

KERNEL void integrate_albedo(IN(IntegrateAlbedoParams) p, Pixel at) {
  const int kSamples = 377;  // a Fibonacci lattice
  const float kTurnsPerSample = 233.0f / 377.0f;
  Float cos_view = max(Float(pixel_x(at)) * (1.0f / float(kAlbedoColumns - 1)), kMinCosine);
  Float alpha = max(square(Float(pixel_y(at)) * (1.0f / float(kAlbedoRows - 1))), kMinAlpha);
  Float alpha_squared = square(alpha);
  Vec3 to_eye = Vec3(sqrt(max(1.0f - square(cos_view), 0.0f)), 0.0f, cos_view);
  Vec3 stretch = Vec3(alpha, alpha, 1.0f);
  Vec3 stretched_eye = normalize(to_eye * stretch);
  Float masking = 2.0f * cos_view / (cos_view + smith_root(cos_view, alpha_squared));

  Vec2 sum = Vec2(0.0f);
  for (int i = 0; i < kSamples; ++i) {
    // Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps".
    Float z = (stretched_eye.z + 1.0f) * ((float(i) + 0.5f) / float(kSamples)) - stretched_eye.z;
    Vec2 ring = unit_circle(float(i) * kTurnsPerSample) * sqrt(max(1.0f - z * z, 0.0f));
    Vec3 halfway = safe_normalize((Vec3(ring.x, ring.y, z) + stretched_eye) * stretch);
    Float cos_between = dot(to_eye, halfway);
    Float cos_light = max(2.0f * cos_between * halfway.z - cos_view, 0.0f);
    Float weight = smith_visibility(cos_view, cos_light, alpha_squared) * 4.0f * cos_view * cos_light / masking;
    Float grazing = schlick_weight(cos_between);
    sum += Vec2(1.0f - grazing, grazing) * weight;
  }
  store(p.albedo, at, 0, sum.x * (1.0f / float(kSamples)));
  store(p.albedo, at, 1, sum.y * (1.0f / float(kSamples)));
}

KERNELS_END
#endif
