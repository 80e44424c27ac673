// The glTF BRDF (specification, appendix B), with the energy that single scattering loses put back.
#ifndef SVETLO_KERNELS_BRDF_H
#define SVETLO_KERNELS_BRDF_H

#include "kernels/gbuffer.h"
#include "kernels/params/lighting.h"

KERNELS_BEGIN

const float kDielectricReflectance = 0.04f;
const float kMinCosine = 1e-3f;
// A narrower lobe would show the rounding of the normal.
const float kMinAlpha = 0.002f;

// The angle is that of the half vector. Near the peak its sine is precise where its cosine is not.
KERNEL Float ggx_distribution(Float sine_squared, Float alpha_squared) {
  return alpha_squared / (kPiF * square(mix(alpha_squared, 1.0f, sine_squared)));
}

KERNEL Float smith_root(Float cosine, Float alpha_squared) {
  return sqrt(square(cosine) * (1.0f - alpha_squared) + alpha_squared);
}

// Height-correlated masking and shadowing over 4 cos_view cos_light.
KERNEL Float smith_visibility(Float cos_view, Float cos_light, Float alpha_squared) {
  return 0.5f / (cos_light * smith_root(cos_view, alpha_squared) + cos_view * smith_root(cos_light, alpha_squared));
}

KERNEL Float schlick_weight(Float cosine) {
  Float m = saturate(1.0f - cosine);
  return square(square(m)) * m;
}

// A surface as seen from one direction.
struct Brdf {
  Vec3 normal;
  Vec3 to_eye;
  Float cos_view;
  Float alpha;
  Vec3 diffuse_albedo;
  Vec3 specular_albedo;
  Vec3 head_on;  // the Fresnel term's two ends, with multiple scattering
  Vec3 grazing;
};

// The single-scattering albedo is F0 * x + F90 * y.
KERNEL Vec2 look_up_albedo(BUFFER(vec4) table, Float cos_view, Float roughness) {
  Float position = cos_view * float(kAlbedoColumns - 1);
  Int column = clamp(round_to_int(position - 0.5f), 0, kAlbedoColumns - 2);
  Vec4 pair = fetch(table, Uint(round_to_int(roughness * float(kAlbedoRows - 1)) * kAlbedoColumns + column));
  return mix(Vec2(pair.x, pair.y), Vec2(pair.z, pair.w), position - Float(column));
}

// Multiple scattering scales the lobe (Turquin, "Practical multiple scattering compensation for microfacet models"),
// and the diffuse base gets what the coat does not reflect. So a white surface of any roughness keeps all its light.
KERNEL Brdf make_brdf(IN(Finish) finish, IN(Vec3) to_eye, BUFFER(vec4) albedo_table) {
  Brdf b;
  b.to_eye = to_eye;
  b.normal = finish.normal;
  Float cos_view = dot(finish.normal, to_eye);
  b.cos_view = clamp(cos_view, kMinCosine, 1.0f);
  // Interpolated and mapped normals can face away from the eye; tilt those until they just face it.
  if (any_lane(cos_view < kMinCosine))
    b.normal = roughly_normalize(finish.normal + to_eye * max(kMinCosine - cos_view, 0.0f));
  b.alpha = square(finish.roughness);

  Vec2 albedo = look_up_albedo(albedo_table, b.cos_view, finish.roughness);
  Float lost = 1.0f / (albedo.x + albedo.y) - 1.0f;
  Float coat_head_on = finish.specular * kDielectricReflectance;
  Float coat_boost = coat_head_on * lost + 1.0f;
  Vec3 metal_boost = finish.base_color * lost + 1.0f;
  b.head_on = mix(Vec3(coat_head_on * coat_boost), finish.base_color * metal_boost, finish.metallic);
  b.grazing = mix(Vec3(finish.specular * coat_boost), metal_boost, finish.metallic);
  b.specular_albedo = b.head_on * albedo.x + b.grazing * albedo.y;
  Float coat_albedo = (coat_head_on * albedo.x + finish.specular * albedo.y) * coat_boost;
  b.diffuse_albedo = finish.base_color * ((1.0f - finish.metallic) * max(1.0f - coat_albedo, 0.0f));
  return b;
}

// The BRDF without the cosine. A light's `spread` is a floor on the lobe's width, so a mirror shows it at its size.
KERNEL Vec3 evaluate_brdf(IN(Brdf) b, IN(Vec3) to_light, Float cos_light, Float spread) {
  Vec3 halfway = roughly_normalize(b.to_eye + to_light);
  Vec3 across = cross(b.normal, halfway);
  Float alpha_squared = square(clamp(max(b.alpha, spread * 0.5f), kMinAlpha, 1.0f));
  Float lobe =
      ggx_distribution(dot(across, across), alpha_squared) * smith_visibility(b.cos_view, cos_light, alpha_squared);
  return b.diffuse_albedo * (1.0f / kPiF) + mix(b.head_on, b.grazing, schlick_weight(dot(b.to_eye, halfway))) * lobe;
}

// The lobe's centre leans from the mirror direction to the normal as it widens (Lagarde and de Rousiers, "Moving
// Frostbite to Physically Based Rendering"). Not unit.
KERNEL Vec3 dominant_reflection(IN(Brdf) b) {
  Vec3 mirrored = b.normal * (2.0f * b.cos_view) - b.to_eye;
  Float sharpness = max(1.0f - b.alpha, 0.0f);
  return mix(b.normal, mirrored, sharpness * (sqrt(sharpness) + b.alpha));
}

KERNELS_END
#endif
