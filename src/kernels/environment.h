// Looking up the prefiltered environment.
#ifndef SVETLO_KERNELS_ENVIRONMENT_H
#define SVETLO_KERNELS_ENVIRONMENT_H

#include "kernels/math.h"
#include "kernels/params/lighting.h"

KERNELS_BEGIN

// `direction` need not be unit.
KERNEL Vec2 environment_uv(IN(EnvironmentData) environment, IN(Vec3) direction) {
  return Vec2(fract(angle_turns(direction.z, direction.x) + (0.5f + environment.turns)),
              2.0f * angle_turns(length(Vec2(direction.x, direction.z)), direction.y));
}

KERNEL Vec3 sample_level(IN(EnvironmentData) environment, IN(UVec4) level, IN(Vec2) uv) {
  Int width = Int(level.y);
  Int height = Int(level.z);
  Float on_poles = Float(Int(level.w));
  Vec2 position = Vec2(uv.x * Float(width) - 0.5f, uv.y * (Float(height) - on_poles) + (on_poles - 1.0f) * 0.5f);
  Vec2 corner = Vec2(floor(position.x), floor(position.y));
  // Clamping the integers also keeps the addresses of unused lanes in range.
  Int column = clamp(round_to_int(corner.x), -1, width - 1);
  Int row = clamp(round_to_int(corner.y), -1, height - 1);
  Uint left = level.x + Uint(select(column < 0, width - 1, column));
  Uint right = level.x + Uint(select(column + 1 == width, 0, column + 1));
  Uint upper = Uint(max(row, 0) * width);
  Uint lower = Uint(min(row + 1, height - 1) * width);
  Vec2 t = position - corner;
  return mix(mix(fetch(environment.texels, upper + left), fetch(environment.texels, upper + right), t.x),
             mix(fetch(environment.texels, lower + left), fetch(environment.texels, lower + right), t.x), t.y);
}

KERNEL Vec3 environment_level(IN(EnvironmentData) environment, int level, IN(Vec3) direction) {
  if (environment.is_uniform != 0u) return environment.scale;
  IN(uvec4) record = environment.levels.items[level];
  return sample_level(environment, UVec4(record.x, record.y, record.z, record.w),
                      environment_uv(environment, direction)) *
         environment.scale;
}

KERNEL Vec3 environment_radiance(IN(EnvironmentData) environment, IN(Vec3) direction) {
  return environment_level(environment, 0, direction);
}

// What a white Lambertian surface with this normal reflects.
KERNEL Vec3 environment_diffuse(IN(EnvironmentData) environment, IN(Vec3) normal) {
  return environment_level(environment, kEnvironmentLevels - 1, normal);
}

KERNEL Vec3 environment_glossy(IN(EnvironmentData) environment, IN(Vec3) direction, Float roughness) {
  if (environment.is_uniform != 0u) return environment.scale;
  Vec2 uv = environment_uv(environment, direction);
  Float position = roughness * float(kEnvironmentLevels - 1);
  Int level = clamp(round_to_int(floor(position)), 0, kEnvironmentLevels - 2);
  return mix(sample_level(environment, fetch(environment.levels, Uint(level)), uv),
             sample_level(environment, fetch(environment.levels, Uint(level + 1)), uv), position - Float(level)) *
         environment.scale;
}

KERNELS_END
#endif
