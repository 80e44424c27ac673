// Lights one sample of one layer, and adds it to the frame's sums.
#ifndef SVETLO_KERNELS_SHADE_H
#define SVETLO_KERNELS_SHADE_H

#include "kernels/ambient.h"
#include "kernels/glossy_sums.h"
#include "kernels/lights.h"
#include "kernels/noisy.h"
#include "kernels/surroundings.h"
#include "kernels/traced_gloss.h"

KERNELS_BEGIN

// Light that rays may block: all of it, and what they let through.
struct Blockable {
  Vec3 unblocked;
  Vec3 seen;
  Float penumbra;  // weighted by the blocked luminance
};

KERNEL Blockable direct_light(IN(ShadeParams) p, Pixel at, IN(Bsdf) bsdf, IN(Footing) footing, Bool receiver) {
  Blockable sum = Blockable(Vec3(0.0f), Vec3(0.0f), 0.0f);
  for (int i = 0; i < p.lights.count; ++i) {
    IN(LightData) source = p.lights.list.items[i];
    Vec3 point = point_at(p.view, sample_position(p.view, at), footing.depth);
    Vec3 normal = footing.smooth_normal;
    if (bsdf.lobes != 0u) normal = select(bsdf.lets_through && is_behind(source, point, normal), -normal, normal);
    Incident light = incident_light(source, point, normal);
    Bool lit = receiver && dot(normal, light.direction) > 0.0f && light.strength > 0.0f;
    if (!any_lane(lit)) continue;

    Vec3 radiance = evaluate_bsdf(bsdf, light.direction, light.spread).value * source.intensity *
                    (horizon_fade(bsdf, footing.smooth_normal, light.direction) * light.strength);
    radiance = select(lit, radiance, Vec3(0.0f));
    Uint shadow = kNoisyVisibilityBits;
    if (bound(p.shadows)) shadow = load_bits(p.shadows, at, i);
    Vec3 seen = radiance * scale_visibility(visibility_fields(shadow));
    sum.unblocked += radiance;
    sum.seen += seen;
    sum.penumbra += luminance(radiance - seen) * unpack_unorm(shadow, 27, 5);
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

// Glass that no ray is traced through tints what is behind it, and bends nothing. If it is rough it gets a haze of the
// blurred environment; any more of that would glow before a dark wall. Returns the light that this adds, and sets
// `tint` to what the layers in front leave of this one.
KERNEL Vec4 pass_through_glass(IN(ShadeParams) p, Pixel at, IN(Bsdf) bsdf, IN(Lobes) lobes, Uint model,
                               OUT(Vec3) tint) {
  Bool covered = model != kShadingEmpty;
  Vec3 color = load3(p.clearness, at, kClearColor);
  Float uncovered = load(p.clearness, at, kClearUncovered);
  tint = color / max(load(p.clearness, at, kClearMost), kTiny);
  if (!bound(p.opacity)) {
    // Glass with nothing behind it is still the subject, so it shows the environment even if the background does not.
    Bool is_open = !covered || model == kShadingShadowCatcher;
    Vec3 sky = environment_radiance(p.environment, -bsdf.to_eye) * max(color - uncovered, 0.0f);
    return Vec4(select(is_open, sky, Vec3(0.0f)), select(is_open, 0.0f, uncovered));
  }
  Float opacity = select(covered, load(p.opacity, at, 0), 0.0f);
  Float roughness = bsdf.gloss.surface.roughness * saturate(2.0f * bsdf.eta - 2.0f);
  Vec3 unbent = bound(p.echo) ? bsdf.straight : (bsdf.straight + bsdf.refraction_albedo) * lobes.depth_tint;
  Vec3 through = select(receives_light(model), unbent, Vec3(0.0f));
  Vec3 blurred = through * select(covered, 0.25f * saturate(2.0f * roughness - 0.3f), 0.0f);
  Vec3 behind = color * ((through - blurred) * opacity + (1.0f - opacity));
  store(p.clearness, at, kClearMost, max_component(behind));
  for (int i = 0; i < 3; ++i) store(p.clearness, at, kClearColor + i, i == 0 ? behind.x : i == 1 ? behind.y : behind.z);
  store(p.clearness, at, kClearUncovered, uncovered * (1.0f - opacity));
  Vec3 haze = color * blurred * environment_glossy(p.environment, -bsdf.to_eye, roughness) * opacity;
  return Vec4(select(covered, haze, Vec3(0.0f)), uncovered * opacity);
}

// In place of the bare environment. The probes have seen what an occlusion texture stands for.
KERNEL Ambient surrounded(IN(Ambient) open, IN(Bsdf) b, IN(TracedGloss) traced, IN(Surroundings) near,
                          IN(Vec3) smooth_normal) {
  // A bump sees some of its own surface, the more so in the gloss if it faces away from the eye.
  Float own_albedo = saturate(mean(b.diffuse + b.gloss.albedo));
  Float above = saturate(dot(b.normal, smooth_normal) + 0.01f);
  Float gloss_above = above * square(saturate(1.0f + 2.0f * dot(mirrored(b.to_eye, b.normal), smooth_normal)));
  Vec4 lobe = glossy_surroundings(near) * mix(own_albedo, 1.0f, gloss_above);
  Vec3 matte = b.diffuse;
  Vec3 glossy = b.gloss.albedo - traced.reflected;
  if (b.lobes != 0u) {
    matte += b.sheen_albedo + b.back_diffuse;
    glossy += b.coat.albedo;
  }
  Vec3 diffuse = (open.diffuse + open.behind) * near.sky + matte * near.bounced;
  return Ambient(max(diffuse * mix(own_albedo, 1.0f, above), 0.0f),
                 max((open.glossy - open.behind) * lobe.w + glossy * Vec3(lobe), 0.0f), open.fetched, open.behind);
}

// Returns the light that does not go through the denoiser.
LARGE_KERNEL Vec3 add_echo(Image echo, Image sums, Pixel at, TracedGloss traced, Vec3 sky, Surroundings near,
                           Vec3 weight, Bool lanes, Vec3 normal, Float roughness, Float depth) {
  Vec4 reflected = Vec4(load3(echo, at, kEchoReflected), load(echo, at, kEchoReflected + 3));
  Vec4 refracted = Vec4(load3(echo, at, kEchoRefracted), load(echo, at, kEchoRefracted + 3));
  Vec4 guess = glossy_surroundings(near);
  Float rays = load(echo, at, kEchoSky + 2);
  Bool had_ray = reflected.w + refracted.w > 0.0f;
  Float per_reflected = 1.0f / max(reflected.w, kTiny);
  Vec3 all_lobes = traced.reflected + traced.refracted;
  Vec3 found = (traced.reflected * Vec3(reflected) * per_reflected +
                traced.refracted * Vec3(refracted) / max(refracted.w, kTiny)) /
               max(all_lobes, kTiny);
  Reflection r = Reflection(all_lobes * weight, sky * weight, select(had_ray, found, max(Vec3(guess), 0.0f)),
                            select(had_ray, load(echo, at, kEchoSky) * per_reflected, guess.w),
                            select(had_ray, (reflected.w + refracted.w) / rays, 1e-6f),
                            load(echo, at, kEchoSky + 1) / max(rays, 1.0f));
  if (!bound(sums)) return select(lanes, (r.sky * r.sky_share + r.weight * r.found) * r.traced, Vec3(0.0f));
  add_reflection_sums(sums, at, r, lanes, normal, roughness, depth);
  return Vec3(0.0f);
}

KERNEL void shade_with(IN(ShadeParams) p, Pixel at, IN(Lobes) lobes, bool has_glass) {
  Uint model = load_shading_model(p.gbuffer, at);
  Bool covered = model != kShadingEmpty;
  if (!any_lane(covered) && p.is_alone == 0u && !has_glass) return;

  Bool receiver = receives_light(model);
  Finish finish = load_finish(p.gbuffer, at);
  Footing footing = load_footing(p.gbuffer, p.view, at);
  Vec3 to_eye = -roughly_normalize(field_at(p.view.direction, sample_position(p.view, at)));
  finish.gloss_normal = mirroring_normal(finish.normal, footing.face_normal, to_eye);
  Bsdf bsdf = make_bsdf(finish, lobes, to_eye, p.tables, false);

  Float weight = select(covered, p.weight, 0.0f);
  if (bound(p.clearness)) {
    Float clearness = load(p.clearness, at, kClearMost);
    weight *= clearness;
    if (bound(p.opacity)) {
      Float opacity = load(p.opacity, at, 0);
      weight *= opacity;
      if (!has_glass) store(p.clearness, at, kClearMost, clearness * (1.0f - opacity));
    }
  }
  Vec3 tint = Vec3(1.0f);
  Vec4 glass = Vec4(0.0f);
  if (has_glass) glass = pass_through_glass(p, at, bsdf, lobes, model, tint) * p.weight;

  Blockable direct = direct_light(p, at, bsdf, footing, receiver);
  direct.unblocked *= tint;
  direct.seen *= tint;
  Bool is_ground = model == kShadingShadowCatcher;
  Bool echoes = every_lane(false);
  if (bound(p.echo)) echoes = may_be_traced(p.gbuffer, at, p.gloss_falloff) && is_inside(at, 0, 0);
  TracedGloss traced = TracedGloss(0.0f, 0.0f, Vec3(0.0f), Vec3(0.0f));
  if (any_lane(echoes)) traced = traced_gloss(bsdf, p.gloss_falloff);
  Ambient open = ambient_light(p.environment, bsdf, 1.0f - traced.gloss_share, 1.0f - traced.coat_share);
  Surroundings near = open_surroundings();
  if (bound(p.surroundings) && any_lane(model >= kShadingLit)) {
    near = load_surroundings(p.surroundings, at);
    Ambient lit = surrounded(open, bsdf, traced, near, footing.smooth_normal);
    open = Ambient(select(is_ground, open.diffuse, lit.diffuse), select(is_ground, open.glossy, lit.glossy),
                   open.fetched, open.behind);
    finish.occlusion = 1.0f;
  }
  Vec3 glossy = select(receiver, open.glossy * tint * finish.occlusion, Vec3(0.0f));
  Vec3 diffuse = select(receiver, open.diffuse * tint * finish.occlusion, Vec3(0.0f));
  // Occlusion of the whole hemisphere says less about a narrow lobe.
  Float glossy_share = mix(0.5f, 1.0f, finish.roughness);
  Float openness = 1.0f;
  if (bound(p.openness)) openness = select(receiver, load(p.openness, at, 0), 1.0f);
  Blockable ambient;
  ambient.unblocked = diffuse + glossy * glossy_share;
  ambient.seen = ambient.unblocked * openness;
  ambient.penumbra = luminance(ambient.unblocked) * (1.0f - openness);

  // The ground shows as black, with the share of its light that is blocked as alpha.
  Float all_light = luminance(direct.unblocked) + luminance(ambient.unblocked);
  Float blocked = luminance(direct.unblocked - direct.seen) + ambient.penumbra;
  Float caught = 0.0f;
  if (any_lane(is_ground)) {
    Float open_weight = has_glass ? load(p.clearness, at, kClearUncovered) * p.weight : weight;
    caught = select(is_ground, open_weight / max(all_light, kTiny), 0.0f);
  }
  Float shown = select(is_ground, 0.0f, weight);

  Vec3 radiance = direct.seen + ambient.seen + glossy * (1.0f - glossy_share);
  if (bound(p.emission)) radiance += load3(p.emission, at) * tint;
  Vec4 sum = Vec4(radiance * shown, (has_glass ? Float(0.0f) : shown) + blocked * caught);
  if (has_glass) sum += glass;
  if (any_lane(echoes)) {
    // The filter goes by the sharper lobe.
    Bool is_coat = traced.coat_share * bsdf.coat.albedo.x > 0.0f && bsdf.coat.surface.roughness < finish.roughness;
    sum += Vec4(add_echo(p.echo, p.sums.glossy, at, traced, open.fetched, near, tint * shown, echoes,
                         select(is_coat, bsdf.coat.surface.normal, finish.normal),
                         select(is_coat, bsdf.coat.surface.roughness, finish.roughness), footing.depth),
                0.0f);
  }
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

KERNEL void shade(IN(ShadeParams) p, Pixel at) { shade_with(p, at, no_lobes(), false); }

KERNELS_END
#endif
