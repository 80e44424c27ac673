// Feeds the surface cache. A walk starts on a surface that the camera sees and bounces on diffusely, as the probes'
// rays do: so each cell is lit about as often as it is looked up. Its last ray ends in the cache, which adds every
// further bounce.
#ifndef SVETLO_KERNELS_WALK_SCENE_H
#define SVETLO_KERNELS_WALK_SCENE_H

#include "kernels/hit_light.h"
#include "kernels/path_state.h"
#include "kernels/surface_cache.h"
#include "kernels/traced_gloss.h"

KERNELS_BEGIN

const uint kWalkSurfaceBits = 0xFu;  // how many it has noted
const uint kWalkBegun = 0x10u;       // it is no longer a camera ray
const uint kWalkSoughtGlow = 0x20u;
const int kWalkStepShift = 8;
const uint kMaxWalkSteps = 48u;
const float kWalkLightSpread = 0.6f;

struct Walk {
  Uint pixel;
  Sequence sequence;
  Uint flags;
  Vec3 vertex;
  Uint normal;
  Vec3 tint;
};

KERNEL Bool walk_scene_begin(IN(WalkSceneParams) p, Pixel at, int sample_index, OUT(Walk) walk, OUT(Ray) ray) {
  for (int i = 0; i <= p.max_bounces * kTrailWords; ++i) store_bits(p.trail, at, i, 0u);
  Uint number = Uint(pixel_y(at) * p.row_length + pixel_x(at)) + (p.first_walk + uint(sample_index));
  Sequence sequence = Sequence(reverse_bits(number), p.seed);
  Vec2 position = (random_pair(sequence, kPairPixel) - 0.5f) * p.picture;
  ray = Ray(point_at(p.view, position, p.near), normalize(field_at(p.view.direction, position)), kEndless);
  walk = Walk(Uint(pixel_x(at) | (pixel_y(at) << 16)), sequence, 0u, ray.origin, 0u, Vec3(1.0f));
  return is_inside(at, 0, 0);
}

KERNEL void note(IN(WalkSceneParams) p, Pixel at, IN(Walk) walk, Bool lanes, Int surface, Int word, Uint value) {
  if (!any_lane(lanes)) return;
  store_bits_at(lanes, p.trail, at, surface * kTrailWords + word, Int(walk.pixel & 0xFFFFu), Int(walk.pixel >> 16),
                value);
}

KERNEL Vec2 walk_pair(IN(Walk) walk, uint pair) {
  return random_pair(walk.sequence, ((walk.flags >> kWalkStepShift) << 2) + pair);
}

KERNEL Uint walk_scene_group(IN(WalkSceneParams) p, UNUSED(Walk) walk, IN(Hit) hit, Bool lanes) {
  return material_of(p.lit, hit, lanes);
}

// One shadow ray, to a light or to an emissive surface. Its light is per unit of `albedo`.
KERNEL Connection light_for_walk(IN(WalkSceneParams) p, INOUT(Walk) walk, IN(Footing) footing, IN(Bsdf) bsdf,
                                 IN(Vec3) albedo, Bool lanes) {
  Vec2 u = walk_pair(walk, kPairLight);
  float light_odds = p.lit.glow.has_tree == 0u ? 1.0f : p.lit.lights.count == 0 ? 0.0f : 0.5f;
  Bool seeks_glow = choose_second(u.x, light_odds) && lanes;
  Connection connection = no_connection();
  if (p.lit.lights.count > 0) {
    PickedLight picked = pick_light(p.lit, footing, u, lanes && !seeks_glow);
    connection = picked.connection;
    // A wall's gloss sends a grazing sun on towards the floor, so here the lobes count, though blurred.
    Vec3 value = evaluate_bsdf(bsdf, picked.direction, kWalkLightSpread).value *
                 horizon_fade(bsdf, footing.smooth_normal, picked.direction) / max(albedo, 1e-6f);
    Vec3 matte = Vec3(dot(footing.smooth_normal, picked.direction) * (1.0f / kPiF));
    connection.light *= select(bsdf.lets_through, matte, value) * (1.0f / light_odds);
  }
  if (any_lane(seeks_glow)) {
    Connection to_glow =
        connect_to_glow(p.lit, footing, u, hash(walk.sequence.reversed_index + walk.flags), seeks_glow);
    to_glow.light *= 1.0f / (1.0f - light_odds);
    connection = select_connection(seeks_glow, to_glow, connection);
  }
  walk.flags = (walk.flags & ~kWalkSoughtGlow) | flag_if(seeks_glow, kWalkSoughtGlow);
  return connection;
}

KERNEL Bool walk_scene_step(IN(WalkSceneParams) p, Pixel at, INOUT(Walk) walk, INOUT(Ray) ray, IN(Hit) hit,
                            IN(Vec3) arrived, Uint group, Bool lanes, OUT(Connection) connection) {
  Int noted = Int(walk.flags & kWalkSurfaceBits);
  note(p, at, walk, lanes && max_component(arrived) > 0.0f, noted - 1,
       select(has_flag(walk.flags, kWalkSoughtGlow), Int(kTrailGlow), kTrailDirect), pack_radiance(arrived));
  connection = no_connection();
  Bool is_hit = lanes && group != kNoId;
  Bool escapes = lanes && !is_hit && noted > 0;
  Vec3 found = Vec3(0.0f);
  if (any_lane(escapes))
    found = select(escapes, environment_level(p.lit.environment, kWalkSkyLevel, ray.direction), found);
  note(p, at, walk, escapes, noted - 1, kTrailFound, pack_radiance(found));
  note(p, at, walk, escapes, noted - 1, kTrailTint, pack_radiance(walk.tint));
  if (!any_lane(is_hit)) return is_hit;

  Surface surface;
  Float travelled = length(ray.origin + ray.direction * hit.distance - walk.vertex);
  read_surface(p.lit.scene, 0.0f, hit, Gaze(ray.direction, travelled * kBounceSpread, kYellow), is_hit, surface);
  Bsdf bsdf = unbending_bsdf(p.lit, surface, ray.direction);
  Bool is_begun = has_flag(walk.flags, kWalkBegun);
  Bool from_camera = !is_begun;
  Vec2 chances = walk_pair(walk, kPairOpacity);
  Vec3 clear =
      select(from_camera && has_flag(surface.flags, kPartHiddenFromRays), Vec3(0.0f), clear_share(surface, bsdf));
  Float pass_odds = mean(clear);
  Bool passes = is_hit && (chances.x < pass_odds || is_unseen(surface, from_camera));
  Bool stops = is_hit && !passes;
  walk.tint =
      select(passes && is_begun, walk.tint * clear * left_after(p.lit, surface, hit, passes) / pass_odds, walk.tint);
  Float stopped_share = surface.opacity / max(1.0f - pass_odds, 1e-3f);
  surface.emission *= stopped_share;

  IN(Footing) footing = surface.footing;
  Bool is_known = is_sampled(p.lit, hit.part, stops && max_component(surface.emission) > 0.0f);
  if (any_lane(is_known && noted > 0)) {
    found = glow_met(p.lit, Receiver(walk.vertex, unpack_direction(walk.normal)), ray.direction, hit, surface,
                     is_known && noted > 0);
  }
  Arrival arrival = Arrival(footing.point, footing.face_normal, ray.direction, travelled);
  Bool is_last = stops && noted == p.max_bounces;
  if (any_lane(is_last)) {
    Vec4 cached = cached_radiance(p.cache, at, arrival, is_last);
    found += Vec3(cached);
    note(p, at, walk, cached.w > 0.0f, noted, 0, 1u);
  }
  note(p, at, walk, stops && noted > 0, noted - 1, kTrailFound, pack_radiance(found));
  note(p, at, walk, stops && noted > 0, noted - 1, kTrailTint, pack_radiance(walk.tint));

  // Every lobe scatters as if diffuse. Light from behind a leaf is sought by chance.
  Bool bounces = stops && !is_last && !surface.is_unlit;
  Vec3 albedo = total_albedo(bsdf) - bsdf.straight - bsdf.refraction_albedo;
  Footing side = footing;
  if (has_lobe(bsdf.lobes, kLobeDiffuseTransmission)) {
    Float back_odds = mean(bsdf.back_diffuse) / max(mean(albedo), kTiny);
    Bool crosses = !choose_second(chances.y, back_odds);
    albedo = select(crosses, bsdf.back_diffuse / back_odds, (albedo - bsdf.back_diffuse) / (1.0f - back_odds));
    turn_over(side, crosses);
  }
  Bool notes = stops && !is_last && is_begun;
  if (any_lane(notes)) {
    for (int level = 0; level < kCacheLevels; ++level)
      note(p, at, walk, notes, noted, kTrailKeys + level, cell_key(p.cache, arrival, level));
    note(p, at, walk, notes && bounces, noted, kTrailAlbedo, pack_radiance(albedo * stopped_share));
    note(p, at, walk, notes && !is_known && max_component(surface.emission) > 0.0f, noted, kTrailEmission,
         pack_radiance(surface.emission));
    connection = light_for_walk(p, walk, side, bsdf, albedo, notes && bounces);
  }

  Vec2 u = walk_pair(walk, kPairBsdf);
  Vec3 direction = above_face(side, around(side.smooth_normal, sample_cosine(u)));
  // What shows in a mirror needs cells too, so some walks go there first.
  if (p.gloss_falloff > 0.0f && any_lane(bounces && from_camera)) {
    TracedGloss traced = traced_gloss(bsdf, p.gloss_falloff);
    Bool mirrors = bounces && from_camera && chances.y < 0.7f * sqrt(mean(traced.reflected) / max(mean(albedo), kTiny));
    if (any_lane(mirrors))
      direction = select(mirrors, glossy_direction(bsdf, traced, side.face_normal, u, every_lane(false)), direction);
  }
  ray = Ray(select(passes, just_beyond(footing), leave_surface(side, direction, every_lane(false))),
            select(passes, ray.direction, direction), kEndless);
  walk.vertex = select(stops, side.point, walk.vertex);
  walk.normal = select(stops, pack_direction(side.smooth_normal), walk.normal);
  walk.tint = select(stops, Vec3(1.0f), walk.tint);
  walk.flags = (walk.flags + (1u << kWalkStepShift) + flag_if(notes, 1u)) | flag_if(bounces, kWalkBegun);
  return (passes || bounces) && (walk.flags >> kWalkStepShift) < kMaxWalkSteps;
}

KERNEL bool walk_scene_connect(IN(WalkSceneParams) p, INOUT(Connection) connection, Float transmittance) {
  return dim_connection(p.lit.scene, p.lit.has_glass != 0u, connection, transmittance);
}

KERNEL bool walk_scene_pass(IN(WalkSceneParams) p, INOUT(Connection) connection, IN(Hit) hit) {
  return any_lane(pass_surface(p.lit.scene, p.lit.tables, false, hit, connection));
}

KERNELS_END
#endif
