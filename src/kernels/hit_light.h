// Light for the surfaces that the hybrid pipeline's rays meet.
#ifndef SVETLO_KERNELS_HIT_LIGHT_H
#define SVETLO_KERNELS_HIT_LIGHT_H

#include "kernels/params/indirect.h"
#include "kernels/path_lights.h"
#include "kernels/shadow_ray.h"

KERNELS_BEGIN

// Of the cone that a diffuse ray reads textures by.
const float kBounceSpread = 0.025f;

const uint kPartVeils = kPartBlended | kPartGlass | kPartHiddenFromRays;

// The environment's levels that diffuse rays read. Blur costs a wide lobe little, and takes the edge off small lamps. A
// cell has far fewer rays than a probe, and one that found a lamp would light up all that is near it.
const int kProbeSkyLevel = 2;
const int kWalkSkyLevel = 5;

// The share of a ray that goes on, if all glass is taken to be flat.
KERNEL Vec3 clear_share(IN(Surface) surface, IN(Bsdf) bsdf) {
  Float opacity = select(has_flag(surface.flags, kPartHiddenFromRays), 0.0f, surface.opacity);
  return (bsdf.straight + bsdf.refraction_albedo) * opacity + (1.0f - opacity);
}

// What a solid has left of a ray that now comes out of it.
KERNEL Vec3 left_after(IN(LitScene) lit, IN(Surface) surface, IN(Hit) hit, Bool lanes) {
  return absorb(lit.scene, select(lanes, medium_before(surface, Uint(kNoId)), kNoId), hit.distance);
}

// Such a ray meets both sides of a solid as it would from the air.
KERNEL Bsdf unbending_bsdf(IN(LitScene) lit, IN(Surface) surface, IN(Vec3) direction) {
  Surface outside = surface;
  outside.is_back = every_lane(false);
  return bsdf_of(outside, -direction, 0.0f, lit.tables, false);
}

KERNEL Uint material_of(IN(LitScene) lit, IN(Hit) hit, Bool lanes) {
  Bool is_hit = lanes && hit.part != kNoId;
  if (!any_lane(is_hit)) return kNoId;
  return select(is_hit, FETCH_MEMBER(lit.scene.parts, select(is_hit, hit.part, 0u), material), kNoId);
}

KERNEL Connection no_connection() {
  return Connection(Ray(Vec3(0.0f), Vec3(1.0f), 0.0f), Vec3(0.0f), through_all_glass());
}

KERNEL Connection select_connection(Bool lanes, IN(Connection) a, IN(Connection) b) {
  return Connection(Ray(select(lanes, a.ray.origin, b.ray.origin), select(lanes, a.ray.direction, b.ray.direction),
                        select(lanes, a.ray.max_distance, b.ray.max_distance)),
                    select(lanes, a.light, b.light), a.passage);
}

// One of the suns, lamps and rectangles. The connection's light is the irradiance on a facing surface, over the odds.
struct PickedLight {
  Connection connection;
  Vec3 direction;
  Float spread;
};

// In proportion to what each gives the point.
LARGE_KERNEL PickedLight pick_light(IN(LitScene) lit, IN(Footing) footing, IN(Vec2) u, Bool lanes) {
  PickedLight picked = PickedLight(no_connection(), footing.smooth_normal, 0.0f);
  Float total = 0.0f;
  Vec2 rest = u;
  for (int i = 0; i < lit.lights.count; ++i) {
    IN(LightData) source = lit.lights.list.items[i];
    Incident light = incident_light(source, footing.point, footing.smooth_normal);
    Float weight = mean(source.intensity) * light.strength * dot(footing.smooth_normal, light.direction);
    weight = select(lanes && weight > 0.0f, weight, 0.0f);
    total += weight;
    Float next = rest.x;
    Bool is_this = !choose_second(next, weight / max(total, kTiny)) && weight > 0.0f;
    rest.x = select(weight > 0.0f, next, rest.x);
    if (!any_lane(is_this)) continue;
    Connection to_this = Connection(unit_ray(shadow_ray(source, light, footing, rest, is_this)),
                                    Vec3(source.intensity) * (light.strength / weight), through_all_glass());
    picked =
        PickedLight(select_connection(is_this, to_this, picked.connection),
                    select(is_this, light.direction, picked.direction), select(is_this, light.spread, picked.spread));
  }
  picked.connection.light *= total;
  if (lit.has_shadows == 0u) picked.connection.ray.max_distance = 0.0f;
  return picked;
}

// What a white surface reflects of a point on an emissive one. It is weighted against a cosine ray's finding it.
LARGE_KERNEL Connection connect_to_glow(IN(LitScene) lit, IN(Footing) footing, IN(Vec2) u, Uint noise, Bool lanes) {
  Receiver receiver = Receiver(footing.point, footing.smooth_normal);
  Vec2 rest = u;
  EmitterChoice leaf = choose_emitter(lit.glow, receiver, rest.x, noise, lanes);
  Vec3 clearance;
  LightSample s = with_odds(
      sample_emitter(lit.scene, fetch_emitter(lit.glow, leaf.emitter), receiver.point, rest, lanes, clearance),
      leaf.odds);
  Float facing = dot(receiver.normal, s.direction) * (1.0f / kPiF);
  Bool counts = lanes && facing > 0.0f && max_component(s.light) > 0.0f;
  Ray ray = ray_between(leave_surface(footing, s.direction, every_lane(false)), receiver.point, s, clearance, counts);
  return Connection(ray, select(counts, s.light * (facing * power_heuristic(s.density, facing)), Vec3(0.0f)),
                    through_all_glass());
}

KERNEL Bool is_sampled(IN(LitScene) lit, Uint part, Bool lanes) {
  if (lit.glow.has_tree == 0u || !any_lane(lanes)) return every_lane(false);
  return lanes && fetch(lit.glow.part_emitters, select(lanes, part, 0u)).x != kNoId;
}

// The other half of connect_to_glow, for lanes whose hit `is_sampled`.
KERNEL Vec3 glow_met(IN(LitScene) lit, IN(Receiver) from, IN(Vec3) direction, IN(Hit) hit, IN(Surface) surface,
                     Bool lanes) {
  Scattered ray = Scattered(from, direction, dot(from.normal, direction) * (1.0f / kPiF), every_lane(false));
  return select(lanes, surface.emission * emission_weight(lit.glow, ray, 1.0f, hit, surface.footing.point, lanes),
                Vec3(0.0f));
}

KERNELS_END
#endif
