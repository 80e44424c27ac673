// Which of a surface's lobes reflection rays stand for, and where those rays go.
#ifndef SVETLO_KERNELS_TRACED_GLOSS_H
#define SVETLO_KERNELS_TRACED_GLOSS_H

#include "kernels/hit_surface.h"
#include "kernels/random.h"

KERNELS_BEGIN

// It fades out over a tenth more than reflections.max_roughness, which is 10 over `falloff`.
KERNEL Float traced_share(Float roughness, float falloff) { return saturate(11.0f - roughness * falloff); }

struct TracedGloss {
  Float gloss_share;
  Float coat_share;
  Vec3 reflected;
  Vec3 refracted;
};

KERNEL TracedGloss traced_gloss(IN(Bsdf) b, float falloff) {
  TracedGloss t = TracedGloss(traced_share(b.gloss.surface.roughness, falloff), 0.0f, Vec3(0.0f), b.refraction_albedo);
  if (has_lobe(b.lobes, kLobeCoat)) {
    t.coat_share = traced_share(b.coat.surface.roughness, falloff);
    t.reflected = b.coat.albedo * t.coat_share;
    // One filter cannot serve both, so a much rougher base is left to the probes.
    Float gap = b.gloss.surface.roughness - b.coat.surface.roughness;
    t.gloss_share *= select(b.coat.albedo.x > 0.0f, saturate(3.0f - 20.0f * gap), 1.0f);
  }
  t.reflected += b.gloss.albedo * t.gloss_share;
  return t;
}

// A glance at the G-buffer, which spares a rough pixel all the rest.
KERNEL Bool may_be_traced(Image gbuffer, Pixel at, float falloff) {
  Uint word = load_bits(gbuffer, at, kGBufferMaterial);
  return (word >> 28) > kShadingLit ||
         ((word >> 28) == kShadingLit && traced_share(unpack_unorm(word, 0, 8), falloff) > 0.0f);
}

KERNEL Vec3 facet_for_ray(IN(Microfacets) m, IN(Vec3) to_eye, IN(Vec2) u) {
  Bool is_mirror = m.roughness < kMirrorRoughness && m.alpha_along <= m.alpha;
  if (all_lanes(is_mirror)) return normalize(m.normal);
  return select(is_mirror, normalize(m.normal), sample_microfacet(m, to_eye, u));
}

// A ray that its microfacet sends to the wrong side grazes the surface instead.
KERNEL Vec3 glossy_direction(IN(Bsdf) b, IN(TracedGloss) t, IN(Vec3) face, IN(Vec2) u, Bool refracts) {
  Vec2 rest = u;
  Vec3 facet;
  if (has_lobe(b.lobes, kLobeCoat)) {
    Float coat_odds = b.coat.albedo.x * t.coat_share / max(mean(t.reflected), kTiny);
    Bool is_base = choose_second(rest.x, select(refracts, 0.0f, coat_odds));
    facet =
        select(is_base, facet_for_ray(b.gloss.surface, b.to_eye, rest), facet_for_ray(b.coat.surface, b.to_eye, rest));
  } else {
    facet = facet_for_ray(b.gloss.surface, b.to_eye, rest);
  }
  Vec3 direction = mirrored(b.to_eye, facet);
  if (any_lane(refracts)) {
    direction = select(
        refracts, select(b.is_solid, refracted(b.to_eye, facet, b.eta), -mirrored(direction, b.gloss.surface.normal)),
        direction);
  }
  Vec3 side = select(refracts, -face, face);
  return safe_normalize(direction + side * max(4e-3f - dot(direction, side), 0.0f));
}

// Masking and Fresnel's term, over their mean. It is for weighing a lobe's rays against each other.
KERNEL Float reflection_weight(IN(Bsdf) b, IN(TracedGloss) t, IN(Vec3) direction) {
  Vec3 halfway = roughly_normalize(b.to_eye + direction);
  Glint g = glint(b.gloss.surface, has_lobe(b.lobes, kLobeAnisotropy), b.to_eye, direction, halfway, 0.0f);
  Float weight =
      mean(fresnel(b.gloss, dot(b.to_eye, halfway))) * g.value / max(g.density * mean(b.gloss.albedo), kTiny);
  Bool is_plain =
      b.gloss.surface.roughness >= kMirrorRoughness && !b.is_solid && b.coat.albedo.x * t.coat_share == 0.0f;
  return select(is_plain, clamp(weight, 0.01f, 4.0f), 1.0f);
}

struct Split {
  Vec3 reflected;
  Vec3 through;
};

// The tables cannot follow the edge of total internal reflection, so a solid's split is taken afresh.
KERNEL Split split_at_glass(IN(Bsdf) b, IN(Vec3) base_color) {
  if (!has_lobe(b.lobes, kLobeGlass)) return Split(b.gloss.albedo, Vec3(0.0f));
  Vec3 split = solid_reflectance(b, dielectric_reflectance(b.gloss.surface.cos_view, b.eta));
  Float share = select(b.is_solid, b.solid_share, 0.0f);
  return Split(b.gloss.albedo + split * share - b.solid_albedo,
               select(b.is_solid, base_color * (share * (1.0f - max_component(split))), b.refraction_albedo));
}

KERNELS_END
#endif
