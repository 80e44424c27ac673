// The two ways in which a path finds light: by sampling the lights, and by running into them. Each is weighted by the
// power heuristic (Veach and Guibas, "Optimally Combining Sampling Techniques for Monte Carlo Rendering").
#ifndef SVETLO_KERNELS_PATH_LIGHTS_H
#define SVETLO_KERNELS_PATH_LIGHTS_H

#include "kernels/emitters.h"
#include "kernels/environment.h"
#include "kernels/light_tree.h"
#include "kernels/sky_sampling.h"

KERNELS_BEGIN

KERNEL Float power_heuristic(Float own, Float other) {
  return 1.0f / (1.0f + square(min(other / max(own, kTiny), 1e18f)));
}

KERNEL Float sun_weight(IN(LightData) sun, IN(Receiver) receiver) {
  Float facing = select(dot(receiver.normal, receiver.normal) > 0.0f, dot(receiver.normal, sun.backwards), 1.0f);
  return mean(sun.intensity) * saturate(facing + sun.radius + 0.01f);
}

// How often each kind of light is sampled.
struct KindOdds {
  Float suns;
  Float sky;
  Float tree;
  Float sun_total;  // of their weights
};

// Half of the odds go by irradiance. The rest are shared evenly, since the brightest kind may well be hidden.
KERNEL Float kind_odds(Float weight, Float total, Float kinds) {
  return select(weight > 0.0f, 0.5f * (weight / total + 1.0f / kinds), 0.0f);
}

LARGE_KERNEL KindOdds weigh_kinds(IN(PathLights) lights, IN(Receiver) receiver) {
  Float suns = 0.0f;
  for (int i = 0; i < lights.suns.count; ++i) suns += sun_weight(lights.suns.list.items[i], receiver);
  Float sky = lights.sky.irradiance;
  Float tree = 0.0f;
  if (lights.has_tree != 0u) tree = importance(lights.nodes.items[0].sphere, lights.nodes.items[0].cone, receiver);
  Float total = suns + sky + tree;
  Float kinds = select(suns > 0.0f, 1.0f, 0.0f) + select(sky > 0.0f, 1.0f, 0.0f) + select(tree > 0.0f, 1.0f, 0.0f);
  return KindOdds(kind_odds(suns, total, kinds), kind_odds(sky, total, kinds), kind_odds(tree, total, kinds),
                  max(suns, kTiny));
}

KERNEL Incident sun_disk(IN(LightData) sun) { return Incident(sun.backwards, kEndless, 1.0f, sun.radius); }

// Where the sky is sampled more densely than this, it holds a sun.
const float kSunDensity = 20.0f;

struct ChosenLight {
  LightSample ray;
  Vec3 clearance;  // see sample_emitter
  Bool is_sky;
  Bool is_surface;
  Bool is_disk;
  Bool is_small;  // a disk, or a sun in the environment
};

KERNEL LightSample with_odds(IN(LightSample) s, Float odds) {
  return LightSample(s.direction, s.distance, select(odds > 0.0f, s.light / odds, Vec3(0.0f)), s.density * odds);
}

// A light that no other ray can find gets the density kCertain.
KERNEL ChosenLight choose_light(IN(TracePathsParams) p, IN(Receiver) receiver, IN(Vec2) u, Uint noise, Bool lanes) {
  KindOdds odds = weigh_kinds(p.lights, receiver);
  ChosenLight chosen = ChosenLight(LightSample(vec3(0.0f, 1.0f, 0.0f), 0.0f, Vec3(0.0f), 0.0f), Vec3(0.0f),
                                   every_lane(false), every_lane(false), every_lane(false), every_lane(false));
  Choice choice = Choice(u.x, !lanes);
  for (int i = 0; i < p.lights.suns.count; ++i) {
    IN(LightData) sun = p.lights.suns.list.items[i];
    Float share = odds.suns * sun_weight(sun, receiver) / odds.sun_total;
    Bool is_this = choose(choice, share);
    if (!any_lane(is_this)) continue;
    chosen.ray = select_sample(
        is_this, with_odds(sample_light_disk(sun_disk(sun), sun.intensity, Vec2(choice.u, u.y)), share), chosen.ray);
    chosen.is_disk = chosen.is_disk || is_this;
  }

  chosen.is_sky = choose(choice, odds.sky);
  if (any_lane(chosen.is_sky)) {
    SkySample sky = sample_sky(p.lights.sky, p.environment.turns, Vec2(clamp(choice.u, 0.0f, kBelowOne), u.y));
    chosen.is_small = chosen.is_sky && sky.density > kSunDensity;
    Vec3 light =
        select(sky.density > 0.0f, environment_radiance(p.environment, sky.direction) / sky.density, Vec3(0.0f));
    chosen.ray = select_sample(
        chosen.is_sky, with_odds(LightSample(sky.direction, kEndless, light, sky.density), odds.sky), chosen.ray);
  }

  Bool is_emitter = choose(choice, odds.tree);
  if (any_lane(is_emitter)) {
    EmitterChoice leaf = choose_emitter(p.lights, receiver, choice.u, noise, is_emitter);
    Emitter e = fetch_emitter(p.lights, leaf.emitter);
    Vec3 clearance;
    LightSample s = with_odds(sample_emitter(p.scene, e, receiver.point, Vec2(choice.u, u.y), is_emitter, clearance),
                              odds.tree * leaf.odds);
    s.density = select(has_flag(flags_of(e), kEmitterIsHittable), s.density, kCertain);
    chosen.ray = select_sample(is_emitter, s, chosen.ray);
    chosen.clearance = select(is_emitter, clearance, Vec3(0.0f));
    chosen.is_surface = is_emitter && !has_flag(flags_of(e), kEmitterIsLight);
    chosen.is_disk = chosen.is_disk || (is_emitter && has_shape(e, kEmitterLamp));
  }
  chosen.is_small = chosen.is_small || chosen.is_disk;
  return chosen;
}

// A ray as the surface that scattered it sees it. Panes and blended surfaces on the way change nothing of this.
struct Scattered {
  Receiver receiver;
  Vec3 direction;
  Float density;
  Bool misses_small;  // a shadow ray has already brought the small lights this way
};

KERNEL Vec3 sky_met(IN(TracePathsParams) p, IN(Scattered) ray, IN(KindOdds) odds) {
  Vec3 radiance = environment_radiance(p.environment, ray.direction);
  if (p.lights.sky.levels == 0) return radiance;
  Float density = sky_density(p.lights.sky, p.environment.turns, ray.direction);
  return radiance *
         select(ray.misses_small && density > kSunDensity, 0.0f, power_heuristic(ray.density, odds.sky * density));
}

KERNEL Vec3 light_met(IN(Scattered) ray, IN(LightSample) s, Float odds) {
  return s.light * (s.density * power_heuristic(ray.density, s.density * odds));
}

KERNEL Vec3 suns_met(IN(TracePathsParams) p, IN(Scattered) ray, IN(KindOdds) odds, Bool lanes) {
  Vec3 sum = Vec3(0.0f);
  for (int i = 0; i < p.lights.suns.count; ++i) {
    IN(LightData) sun = p.lights.suns.list.items[i];
    Bool is_met = lanes && !ray.misses_small && meets_disk(sun_disk(sun), ray.direction);
    if (!any_lane(is_met)) continue;
    Vec3 light = light_met(ray, disk_towards(sun_disk(sun), sun.intensity, ray.direction),
                           odds.suns * sun_weight(sun, ray.receiver) / odds.sun_total);
    sum += select(is_met, light, Vec3(0.0f));
  }
  return sum;
}

// Lamps and rectangles on the stretch of the ray from `start`. They block nothing.
KERNEL Vec3 lights_met(IN(TracePathsParams) p, IN(Scattered) ray, IN(KindOdds) odds, IN(Vec3) start, Float reach,
                       Uint medium, Bool lanes) {
  Vec3 sum = Vec3(0.0f);
  Float behind = dot(start - ray.receiver.point, ray.direction);
  for (uint i = 0u; i < p.lights.hittable_count; ++i) {
    IN(EmitterData) light = p.lights.emitters.items[i];
    LightSample s = meet_light(light, ray.receiver.point, ray.direction);
    Bool is_met = lanes && s.density > 0.0f && s.distance > behind && s.distance - behind < reach;
    is_met = is_met && !(ray.misses_small && (as_bits(Float(light.place.w)) & kEmitterShapeBits) == kEmitterLamp);
    if (!any_lane(is_met)) continue;
    Float chance = odds.tree * emitter_odds(p.lights, ray.receiver, as_bits(Float(light.radiance.w)), is_met);
    sum += select(is_met, light_met(ray, s, chance) * absorb(p.scene, medium, s.distance - behind), Vec3(0.0f));
  }
  return sum;
}

// False only if the ray can find no light without scattering.
KERNEL Bool may_find_light(IN(TracePathsParams) p, IN(Vec3) origin, IN(Vec3) direction) {
  Bool may = every_lane(p.has_distant_light != 0u);
  Vec3 inverse = Vec3(1.0f) / (direction + 1e-30f);
  for (int i = 0; i < kGlowBoxes && p.has_distant_light == 0u; ++i) {
    Vec3 low = (Vec3(p.lights.glow_bounds[2 * i]) - origin) * inverse;
    Vec3 high = (Vec3(p.lights.glow_bounds[2 * i + 1]) - origin) * inverse;
    may = may || max(max_component(min(low, high)), 0.0f) <= min_component(max(low, high));
  }
  return may;
}

// The weight of an emissive surface's light.
KERNEL Float emission_weight(IN(PathLights) lights, IN(Scattered) ray, Float tree_odds, IN(Hit) hit, IN(Vec3) met,
                             Bool lanes) {
  if (lights.has_tree == 0u || !any_lane(lanes)) return 1.0f;
  UVec4 part = fetch(lights.part_emitters, select(lanes, hit.part, 0u));
  Bool is_listed = lanes && part.x != kNoId;
  Emitter e = fetch_emitter(lights, select(is_listed, part.x + hit.triangle - part.y, 0u));
  Float density = tree_odds * emitter_odds(lights, ray.receiver, as_bits(e.radiance.w), is_listed) *
                  surface_density(e, ray.receiver.point, ray.direction, met);
  return select(is_listed, power_heuristic(ray.density, density), 1.0f);
}

// The shadow ray from `origin` for a sample that was taken from `point`.
KERNEL Ray ray_between(IN(Vec3) origin, IN(Vec3) point, IN(LightSample) s, IN(Vec3) clearance, Bool lanes) {
  Ray ray = Ray(origin, s.direction, kEndless);
  Bool is_near = lanes && s.distance < 0.5f * kEndless;
  if (any_lane(is_near)) {
    Vec3 span = s.direction * s.distance + clearance + (point - origin);
    ray.max_distance = select(is_near, length(span), kEndless);
    ray.direction = select(is_near, safe_normalize(span), s.direction);
  }
  ray.max_distance = select(lanes, ray.max_distance, 0.0f);
  return ray;
}

KERNELS_END
#endif
