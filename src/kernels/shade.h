// Lights one sample of one layer, and adds it to the frame's sums.
#ifndef SVETLO_KERNELS_SHADE_H
#define SVETLO_KERNELS_SHADE_H

#include "kernels/brdf.h"
#include "kernels/environment.h"
#include "kernels/lights.h"
#include "kernels/noisy.h"

KERNELS_BEGIN

// Light that rays may block: all of it, and what they let through.
struct Blockable {
  Vec3 unblocked;
  Vec3 seen;
  Float penumbra;  // weighted by the blocked luminance
};

KERNEL Blockable direct_light(IN(ShadeParams) p, Pixel at, IN(Brdf) brdf, IN(Footing) footing, Bool receiver) {
  Blockable sum = Blockable(Vec3(0.0f), Vec3(0.0f), 0.0f);
  for (int i = 0; i < p.lights.count; ++i) {
    IN(LightData) source = p.lights.list.items[i];
    Incident light = incident_light(source, point_at(p.view, sample_position(p.view, at), footing.depth));
    // A normal map must not catch light from below the horizon, where it would end in a hard edge.
    Float cosine = min(dot(brdf.normal, light.direction), 8.0f * dot(footing.smooth_normal, light.direction));
    Bool lit = receiver && cosine > 0.0f && light.strength > 0.0f;
    if (!any_lane(lit)) continue;

    Vec3 radiance =
        evaluate_brdf(brdf, light.direction, cosine, light.spread) * source.intensity * (cosine * light.strength);
    radiance = select(lit, radiance, Vec3(0.0f));
    Uint shadow = 0xFFFFu;
    if (bound(p.shadows)) shadow = load_bits(p.shadows, at, i);
    Float visibility = unpack_unorm(shadow, 0, 16);
    sum.unblocked += radiance;
    sum.seen += radiance * visibility;
    sum.penumbra += luminance(radiance) * (1.0f - visibility) * unpack_unorm(shadow, 16, 16);
  }
  return sum;
}

// `caught` scales the luminance that falls on the ground into alpha. `floor_weight` gives black surfaces a visibility.
KERNEL void add_blockable(IN(ShadeParams) p, Image sums, Pixel at, IN(Blockable) light, Float weight, Float caught,
                          Float floor_weight, Float floor_visibility) {
  if (!bound(sums)) return;
  Float all_light = luminance(light.unblocked);
  Float grey = weight * 1e-3f + caught;
  LightSums more = LightSums(light.unblocked * weight, light.seen * weight, all_light * grey + floor_weight,
                             luminance(light.seen) * grey + floor_weight * floor_visibility, all_light * caught,
                             light.penumbra * (weight + grey));
  if (!any_lane(more.grey_unblocked > 0.0f)) {
    if (p.is_alone != 0u) store_no_light(sums, at);
  } else if (p.is_alone != 0u) {
    store_noisy(sums, at, more);
  } else {
    add_sums(sums, at, more);
  }
}

KERNEL void shade(IN(ShadeParams) p, Pixel at) {
  Uint model = load_shading_model(p.gbuffer, at);
  Bool covered = model != kShadingEmpty;
  if (!any_lane(covered) && p.is_alone == 0u) return;

  Float weight = select(covered, p.weight, 0.0f);
  if (bound(p.clearness)) {
    Float clearness = load(p.clearness, at, 0);
    weight *= clearness;
    if (bound(p.opacity)) {
      Float opacity = load(p.opacity, at, 0);
      weight *= opacity;
      store(p.clearness, at, 0, clearness * (1.0f - opacity));
    }
  }

  Bool receiver = receives_light(model);
  Finish finish = load_finish(p.gbuffer, at);
  Footing footing = load_footing(p.gbuffer, p.view, at);
  Brdf brdf =
      make_brdf(finish, -roughly_normalize(field_at(p.view.direction, sample_position(p.view, at))), p.albedo_table);
  Blockable direct = direct_light(p, at, brdf, footing, receiver);

  Vec3 glossy = brdf.specular_albedo * environment_glossy(p.environment, dominant_reflection(brdf), finish.roughness);
  glossy = select(receiver, glossy * finish.occlusion, Vec3(0.0f));
  Vec3 diffuse = brdf.diffuse_albedo * environment_diffuse(p.environment, brdf.normal);
  diffuse = select(receiver, diffuse * finish.occlusion, Vec3(0.0f));
  // Occlusion of the whole hemisphere says less about a narrow lobe.
  Float glossy_share = mix(0.5f, 1.0f, finish.roughness);
  Float openness = 1.0f;
  if (bound(p.openness)) openness = select(receiver, load(p.openness, at, 0), 1.0f);
  Blockable ambient;
  ambient.unblocked = diffuse + glossy * glossy_share;
  ambient.seen = ambient.unblocked * openness;
  ambient.penumbra = luminance(ambient.unblocked) * (1.0f - openness);

  // The ground shows as black, with the share of its light that is blocked as alpha.
  Bool is_ground = model == kShadingShadowCatcher;
  Float all_light = luminance(direct.unblocked) + luminance(ambient.unblocked);
  Float blocked = luminance(direct.unblocked - direct.seen) + ambient.penumbra;
  Float caught = 0.0f;
  if (any_lane(is_ground)) caught = select(is_ground, weight / max(all_light, kTiny), 0.0f);
  Float shown = select(is_ground, 0.0f, weight);

  Vec3 radiance = direct.seen + ambient.seen + glossy * (1.0f - glossy_share);
  if (bound(p.emission)) radiance += load3(p.emission, at);
  Vec4 sum = Vec4(radiance * shown, shown + blocked * caught);
  if (p.is_alone == 0u) sum += load4(p.sums.radiance, at);
  store4(p.sums.radiance, at, sum);
  add_blockable(p, p.sums.direct, at, direct, shown, caught, 0.0f, 0.0f);
  add_blockable(p, p.sums.ambient, at, ambient, shown, caught, weight * 1e-20f, openness);

  if (!bound(p.sums.guide)) return;
  Bool leads = covered;
  if (p.is_alone != 0u) {
    store(p.sums.guide, at, kGuideDepth, 0.0f);
  } else {
    // A pixel's visibility is mostly that of the surface that gives it the most light, so that one should choose its
    // neighbours. Boyer and Moore's majority vote finds it.
    Float vote = all_light * (shown + caught) + weight * 1e-20f;
    Bool agrees = abs(footing.depth - load(p.sums.guide, at, kGuideDepth)) < 8.0f * pixel_size(p.view, footing.depth);
    Float lead = load(p.sums.guide_weight, at, 0) + select(agrees, vote, -vote);
    leads = lead < 0.0f || (covered && load(p.sums.guide, at, kGuideDepth) == 0.0f);
    store(p.sums.guide_weight, at, 0, abs(lead));
  }
  store_if(leads, p.sums.guide, at, kGuideDepth, footing.depth);
  store_bits_if(leads, p.sums.guide, at, kGuideNormal, load_bits(p.gbuffer, at, kGBufferSmoothNormal));
}

KERNELS_END
#endif
