// Whitted, "An Improved Illumination Model for Shaded Display": hard shadows, and a tree of mirror and refracted rays
// with nothing random in it. Lanes walk their trees together, each with no weight on the branches that it lacks.
#ifndef SVETLO_KERNELS_TRACE_WHITTED_H
#define SVETLO_KERNELS_TRACE_WHITTED_H

#include "kernels/ambient.h"
#include "kernels/lights.h"
#include "kernels/params/path.h"
#include "kernels/shadow_ray.h"
#include "kernels/traced_gloss.h"

KERNELS_BEGIN

// A branch that adds less than this share of what it sees is not traced.
const float kFaintestBranch = 1.0f / 2048.0f;

struct Branch {
  Vec3 origin;
  Vec3 direction;
  Vec3 weight;
  Float travelled;
  Uint medium;
  Float uncovered;  // the share of the weight that is still the camera's own ray
  int bounces;
};

DECLARE_STACK(Branches, Branch, 2 * kMaxWhittedBounces + 1);

struct WhittedState {
  Branch branch;
  Branches waiting;
  int waiting_count;
  int light;  // whose shadow ray is out, or -1 if it is the branch's ray
  Footing footing;
  Bsdf bsdf;
  Vec3 shown;  // the weight of the surface being lit
  Connection connection;
};

KERNEL void add_light(IN(TraceWhittedParams) p, Pixel at, Bool lanes, IN(Vec3) light) {
  add3(p.radiance, at, 0, select(lanes, light * p.weight, Vec3(0.0f)));
}

KERNEL Bool is_traced(IN(Branch) branch) { return max_component(branch.weight) > kFaintestBranch; }

// Past the last bounce, the environment stands in for what the ray would see.
KERNEL void add_branch(IN(TraceWhittedParams) p, Pixel at, INOUT(WhittedState) state, IN(Branch) branch) {
  Bool is_cut = every_lane(branch.bounces > p.max_bounces) || !is_traced(branch);
  if (any_lane(!is_cut)) {
    STACK_ITEM(Branches, state.waiting, state.waiting_count) = branch;
    STACK_ITEM(Branches, state.waiting, state.waiting_count++).weight = select(is_cut, Vec3(0.0f), branch.weight);
  }
  Bool shows_sky = is_cut && max_component(branch.weight) > 0.0f;
  if (any_lane(shows_sky))
    add_light(p, at, shows_sky,
              (branch.weight - branch.uncovered) * environment_radiance(p.environment, branch.direction));
}

// How much of a gloss is sharp enough for one ray to stand for it.
KERNEL Float mirror_share(IN(Gloss) gloss) { return saturate(1.5f - gloss.surface.roughness * 5.0f); }

KERNEL void branch_out(IN(TraceWhittedParams) p, Pixel at, INOUT(WhittedState) state, IN(Surface) surface,
                       Float opacity, Bool is_hit) {
  IN(Bsdf) bsdf = state.bsdf;
  Branch from = state.branch;
  Vec3 normal = bsdf.gloss.surface.normal;
  // It is pushed first, so that a run of blended layers never makes the stack deeper.
  add_branch(
      p, at, state,
      Branch(just_beyond(surface.footing), from.direction,
             select(is_hit, from.weight * (1.0f - opacity) + state.shown * bsdf.straight, Vec3(0.0f)), from.travelled,
             from.medium, select(is_hit, from.uncovered * (1.0f - opacity), 0.0f), from.bounces));

  Split split = split_at_glass(bsdf, surface.finish.base_color);
  IN(Vec3) reflected = split.reflected;
  if (has_lobe(bsdf.lobes, kLobeGlass)) {
    Vec3 direction = select(bsdf.is_solid, safe_normalize(refracted(bsdf.to_eye, normal, bsdf.eta)), from.direction);
    add_branch(p, at, state,
               Branch(leave_surface(surface.footing, direction, is_hit), direction,
                      select(is_hit, state.shown * split.through, Vec3(0.0f)), from.travelled,
                      medium_after(surface, from.medium, is_hit), 0.0f, from.bounces + 1));
  }

  Vec3 blurred = reflected * (1.0f - mirror_share(bsdf.gloss));
  Float gloss_share = max_component(blurred) / max(max_component(bsdf.gloss.albedo), kTiny);
  Ambient ambient = ambient_light(p.environment, bsdf, gloss_share, 1.0f - mirror_share(bsdf.coat));
  add_light(p, at, is_hit, state.shown * (ambient.diffuse + ambient.glossy) * surface.finish.occlusion);

  Vec3 coat = bsdf.coat.albedo * mirror_share(bsdf.coat);
  Vec3 direction =
      mirrored(bsdf.to_eye, select(mean(coat) > mean(reflected - blurred), bsdf.coat.surface.normal, normal));
  add_branch(p, at, state,
             Branch(leave_surface(surface.footing, direction, every_lane(false)), direction,
                    select(is_hit, state.shown * (reflected - blurred + coat), Vec3(0.0f)), from.travelled, from.medium,
                    0.0f, from.bounces + 1));
}

// Returns whether any lane has a surface to light.
LARGE_KERNEL bool meet_surface(IN(TraceWhittedParams) p, Pixel at, INOUT(WhittedState) state, IN(Hit) hit) {
  Bool is_hit = is_traced(state.branch) && hit.part != kNoId;
  Bool escapes = is_traced(state.branch) && !is_hit;
  Float background = select(escapes, state.branch.uncovered, 0.0f);
  if (any_lane(escapes)) {
    add_light(p, at, escapes,
              (state.branch.weight - background) * environment_radiance(p.environment, state.branch.direction));
    if (bound(p.clearness)) add(p.clearness, at, 0, background);
  }
  if (!any_lane(is_hit)) return false;

  state.branch.travelled += hit.distance;
  Surface surface;
  Float width = pixel_size(p.view, state.branch.travelled) * p.footprint_scale;
  read_surface(p.scene, -1.0f, hit, Gaze(state.branch.direction, width, kYellow), is_hit, surface);
  state.branch.medium = medium_before(surface, state.branch.medium);
  state.branch.weight *= absorb(p.scene, select(is_hit, state.branch.medium, kNoId), hit.distance);
  Bool from_camera = state.branch.uncovered > 0.0f;
  Float opacity = select(is_unseen(surface, from_camera), 0.0f, surface.opacity);
  Float covered = select(is_hit, state.branch.uncovered * opacity, 0.0f);
  add(p.radiance, at, 3, covered * p.weight);
  if (bound(p.guide)) {
    Vec3 to_point = surface.footing.point - field_at(p.view.origin, sample_position(p.view, at));
    store_if(covered > 0.5f, p.guide, at, kGuideDepth, dot(to_point, p.forward));
  }

  add_light(p, at, is_hit, state.branch.weight * surface.emission * opacity);
  state.shown = select(is_hit && !surface.is_unlit, state.branch.weight * opacity, Vec3(0.0f));
  state.footing = surface.footing;
  state.bsdf = bsdf_of(surface, -state.branch.direction, 0.0f, p.tables, false);
  branch_out(p, at, state, surface, opacity, is_hit);
  return true;
}

// Goes on to the next light that needs a shadow ray, and returns whether there is one.
LARGE_KERNEL bool aim_at_light(IN(TraceWhittedParams) p, Pixel at, INOUT(WhittedState) state) {
  while (++state.light < p.lights.count) {
    IN(LightData) source = p.lights.list.items[state.light];
    IN(Footing) footing = state.footing;
    Bool crosses = state.bsdf.lets_through && is_behind(source, footing.point, footing.smooth_normal);
    Incident light =
        incident_light(source, footing.point, select(crosses, -footing.smooth_normal, footing.smooth_normal));
    Vec3 value = state.shown * evaluate_bsdf(state.bsdf, light.direction, light.spread).value * source.intensity *
                 (light.strength * horizon_fade(state.bsdf, footing.smooth_normal, light.direction));
    Bool is_lit = max_component(state.shown) > 0.0f && light.strength > 0.0f && max_component(value) > 0.0f;
    if (p.has_shadows == 0u) add_light(p, at, is_lit, value);
    if (p.has_shadows == 0u || !any_lane(is_lit)) continue;

    Vec3 direction = light.direction;
    if (source.kind == kLightRectangle) {
      // A centre below the horizon would be hidden by the surface itself.
      Vec3 to_centre = (Vec3(source.position) - footing.point) / light.distance;
      direction = select(crosses != (dot(to_centre, footing.smooth_normal) > 0.0f), to_centre, direction);
    }
    Ray ray =
        Ray(leave_surface(footing, direction, crosses), direction, select(is_lit, light.distance * kShortOfLamp, 0.0f));
    state.connection = Connection(ray, select(is_lit, value, Vec3(0.0f)), through_all_glass());
    return true;
  }
  return false;
}

KERNEL Ray ray_of(IN(Branch) branch) {
  return Ray(branch.origin, branch.direction, select(is_traced(branch), kEndless, 0.0f));
}

KERNEL bool trace_whitted_begin(IN(TraceWhittedParams) p, Pixel at, OUT(WhittedState) state, OUT(Ray) ray) {
  Vec2 position = sample_position(p.view, at);
  Vec3 direction = bound(p.rays) ? load3(p.rays, at) : field_at(p.view.direction, position);
  Bool exists = dot(direction, direction) > 0.0f;
  Float weight = select(exists, 1.0f, 0.0f);
  state.branch = Branch(direction * p.near + field_at(p.view.origin, position),
                        normalize(select(exists, direction, Vec3(1.0f))), Vec3(weight), 0.0f, kNoId, weight, 0);
  state.waiting_count = 0;
  state.light = -1;
  if (bound(p.clearness)) store(p.clearness, at, 0, 0.0f);
  ray = ray_of(state.branch);
  return true;
}

KERNEL bool trace_whitted_step(IN(TraceWhittedParams) p, Pixel at, INOUT(WhittedState) state, IN(Hit) hit,
                               OUT(Ray) ray) {
  bool is_lighting = state.light >= 0;
  if (is_lighting) {
    Bool goes_on = pass_surface(p.scene, p.tables, false, hit, state.connection);
    ray = state.connection.ray;
    if (any_lane(goes_on)) return true;
    add_light(p, at, every_lane(true), state.connection.light);
  } else {
    is_lighting = meet_surface(p, at, state, hit);
  }
  if (is_lighting && aim_at_light(p, at, state)) {
    ray = state.connection.ray;
    return true;
  }
  if (state.waiting_count == 0) return false;
  state.light = -1;
  state.branch = STACK_ITEM(Branches, state.waiting, --state.waiting_count);
  ray = ray_of(state.branch);
  return true;
}

KERNELS_END
#endif
