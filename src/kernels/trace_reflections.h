// Reflection and refraction rays. A hit gets its material, one shadow ray, and the rest of its light from the probes if
// they see it, else from the surface cache. The ray goes on along the one glossy branch that matters most.
#ifndef SVETLO_KERNELS_TRACE_REFLECTIONS_H
#define SVETLO_KERNELS_TRACE_REFLECTIONS_H

#include "kernels/ambient.h"
#include "kernels/hit_light.h"
#include "kernels/path_state.h"
#include "kernels/rota.h"
#include "kernels/surface_cache.h"
#include "kernels/surroundings.h"
#include "kernels/traced_gloss.h"

KERNELS_BEGIN

const uint kEchoBounceBits = 0xFFu;
const uint kEchoIsRefraction = 0x100u;
const uint kEchoTurned = 0x200u;   // it no longer goes the way that its pixel's lookup of the environment stands for
const uint kEchoInGlass = 0x400u;  // and glass has turned it last
const uint kEchoEnded = 0x800u;
const int kEchoStepShift = 12;
// Glass counts as no bounce, since light has to get in and out again.
const uint kMaxEchoSteps = 24u;

struct Echo {
  Uint pixel;
  Sequence sequence;
  Uint flags;
  Vec3 throughput;
  Vec3 radiance;
  Float distance;  // to the first surface
  Float cone_width;
  Float cone_spread;
  Uint medium;
  Float weight;  // of the ray among its lobe's, about 1
  Uint sky;      // the prefiltered environment of the lobe that it last left; 0: none
};

// A cone widens by this share of a lobe's width.
const float kLobeSpread = 0.2f;

KERNEL Float lobe_spread(Float roughness) { return square(roughness) * kLobeSpread; }

// Where reflection is most of what a pixel shows, and is too sharp to filter or, in a still frame, too noisy.
// The sky's part needs no rays, so there a pixel that sees little else does with few.
KERNEL Bool needs_every_ray(IN(TraceReflectionsParams) p, Pixel at) {
  Finish finish = load_finish(p.gbuffer, at);
  Bool is_mostly_gloss = max_component(finish.base_color) * (1.0f - finish.metallic) < 0.1f;
  Bool is_glass = every_lane(false);
  if (bound(p.lobes))
    is_glass = load_shading_model(p.gbuffer, at) >= kShadingLayered &&
               has_flag(load_bits(p.lobes, at, kWordPresent), kLobeGlass);
  Bool is_sharp = finish.roughness < 0.1f;
  if (!bound(p.surroundings)) return (is_glass || is_mostly_gloss) && is_sharp;
  return is_glass ||
         (is_mostly_gloss && load_surroundings(p.surroundings, at).gloss_sky < select(is_sharp, 0.95f, 0.7f));
}

KERNEL Bool trace_reflections_begin(IN(TraceReflectionsParams) p, Pixel at, int sample_index, OUT(Echo) echo,
                                    OUT(Ray) ray) {
  Bool lanes = may_be_traced(p.gbuffer, at, p.gloss_falloff) && is_inside(at, 0, 0);
  if (!any_lane(lanes)) return lanes;
  if (sample_index == 0) {
    for (int channel = 0; channel < kEchoChannels; ++channel) store(p.echo, at, channel, 0.0f);
  }
  Float roughness = unpack_unorm(load_bits(p.gbuffer, at, kGBufferMaterial), 0, 8);
  if (p.rota.turn >= 0) {
    lanes = lanes && (has_turn(p.rota, at, roughness) || needs_every_ray(p, at));
    if (!any_lane(lanes)) return lanes;
  }
  bool refracts = sample_index % p.branches == 1;
  Vec2 position = sample_position(p.view, at);
  Finish finish = load_finish(p.gbuffer, at);
  Footing footing = load_footing(p.gbuffer, p.view, at);
  Vec3 to_eye = -normalize(field_at(p.view.direction, position));
  finish.gloss_normal = mirroring_normal(finish.normal, footing.face_normal, to_eye);
  Lobes lobes = no_lobes();
  if (bound(p.lobes)) lobes = load_lobes(p.lobes, at, lanes && load_shading_model(p.gbuffer, at) >= kShadingLayered);
  Bsdf bsdf = make_bsdf(finish, lobes, to_eye, p.lit.tables, false);
  TracedGloss traced = traced_gloss(bsdf, p.gloss_falloff);
  lanes = lanes && max_component(refracts ? traced.refracted : traced.reflected) > 0.0f;
  if (!any_lane(lanes)) return lanes;

  int sparse_shift = p.rota.turn >= 0 && p.rota.turn < 4 ? 1 : 0;
  Sequence sequence = start_sequence(pixel_x(at) >> sparse_shift, pixel_y(at) >> sparse_shift,
                                     p.first_ray + sample_index / p.branches, p.sample_bits, p.seed);
  Vec3 direction =
      glossy_direction(bsdf, traced, footing.face_normal, random_pair(sequence, kPairPixel), every_lane(refracts));
  ray = Ray(leave_surface(footing, direction, every_lane(refracts)), direction, select(lanes, kEndless, 0.0f));
  echo = Echo(Uint(pixel_x(at) | (pixel_y(at) << 16)), sequence,
              refracts ? kEchoIsRefraction | kEchoTurned | kEchoInGlass : 0u, Vec3(1.0f), Vec3(0.0f), 0.0f,
              pixel_size(p.view, footing.depth) * p.footprint_scale,
              p.view.size_growth * p.footprint_scale + lobe_spread(finish.roughness), kNoId,
              refracts ? Float(1.0f) : reflection_weight(bsdf, traced, direction), 0u);
  return lanes;
}

KERNEL Uint trace_reflections_group(IN(TraceReflectionsParams) p, IN(Echo) echo, IN(Hit) hit, Bool lanes) {
  return material_of(p.lit, hit, lanes && !has_flag(echo.flags, kEchoEnded));
}

KERNEL Vec2 echo_pair(IN(Echo) echo, uint pair) {
  return random_pair(echo.sequence, ((echo.flags >> kEchoStepShift) << 2) + pair);
}

// What a white surface there reflects of all but the direct lights.
KERNEL Vec3 ambient_at_hit(IN(TraceReflectionsParams) p, Pixel at, IN(Echo) echo, IN(Surface) surface,
                           IN(Arrival) arrival, Bool lanes) {
  IN(Footing) footing = surface.footing;
  Vec3 sky = environment_diffuse(p.lit.environment, surface.finish.normal);
  if (!bound(p.probes.light)) return sky;

  Vec2 position = project(p.to_probes, footing.point);
  Bool is_shown = lanes && is_in_view(position, p.probes.view.first_sample);
  Float trust = 0.0f;
  Vec3 shown = Vec3(0.0f);
  if (any_lane(is_shown)) {
    Surroundings near =
        read_probes(p.probes, at, select(is_shown, position, Vec2(0.0f)), footing.point, footing.smooth_normal,
                    Vec3(0.0f), apply_row(p.to_probes.depth, footing.point), false);
    trust = select(is_shown, saturate(near.likeness * 4.0f - 0.2f), 0.0f);
    shown = select(trust > 0.0f, max(sky * near.sky + near.bounced, 0.0f), shown);
  }
  if (!any_lane(lanes && trust < 1.0f)) return shown;
  Vec4 cached = cached_ambient(p.cache, at, arrival, echo_pair(echo, kPairOpacity));
  Vec3 ambient = Vec3(cached);
  if (any_lane(lanes && cached.w > 0.0f)) {
    // Glass has no cells, so it is lit as the pixel is. What no walk has reached is far off, and gets only the sky.
    Vec2 own = sample_position(p.view, Int(echo.pixel & 0xFFFFu), Int(echo.pixel >> 16)) * p.probes.scale;
    Tap tap = tap_of(p.probes.light, at, bracket_at(p.probes.light, at, own - p.probes.view.first_sample + 0.5f).window,
                     0, 0);
    Vec3 bounced =
        select(has_flag(surface.flags, kPartGlass), load3(p.probes.light, at, kProbeBounced, tap), Vec3(0.0f));
    ambient += max(sky * load(p.probes.light, at, kProbeSky, tap) + bounced, 0.0f) * cached.w;
  }
  return mix(ambient, shown, trust);
}

// Returns the lanes that go on.
KERNEL Bool light_echo_hit(IN(TraceReflectionsParams) p, Pixel at, INOUT(Echo) echo, INOUT(Ray) ray, IN(Hit) hit,
                           Bool is_hit, INOUT(Connection) connection) {
  echo.cone_width += select(is_hit, echo.cone_spread * hit.distance, 0.0f);
  echo.distance = select(is_hit && echo.distance == 0.0f, hit.distance, echo.distance);
  Surface surface;
  read_surface(p.lit.scene, p.level_dither, hit, Gaze(ray.direction, echo.cone_width, kYellow), is_hit, surface);
  echo.medium = medium_before(surface, echo.medium);
  echo.throughput *= absorb(p.lit.scene, select(is_hit, echo.medium, kNoId), hit.distance);
  Float opacity = select(is_hit && !has_flag(surface.flags, kPartHiddenFromRays), surface.opacity, 0.0f);
  echo.radiance += select(opacity > 0.0f, echo.throughput * surface.emission * opacity, Vec3(0.0f));
  Bool is_lit = opacity > 0.0f && !surface.is_unlit;
  Vec3 shown = select(is_lit, echo.throughput * opacity, Vec3(0.0f));

  IN(Footing) footing = surface.footing;
  Bsdf bsdf = bsdf_of(surface, -ray.direction, 0.0f, p.lit.tables, false);
  if (p.lit.lights.count > 0) {
    PickedLight picked = pick_light(p.lit, footing, echo_pair(echo, kPairLight), is_lit);
    connection = picked.connection;
    // A highlight much narrower than the ray's cone would be met only as a rare speck.
    Vec3 value = evaluate_bsdf(bsdf, picked.direction, max(picked.spread, 4.0f * echo.cone_spread)).value;
    connection.light *=
        select(is_lit, shown * value * horizon_fade(bsdf, footing.smooth_normal, picked.direction), Vec3(0.0f));
  }

  Split split = split_at_glass(bsdf, surface.finish.base_color);
  TracedGloss traced = traced_gloss(bsdf, p.gloss_falloff);
  Vec3 glossy = split.reflected + bsdf.coat.albedo;
  Vec3 reflected =
      split.reflected * select(bsdf.is_solid, 1.0f, traced.gloss_share) + bsdf.coat.albedo * traced.coat_share;
  Vec3 straight = echo.throughput * (1.0f - opacity) + shown * bsdf.straight;
  Bool passes = is_hit && mean(straight) > 0.5f * mean(shown * max(split.through, reflected));
  Bool refracts = is_lit && !passes && mean(split.through) > 0.5f * mean(reflected);
  Bool may_bounce = Int(echo.flags & kEchoBounceBits) + 1 < p.max_bounces || (bsdf.is_solid && surface.is_back);
  Bool reflects = is_lit && !passes && !refracts && may_bounce && mean(shown * reflected) > 0.1f;
  // The branches that are not followed get the light that is all round.
  Vec3 rest = bsdf.diffuse + bsdf.sheen_albedo + bsdf.back_diffuse + glossy - select(reflects, reflected, Vec3(0.0f)) +
              select(refracts, Vec3(0.0f), split.through);
  Arrival arrival = Arrival(footing.point, footing.face_normal, ray.direction, hit.distance);
  echo.radiance += select(is_lit, shown * rest * ambient_at_hit(p, at, echo, surface, arrival, is_lit), Vec3(0.0f));

  Bool turns = reflects || refracts;
  if (any_lane(turns)) {
    Vec3 direction = glossy_direction(bsdf, traced, footing.face_normal, echo_pair(echo, kPairBsdf), refracts);
    ray = Ray(leave_surface(footing, direction, refracts), select(turns, direction, ray.direction), kEndless);
    echo.medium = medium_after(surface, echo.medium, refracts);
    // A few rays from a rough lobe would find the environment's lamps only as specks.
    Microfacets lobe = bsdf.gloss.surface;
    Bool is_rough = reflects && lobe.roughness > kMirrorRoughness && traced.coat_share * bsdf.coat.albedo.x == 0.0f;
    echo.sky = select(turns, 0u, echo.sky);
    if (any_lane(is_rough)) {
      lobe.roughness = sqrt(saturate(square(lobe.roughness) + echo.cone_spread));
      echo.sky =
          select(is_rough, pack_radiance(glossy_radiance(p.lit.environment, lobe, false, bsdf.to_eye)), echo.sky);
    }
    echo.cone_spread += select(turns, lobe_spread(surface.finish.roughness), 0.0f);
    Bool is_bounce = reflects && !(bsdf.is_solid && surface.is_back);
    echo.flags = select(is_bounce, (echo.flags + 1u) & ~kEchoInGlass, echo.flags) | flag_if(turns, kEchoTurned);
  }
  ray.origin = select(passes, just_beyond(footing), ray.origin);
  echo.throughput =
      select(is_hit, select(passes, straight, shown * select(refracts, split.through, reflected)), echo.throughput);
  return (passes || turns) && max_component(echo.throughput) > 1e-3f && (echo.flags >> kEchoStepShift) < kMaxEchoSteps;
}

KERNEL Bool trace_reflections_step(IN(TraceReflectionsParams) p, Pixel at, INOUT(Echo) echo, INOUT(Ray) ray,
                                   IN(Hit) hit, IN(Vec3) arrived, Uint group, Bool lanes, OUT(Connection) connection) {
  echo.radiance += arrived;
  connection = no_connection();
  Bool is_hit = lanes && group != kNoId;
  Bool escapes = lanes && !is_hit && !has_flag(echo.flags, kEchoEnded);
  Bool is_turned = has_flag(echo.flags, kEchoTurned);
  Float sky = select(escapes && !is_turned, mean(echo.throughput), 0.0f);
  if (any_lane(escapes && is_turned)) {
    Float blur = saturate(sqrt(max(echo.cone_spread - p.view.size_growth, 0.0f)));
    Vec3 seen =
        select(echo.sky != 0u, unpack_radiance(echo.sky), environment_glossy(p.lit.environment, ray.direction, blur));
    Bool sees_suns = escapes && has_flag(echo.flags, kEchoInGlass) && blur < kMirrorRoughness;
    if (any_lane(sees_suns)) seen = select(sees_suns, environment_radiance(p.background, ray.direction), seen);
    echo.radiance += select(escapes && is_turned, echo.throughput * seen, Vec3(0.0f));
  }
  Bool goes_on = every_lane(false);
  if (any_lane(is_hit)) goes_on = light_echo_hit(p, at, echo, ray, hit, is_hit, connection);
  ray.max_distance = select(goes_on, kEndless, 0.0f);
  echo.flags = (echo.flags + (1u << kEchoStepShift)) | flag_if(!goes_on, kEchoEnded);

  Bool is_kept = goes_on || (is_hit && max_component(connection.light) > 0.0f);
  Bool ends = lanes && !is_kept && luminance(echo.radiance) < 1e30f;
  if (any_lane(ends)) {
    Int x = Int(echo.pixel & 0xFFFFu);
    Int y = Int(echo.pixel >> 16);
    Bool is_refraction = has_flag(echo.flags, kEchoIsRefraction);
    add_at(ends && !is_refraction, p.echo, at, kEchoReflected, x, y, Vec4(echo.radiance, 1.0f) * echo.weight);
    add_at(ends && is_refraction, p.echo, at, kEchoRefracted, x, y, Vec4(echo.radiance, 1.0f));
    add_at(ends, p.echo, at, kEchoSky, x, y,
           Vec4(sky * echo.weight, select(echo.distance > 0.0f, 1.0f / echo.distance, 0.0f), 1.0f, 0.0f));
  }
  return is_kept;
}

KERNEL bool trace_reflections_connect(IN(TraceReflectionsParams) p, INOUT(Connection) connection, Float transmittance) {
  return dim_connection(p.lit.scene, p.lit.has_glass != 0u, connection, transmittance);
}

KERNEL bool trace_reflections_pass(IN(TraceReflectionsParams) p, INOUT(Connection) connection, IN(Hit) hit) {
  return any_lane(pass_surface(p.lit.scene, p.lit.tables, false, hit, connection));
}

KERNELS_END
#endif
