// What a BSDF reflects of the prefiltered environment, if nothing is in the way.
#ifndef SVETLO_KERNELS_AMBIENT_H
#define SVETLO_KERNELS_AMBIENT_H

#include "kernels/bsdf.h"
#include "kernels/environment.h"

KERNELS_BEGIN

// The lobe's centre leans from the mirror direction to the normal as it widens (Lagarde and de Rousiers, "Moving
// Frostbite to Physically Based Rendering").
KERNEL Vec3 glossy_radiance(IN(EnvironmentData) environment, IN(Microfacets) m, bool is_brushed, IN(Vec3) to_eye) {
  Vec3 normal = m.normal;
  if (is_brushed) {
    // Grooves mirror like a cylinder across them, whose nearest normal faces the eye.
    Vec3 across = cross(m.normal, m.tangent);
    Float bend = 1.0f - square(square(1.0f - sqrt(saturate(m.alpha_along - m.alpha))));
    normal = safe_normalize(mix(normal, safe_normalize(to_eye - across * dot(to_eye, across)), bend));
  }
  Float sharpness = max(1.0f - m.alpha, 0.0f);
  return environment_glossy(environment, mix(normal, mirrored(to_eye, normal), sharpness * (sqrt(sharpness) + m.alpha)),
                            m.roughness);
}

struct Ambient {
  Vec3 diffuse;
  Vec3 glossy;
  Vec3 fetched;  // what the glosses' other shares would add
  Vec3 behind;   // the part of `glossy` that came through the surface
};

LARGE_KERNEL Ambient add_ambient_lobes(Ambient sum, EnvironmentData environment, Bsdf b, Float coat_share) {
  if (has_lobe(b.lobes, kLobeCoat)) {
    Vec3 coat = b.coat.albedo * glossy_radiance(environment, b.coat.surface, false, b.to_eye);
    sum.glossy += coat * coat_share;
    sum.fetched += coat * (1.0f - coat_share);
  }
  if (has_lobe(b.lobes, kLobeSheen)) {
    sum.diffuse += b.sheen_albedo *
                   environment_glossy(environment, mirrored(b.to_eye, b.normal), mix(0.5f, 1.0f, b.sheen_roughness));
  }
  if (has_lobe(b.lobes, kLobeDiffuseTransmission)) {
    sum.behind = b.back_diffuse * environment_diffuse(environment, -b.normal);
    sum.glossy += sum.behind;
  }
  return sum;
}

// Without what glass lets through. The shares are those of the two glosses that no ray will fetch.
KERNEL Ambient ambient_light(IN(EnvironmentData) environment, IN(Bsdf) b, Float gloss_share, Float coat_share) {
  Vec3 glossy =
      b.gloss.albedo * glossy_radiance(environment, b.gloss.surface, has_lobe(b.lobes, kLobeAnisotropy), b.to_eye);
  Ambient sum = Ambient(b.diffuse * environment_diffuse(environment, b.normal), glossy * gloss_share,
                        glossy * (1.0f - gloss_share), Vec3(0.0f));
  if (b.lobes != 0u) sum = add_ambient_lobes(sum, environment, b, coat_share);
  return sum;
}

KERNELS_END
#endif
