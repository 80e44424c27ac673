// Looking up the prefiltered environment.
#ifndef SVETLO_KERNELS_ENVIRONMENT_H
#define SVETLO_KERNELS_ENVIRONMENT_H

#include "kernels/math.h"
#include "kernels/params/lighting.h"

KERNELS_BEGIN

// `direction` need not be unit.
KERNEL Vec2 environment_uv(IN(EnvironmentData) environment, IN(Vec3) direction) {
  Float across = direction.x * direction.x + direction.z * direction.z;
  return Vec2(fract(angle_turns(direction.z, direction.x) + (0.5f + environment.turns)),
              2.0f * angle_turns(sqrt(across), direction.y));
}

KERNEL Vec3 sample_row(IN(EnvironmentData) environment, Int first, Float t) {
  Vec3Pair pair = fetch_pair3(environment.texels, Uint(first));
  return mix(pair.first, pair.second, t);
}

KERNEL Vec3 sample_level(IN(EnvironmentData) environment, Int level, IN(Vec2) uv) {
  Int width = look_up(environment.level_widths, level);
  Int height = look_up(environment.level_heights, level);
  Float inset = select(level == 0, 0.5f, 0.0f);
  Vec2 position = Vec2(uv.x * Float(width) + 0.5f, uv.y * (Float(height - 1) + 2.0f * inset) - inset);
  Vec2 corner = Vec2(floor(position.x), floor(position.y));
  // Clamping the integers also keeps the addresses of unused lanes in range.
  Int first = look_up(environment.level_starts, level) + clamp(round_to_int(corner.x), 0, width);
  Int row = clamp(round_to_int(corner.y), -1, height - 1);
  Vec2 t = position - corner;
  return mix(sample_row(environment, first + max(row, 0) * (width + 2), t.x),
             sample_row(environment, first + min(row + 1, height - 1) * (width + 2), t.x), t.y);
}

KERNEL Vec3 environment_level(IN(EnvironmentData) environment, int level, IN(Vec3) direction) {
  if (environment.is_uniform != 0u) return environment.scale;
  return sample_level(environment, level, environment_uv(environment, direction)) * environment.scale;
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
  // A lobe's width goes with the square of the roughness, which matters most next to a mirror.
  Float share = select(level == 0, square(position), position - Float(level));
  return mix(sample_level(environment, level, uv), sample_level(environment, level + 1, uv), share) * environment.scale;
}

KERNELS_END
#endif
