// The probes' rays. Each is looked up in the surface cache or the sky, and where emissive surfaces are sampled a shadow
// ray follows it. Some aim at a cone round the way that the light has mostly come from.
#ifndef SVETLO_KERNELS_GATHER_LIGHT_H
#define SVETLO_KERNELS_GATHER_LIGHT_H

#include "kernels/hit_light.h"
#include "kernels/probe_rays.h"
#include "kernels/surface_cache.h"

KERNELS_BEGIN

const int kMaxVeils = 16;

struct Gathering {
  int index;
  int veils;
  bool is_shadow;
  Connection way;  // its light is the tint so far, for a bounce
  Float weight;    // the cosine over pi, over the density
  Float gloss;     // the glossy lobe over the diffuse one
  Float luminance;
  Vec3 aim;
};

// Fresnel's term turns a dielectric's lobe well towards the horizon.
KERNEL Float gloss_over_diffuse(IN(GatherLightParams) p, Pixel at, IN(Vec3) normal, IN(Vec3) direction) {
  Vec3 to_eye = -roughly_normalize(field_at(p.view.direction, sample_position(p.view, at)));
  Vec2 gloss = unpack_pair(load_bits(p.surfaces, at, kProbeGloss));
  Microfacets m = make_microfacets(normal, gloss.x, to_eye);
  Vec2 albedo = gloss_albedo(p.lit.tables, m);
  Vec3 halfway = roughly_normalize(to_eye + direction);
  Float value = glint(m, false, to_eye, direction, halfway, 0.0f).value *
                mix(gloss.y, 1.0f, schlick_weight(dot(to_eye, halfway)));
  return value * kPiF / (max(albedo.x * gloss.y + albedo.y, 1e-3f) * max(dot(normal, direction), 0.02f));
}

// Light comes through a leaf or a lampshade from behind, so some of its rays start there.
KERNEL Bool starts_behind(IN(GatherLightParams) p, Pixel at, int index) {
  Float back_share = unpack_pair(load_bits(p.surfaces, at, kProbeDiffuse)).x;
  if (!any_lane(back_share > 0.0f)) return every_lane(false);
  return probe_pair(p.sampling, at, index, uint(2 + kMaxVeils)).x < back_share;
}

KERNEL Footing ray_footing(IN(GatherLightParams) p, Pixel at, int index) {
  Footing footing = probe_footing(p.surfaces, p.view, at);
  Bool is_behind = starts_behind(p, at, index);
  if (any_lane(is_behind)) turn_over(footing, is_behind);
  return footing;
}

KERNEL void start_bounce(IN(GatherLightParams) p, Pixel at, INOUT(Gathering) state) {
  Footing footing = ray_footing(p, at, state.index);
  Vec2 u = probe_pair(p.sampling, at, state.index, 0u);
  // The mean of a cone's directions is 1 less half its height; that of the cosine's own is 2/3.
  Float focus = load(p.round, at, kRoundFocus);
  Float height = clamp(2.5f * (1.0f - focus), 0.01f, 1.0f);
  Float aimed_share = saturate(focus * 8.0f - 5.8f) * (p.lit.glow.has_tree != 0u ? 0.25f : 0.45f);
  Vec3 aim = normalize(unpack_direction(load_bits(p.round, at, kRoundAim)) + 1e-6f);
  Bool is_aimed = choose_second(u.x, 1.0f - aimed_share);
  Vec3 direction = normalize(around(select(is_aimed, aim, normalize(footing.smooth_normal)),
                                    select(is_aimed, sample_cap(u, height), sample_cosine(u))));
  Float facing = dot(direction, footing.smooth_normal) * (1.0f / kPiF);
  Float cone = select(is_aimed || dot(direction, aim) > 1.0f - height, (0.5f / kPiF) / height, 0.0f);
  Bool is_traced = wants_rays(p.round, at) && facing > 0.0f;
  state.weight = select(is_traced, facing / mix(facing, cone, aimed_share), 0.0f);
  state.gloss = select(is_traced && !starts_behind(p, at, state.index),
                       gloss_over_diffuse(p, at, footing.smooth_normal, direction), 0.0f);
  direction = above_face(footing, direction);
  state.way = Connection(Ray(leave_surface(footing, direction, every_lane(false)),
                             select(is_traced, direction, Vec3(1.0f)), select(is_traced, kEndless, 0.0f)),
                         Vec3(select(is_traced, 1.0f, 0.0f)), through_all_glass());
  state.is_shadow = false;
  state.veils = 0;
  state.luminance = 0.0f;
  state.aim = Vec3(0.0f);
}

KERNEL Float ray_share(IN(GatherLightParams) p, Pixel at, int channel) {
  return load(p.round, at, channel) * (1.0f / float(p.ray_count));
}

KERNEL void add_bounced(IN(GatherLightParams) p, Pixel at, INOUT(Gathering) state, IN(Vec3) found) {
  Vec3 light = select(luminance(found) < 1e18f, found, Vec3(0.0f));
  Float share = ray_share(p, at, kRoundWeight);
  add3(p.means, at, kMeanBounced, light * share);
  add(p.means, at, kMeanGlossBounced, luminance(light) * state.gloss * share);
  state.luminance += luminance(light);
  state.aim += state.way.ray.direction * luminance(light);
}

// Where the sky that gets through has another colour than the whole, the difference counts as bounced light.
KERNEL void add_sky(IN(GatherLightParams) p, Pixel at, INOUT(Gathering) state, IN(Vec3) normal, Bool escapes) {
  Float share = ray_share(p, at, kRoundWeight);
  Vec3 whole = environment_diffuse(p.lit.environment, normal);
  Float per_whole = 1.0f / max(luminance(whole), 1e-30f);
  Vec3 sky = environment_level(p.lit.environment, kProbeSkyLevel, state.way.ray.direction) * state.weight;
  Vec3 seen = select(escapes, sky * state.way.light, Vec3(0.0f));
  Float seen_share = luminance(seen) * per_whole;
  add3(p.means, at, kMeanBounced, select(escapes, (seen - whole * seen_share) * share, Vec3(0.0f)));
  add(p.means, at, kMeanSkySeen, select(escapes, seen_share * share, 0.0f));
  add(p.means, at, kMeanGlossSkySeen, select(escapes, seen_share * state.gloss * share, 0.0f));
  state.luminance += luminance(seen);
  state.aim += state.way.ray.direction * luminance(seen);
  if (state.veils > 0) return;
  Float all_share = select(state.weight > 0.0f, luminance(sky) * per_whole * share, 0.0f);
  add(p.means, at, kMeanSky, all_share);
  add(p.means, at, kMeanGlossSky, all_share * state.gloss);
  add(p.means, at, kMeanGloss, state.weight * state.gloss * share);
}

// The few hits whose material matters. Returns the light of sampled emitters, and moves the rays that pass.
LARGE_KERNEL Vec3 meet_special(IN(GatherLightParams) p, Pixel at, INOUT(Gathering) state, IN(Hit) hit,
                               IN(Receiver) from, Bool is_veil, Bool is_known, OUT(Bool) passes) {
  IN(Vec3) direction = state.way.ray.direction;
  Surface surface;
  read_surface(p.lit.scene, 0.0f, hit, Gaze(direction, hit.distance * kBounceSpread, kYellow), is_veil || is_known,
               surface);
  passes = every_lane(false);
  if (any_lane(is_veil)) {
    Vec3 clear = clear_share(surface, unbending_bsdf(p.lit, surface, direction));
    Float pass_odds = select(is_veil, mean(clear), 0.0f);
    passes = probe_pair(p.sampling, at, state.index, uint(2 + state.veils)).x < pass_odds;
    state.way.light =
        select(passes, state.way.light * clear * left_after(p.lit, surface, hit, passes) / pass_odds, state.way.light);
    state.way.ray.origin = select(passes, just_beyond(surface.footing), state.way.ray.origin);
    surface.emission *= surface.opacity / max(1.0f - pass_odds, 1e-3f);
  }
  return glow_met(p.lit, from, direction, hit, surface, is_known && !passes);
}

// Returns whether any ray goes on.
KERNEL bool follow_bounce(IN(GatherLightParams) p, Pixel at, INOUT(Gathering) state, IN(Hit) hit) {
  Footing footing = ray_footing(p, at, state.index);
  Bool travels = state.way.ray.max_distance > 0.0f;
  Bool is_hit = travels && hit.part != kNoId;
  add_sky(p, at, state, footing.smooth_normal, travels && !is_hit);
  if (!any_lane(is_hit)) return false;

  Placed placed = place_triangle(p.lit.scene, select(is_hit, hit.part, first_lane(hit.part, is_hit)),
                                 select(is_hit, hit.triangle, first_lane(hit.triangle, is_hit)));
  Vec3 normal = front_normal(placed);
  normal *= copy_sign(1.0f, -dot(normal, state.way.ray.direction));
  Vec3 point = state.way.ray.origin + state.way.ray.direction * hit.distance;
  Bool is_veil = is_hit && has_flag(placed.flags, kPartVeils);
  Bool is_known = is_sampled(p.lit, hit.part, is_hit && has_flag(placed.flags, kPartGlows));
  Bool passes = every_lane(false);
  Vec3 found = Vec3(0.0f);
  if (any_lane(is_veil || is_known))
    found = meet_special(p, at, state, hit, Receiver(footing.point, footing.smooth_normal), is_veil, is_known, passes);
  Bool stops = is_hit && !passes;
  found += Vec3(cached_radiance(p.cache, at,
                                Arrival(point, normal, state.way.ray.direction, length(point - footing.point)), stops));
  add_bounced(p, at, state, select(stops, found * state.way.light * state.weight, Vec3(0.0f)));
  state.way.ray.max_distance = select(passes, kEndless, 0.0f);
  return any_lane(passes);
}

KERNEL void start_shadow(IN(GatherLightParams) p, Pixel at, INOUT(Gathering) state) {
  Footing footing = ray_footing(p, at, state.index);
  Vec2 u = probe_pair(p.sampling, at, state.index, 1u);
  state.way = connect_to_glow(p.lit, footing, u, hash(as_bits(u.y)), wants_rays(p.round, at));
  Bool is_traced = state.way.ray.max_distance > 0.0f;
  state.way.ray.direction = select(is_traced, state.way.ray.direction, Vec3(1.0f));
  state.gloss = select(is_traced && !starts_behind(p, at, state.index),
                       gloss_over_diffuse(p, at, footing.smooth_normal, state.way.ray.direction), 0.0f);
  state.is_shadow = true;
}

KERNEL bool gather_light_begin(IN(GatherLightParams) p, Pixel at, OUT(Gathering) state, OUT(Ray) ray) {
  if (!any_lane(wants_rays(p.round, at))) return false;
  state.index = 0;
  start_bounce(p, at, state);
  ray = state.way.ray;
  return true;
}

KERNEL bool gather_light_step(IN(GatherLightParams) p, Pixel at, INOUT(Gathering) state, IN(Hit) hit, OUT(Ray) ray) {
  bool goes_on = true;
  if (state.is_shadow) {
    goes_on = any_lane(pass_surface(p.lit.scene, p.lit.tables, false, hit, state.way));
    if (!goes_on) add_bounced(p, at, state, state.way.light);
  } else if (!follow_bounce(p, at, state, hit) || ++state.veils == kMaxVeils) {
    goes_on = p.lit.glow.has_tree != 0u;
    if (goes_on) start_shadow(p, at, state);
  }
  if (!goes_on) {
    Float share = ray_share(p, at, kRoundWeight) * state.luminance;
    add3(p.means, at, kMeanAim, state.aim * share);
    add(p.means, at, kMeanSquare, state.luminance * share);
    add(p.means, at, kMeanLuminance, share);
    add(p.means, at, kMeanRecent, state.luminance * ray_share(p, at, kRoundRecentWeight));
    if (++state.index == p.ray_count) return false;
    start_bounce(p, at, state);
  }
  ray = state.way.ray;
  return true;
}

KERNELS_END
#endif
