// The path tracer: one step takes a path from a hit to its next ray, and to a shadow ray for one light.
#ifndef SVETLO_KERNELS_TRACE_PATHS_H
#define SVETLO_KERNELS_TRACE_PATHS_H

#include "kernels/beacons.h"
#include "kernels/lens.h"
#include "kernels/path_ground.h"
#include "kernels/path_lights.h"
#include "kernels/sample_bsdf.h"

KERNELS_BEGIN

// Returns the lanes that start a path.
KERNEL Bool trace_paths_begin(IN(TracePathsParams) p, Pixel at, int sample_index, OUT(Path) path, OUT(Ray) ray) {
  Bool lanes = is_inside(at, 0, 0);
  if (bound(p.wanted)) lanes = lanes && load_bits(p.wanted, at, 0) != 0u;
  add(p.film, at, kFilmAlbedo + 3, select(lanes, 1.0f, 0.0f));

  Sequence sequence = start_sequence(pixel_x(at), pixel_y(at), sample_index, p.sample_bits, p.seed);
  Vec2 position = sample_position(p.view, at) + (random_pair(sequence, kPairPixel) - 0.5f) * p.jitter;
  Vec3 origin = field_at(p.view.origin, position);
  Vec3 direction = field_at(p.view.direction, position);
  if (p.lens.kind >= kLensDistorted) {
    direction = lens_direction(p.lens, position);
    lanes = lanes && dot(direction, direction) > 0.0f;
    direction = select(lanes, direction, Vec3(p.lens.forward));
  }
  if (p.aperture.focus > 0.0f) {
    Vec2 disk = sample_disk(random_pair(sequence, kPairLens));
    Vec3 offset = Vec3(p.aperture.right) * disk.x + Vec3(p.aperture.down) * disk.y;
    origin += offset;
    direction = direction - offset * (1.0f / p.aperture.focus);
  }
  ray = Ray(origin + direction * p.aperture.near, normalize(direction), select(lanes, kEndless, 0.0f));
  path = Path(Uint(pixel_x(at) | (pixel_y(at) << 16)), sequence,
              (sample_index & p.run_samples) != 0 ? kPathInOddRun : 0u, Vec3(1.0f), Vec3(0.0f), origin, 0u, kCertain,
              p.view.size_at_eye * p.footprint_scale, p.view.size_growth * p.footprint_scale, kNoId);
  return lanes;
}

// From blue to red, and three overlapping bands that each average 1 over it.
KERNEL Float wavelength_at(Float u) { return mix(0.43f, 0.65f, u); }
KERNEL Vec3 band_weights(Float u) {
  Float red = saturate(u * 3.0f - 1.5f);
  Float blue = saturate(1.5f - u * 3.0f);
  return Vec3(red, 1.0f - red - blue, blue) * 3.0f;
}

// Rare bright samples of bounced light would stay as specks long after all else is smooth.
KERNEL Vec3 limited(IN(TracePathsParams) p, IN(Vec3) light, Bool is_indirect) {
  return light * select(is_indirect, min(p.max_indirect / max(max_component(light), kTiny), 1.0f), 1.0f);
}

// Sunlight through a window would reach a path only as rare specks, which the limit would then cut. So shadow rays to
// small lights go straight through clear glass, and a path that follows one through must not count those lights again.
// Those from the glass itself do not, since it would mirror the light from angles that refraction never gives.
KERNEL Bool sees_through(IN(TracePathsParams) p, IN(Path) path, IN(Surface) surface, Bool crosses) {
  return crosses && has_flag(path.flags, kPathLit) && is_clear_glass(surface, p.clear_roughness);
}

// Samples one light, for the lanes that scatter.
KERNEL Connection connect_to_light(IN(TracePathsParams) p, INOUT(Path) path, IN(Surface) surface, IN(Bsdf) bsdf,
                                   IN(Receiver) receiver, Bool lanes) {
  ChosenLight chosen = choose_light(p, receiver, step_pair(path, kPairLight),
                                    hash(path.sequence.reversed_index ^ path.sequence.seed) + path.flags, lanes);
  IN(LightSample) s = chosen.ray;
  Scatter scatter = evaluate_bsdf(bsdf, s.direction, 0.0f);
  Float weight = power_heuristic(s.density, scatter.density);
  if (any_lane(chosen.is_disk))
    weight *= select(chosen.is_disk, horizon_fade(bsdf, surface.footing.smooth_normal, s.direction), 1.0f);
  Bool on_ground = has_flag(path.flags, kPathOnGround);
  if (any_lane(on_ground)) {
    // Its own ray looks only for the sky, and emissive surfaces do not count.
    weight = select(
        on_ground,
        select(chosen.is_sky, weight * ground_fade(p, receiver.point), select(chosen.is_surface, 0.0f, 1.0f)), weight);
  }
  Bool crosses = crosses_surface(bsdf, s.direction);
  Uint medium = select(lanes, medium_after(surface, path.medium, crosses), kNoId);
  Vec3 light = path.throughput * scatter.value * s.light * (weight * thinning(p.scene, medium));
  Bool counts = lanes && max_component(light) > 0.0f && !(chosen.is_small && sees_through(p, path, surface, crosses));
  // Light that is faint beside what the path has already gets a shadow ray only by chance.
  Float worth = min(max_component(light) / max(max_component(path.radiance) * 0.5f, kTiny), 1.0f);
  counts = counts && to_fraction(hash(path.sequence.reversed_index + path.sequence.seed + path.flags)) < worth;
  light = light / worth;
  light = select(counts, limited(p, light, has_flag(path.flags, kPathDiffuse)), Vec3(0.0f));
  if (any_lane(on_ground)) {
    path.radiance += select(on_ground, light, Vec3(0.0f));
    light = select(on_ground, -light, light);
  }

  Ray ray =
      ray_between(leave_surface(surface.footing, s.direction, crosses), receiver.point, s, chosen.clearance, counts);
  return Connection(
      ray, light,
      Passage(medium, select(chosen.is_small && !is_clear_glass(surface, p.clear_roughness), p.clear_roughness, 0.0f)));
}

// A path whose throughput is below this goes on only by chance, in proportion.
const float kRouletteThroughput = 0.35f;
// From here on chance may end any path, or one in a white room would never end.
const uint kRouletteAlways = 64u;

// Chooses the next ray of these lanes, and returns those that have one.
KERNEL Bool scatter_path(IN(TracePathsParams) p, INOUT(Path) path, IN(Surface) surface, IN(Bsdf) bsdf,
                         IN(Receiver) receiver, Uint packed_normal, Bool lanes, Bool only_passes, INOUT(Ray) ray,
                         OUT(Bool) passes) {
  Vec2 chances = step_pair(path, kPairFresnelAndRoulette);
  Vec2 u = step_pair(path, kPairBsdf);
  Float correction;
  Bounce bounce = sample_with_beacons(p.beacons, bsdf, receiver.point, Vec3(u.x, u.y, chances.x), correction);
  passes = lanes && bounce.is_straight;
  Bool turns = lanes && !bounce.is_straight && !only_passes;
  Bool crosses = crosses_surface(bsdf, bounce.direction);
  Vec3 throughput = path.throughput * bounce.weight;

  Uint bounces = path.flags & kPathBounceBits;
  // The correction does not count here, or roulette would end just the rays that were aimed.
  Float survival =
      min(max_component(throughput) * (1.0f / kRouletteThroughput), select(bounces < kRouletteAlways, 1.0f, 0.97f));
  survival = select(bounces == 0u && survival > 0.0f, 1.0f, survival);
  Vec3 origin = leave_surface(surface.footing, bounce.direction, crosses);
  if (any_lane(turns && Int(bounces) == p.max_bounces))
    turns = turns && (Int(bounces) < p.max_bounces || may_find_light(p, origin, bounce.direction));
  Bool goes_on = (turns || passes) && chances.y < survival;
  path.throughput = select(goes_on, throughput * (correction / survival), path.throughput);
  turns = turns && goes_on;

  ray.origin = select(turns, origin, ray.origin);
  ray.direction = select(turns, bounce.direction, ray.direction);
  path.vertex = select(turns, receiver.point, path.vertex);
  path.normal = select(turns, packed_normal, path.normal);
  path.density = select(turns, bounce.density, path.density);
  path.medium = select(turns, medium_after(surface, path.medium, crosses), path.medium);
  Bool is_seen_through = sees_through(p, path, surface, crosses);
  Uint lighting =
      flag_if(is_seen_through || (bounce.density < kCertain && !is_clear_glass(surface, p.clear_roughness)), kPathLit) |
      flag_if(is_seen_through, kPathSeenThrough);
  path.flags = select(turns, (path.flags & ~(kPathLit | kPathSeenThrough)) | lighting, path.flags);
  // A lobe's width goes as 1 over the root of its density.
  Float lobe_width = rough_inversesqrt(max(bounce.density, 1.0f));
  path.cone_spread += select(turns, lobe_width * (0.25f * p.footprint_scale), 0.0f);
  path.flags = (path.flags + flag_if(turns && bounces < kPathBounceBits, 1u)) |
               flag_if(turns && has_flag(path.flags, kPathDiffuse), kPathIndirect) |
               flag_if(turns && lobe_width > 0.25f, kPathDiffuse);
  return goes_on;
}

// The light that the ray has found: along its way, and at its end. `is_stopped`: a surface ended it.
KERNEL void gather_light(IN(TracePathsParams) p, Pixel at, INOUT(Path) path, IN(Ray) ray, IN(Hit) hit,
                         IN(Surface) surface, Bool travels, Bool escapes, Bool is_stopped) {
  Bool has_scattered = has_flag(path.flags, kPathBounceBits);
  Bool on_ground = has_flag(path.flags, kPathOnGround);
  Bool glows = is_stopped && !on_ground && max_component(surface.emission) > 0.0f;
  // The ground counts the sky as blocked at the first surface, and takes that back if the ray gets out after all.
  Bool is_shaded = has_flag(path.flags, kPathShaded);
  Bool sees_sky =
      (on_ground && ((is_stopped && !is_shaded) || (escapes && is_shaded))) ||
      (!on_ground && escapes && (has_flag(path.flags, kPathCovered) || every_lane(p.shows_environment != 0u)));
  Vec3 beyond = Vec3(0.0f);
  Vec3 light = Vec3(0.0f);
  if (any_lane(glows || sees_sky) || p.lights.hittable_count > 0u) {
    Scattered scattered = Scattered(Receiver(path.vertex, unpack_direction(path.normal)), ray.direction, path.density,
                                    has_flag(path.flags, kPathSeenThrough));
    KindOdds odds = weigh_kinds(p.lights, scattered.receiver);
    Bool meets_lights = travels && has_scattered && !on_ground;
    light = lights_met(p, scattered, odds, ray.origin, hit.distance, path.medium, meets_lights);
    if (any_lane(sees_sky)) {
      Vec3 sky = sky_met(p, scattered, odds) + suns_met(p, scattered, odds, meets_lights);
      if (any_lane(on_ground))
        sky *= select(on_ground, ground_fade(p, path.vertex) * select(is_shaded, -1.0f, 1.0f), 1.0f);
      beyond = select(sees_sky, sky, beyond);
    }
    Float weight = emission_weight(p.lights, scattered, odds.tree, hit, surface.footing.point, glows && has_scattered);
    beyond = select(glows, surface.emission * weight, beyond);
  }
  Float thinned = thinning(p.scene, select(travels, path.medium, kNoId));
  Vec3 arriving = path.throughput * light * thinned;
  path.throughput *= absorb(p.scene, select(travels && !escapes, path.medium, kNoId), hit.distance);
  arriving += path.throughput * beyond * select(glows, thinned, 1.0f);

  Bool in_plain_view = travels && !has_flag(path.flags, kPathCovered) && (glows || sees_sky);
  add_to_film(p, at, path, in_plain_view, kFilmGlow, Vec4(arriving, 0.0f));
  path.radiance +=
      select(travels && !in_plain_view, limited(p, arriving, has_flag(path.flags, kPathIndirect)), Vec3(0.0f));
  path.flags = path.flags | flag_if(sees_sky, kPathCovered) | flag_if(sees_sky && on_ground, kPathShaded);
}

// The material that the step will read, or kNoId. A path's last ray has no use for one that neither shines nor lets it
// pass. A device may sort paths by this.
KERNEL Uint trace_paths_group(IN(TracePathsParams) p, IN(Path) path, IN(Hit) hit, Bool lanes) {
  Bool is_hit = lanes && !has_flag(path.flags, kPathEnded) && hit.part != kNoId;
  if (!any_lane(is_hit)) return kNoId;
  Uint part = select(is_hit, hit.part, 0u);
  Bool is_spent = is_hit && Int(path.flags & kPathBounceBits) > p.max_bounces && !has_flag(path.flags, kPathOnGround);
  if (any_lane(is_spent)) {
    is_spent = is_spent && !has_flag(FETCH_MEMBER(p.scene.parts, part, flags),
                                     kPartGlows | kPartBlended | kPartGlass | kPartHiddenFromRays);
  }
  return select(is_hit && !is_spent, FETCH_MEMBER(p.scene.parts, part, material), kNoId);
}

// `arrived` is what came through the last step's connection. Returns the lanes that need another step.
KERNEL Bool trace_paths_step(IN(TracePathsParams) p, Pixel at, INOUT(Path) path, INOUT(Ray) ray, IN(Hit) hit,
                             IN(Vec3) arrived, Uint group, Bool lanes, OUT(Connection) connection) {
  path.radiance += arrived;
  Vec3 radiance_before = path.radiance;
  connection = Connection(Ray(Vec3(0.0f), Vec3(1.0f), 0.0f), Vec3(0.0f), Passage(kNoId, 0.0f));
  Bool travels = lanes && !has_flag(path.flags, kPathEnded);
  Bool is_hit = travels && hit.part != kNoId;
  Bool from_camera = !has_flag(path.flags, kPathCovered);

  Surface surface;
  Float u_wavelength = 0.5f;
  if (p.has_dispersion != 0u) u_wavelength = random_pair(path.sequence, kPairWavelength).x;
  path.cone_width += select(is_hit, path.cone_spread * hit.distance, 0.0f);
  Bool is_read = lanes && group != kNoId;
  if (any_lane(is_read)) {
    read_surface(p.scene, 0.0f, hit, Gaze(ray.direction, path.cone_width, wavelength_at(u_wavelength)), is_read,
                 surface);
    path.medium = medium_before(surface, path.medium);
  } else {
    clear_surface(surface, -ray.direction);
  }
  Bool passes = is_read && is_unseen(surface, from_camera);
  if (any_lane(surface.opacity < 1.0f))
    passes = passes || (is_hit && step_pair(path, kPairOpacity).x >= surface.opacity);
  Bool is_stopped = is_hit && !passes;

  Bool lands = every_lane(false);
  if (p.ground.radius > 0.0f && any_lane(travels && !is_hit && from_camera))
    lands = land_on_ground(p, ray, travels && !is_hit && from_camera, path, surface);
  Bool on_ground = has_flag(path.flags, kPathOnGround);
  Bool is_pane = is_stopped && has_own_lobe(surface, kLobePane);
  gather_light(p, at, path, ray, hit, surface, travels && !lands, travels && !is_hit && !lands, is_stopped);
  if (bound(p.survey.points)) {
    note_in_survey(p.survey, at, path.pixel, Int(path.flags >> kPathStepShift) - 1, ray, hit,
                   luminance(path.radiance - radiance_before), luminance(arrived), lanes && !on_ground);
  }

  Bool is_last = Int(path.flags & kPathBounceBits) > p.max_bounces || on_ground;
  Bool scatters = (is_stopped && !surface.is_unlit && !is_last) || lands;
  Bool goes_on = passes;
  Float per_distance = p.lens.kind >= kLensFisheye ? Float(1.0f) : dot(ray.direction, p.lens.forward);
  Float first_depth =
      select(from_camera && (is_stopped || lands), surface.footing.depth * per_distance + p.aperture.near, 0.0f);
  path.flags = path.flags | flag_if(is_stopped || lands, kPathCovered) | flag_if(lands, kPathOnGround);
  if (any_lane(scatters || is_pane)) {
    Bool disperses = scatters && has_own_lobe(surface, kLobeDispersion) && !has_flag(path.flags, kPathDispersed);
    Bsdf bsdf = bsdf_of(surface, -ray.direction, select(has_flag(path.flags, kPathDiffuse), p.min_roughness, 0.0f),
                        p.tables, true);
    add_guides(p, at, path, (is_stopped || lands) && (!scatters || !shows_beyond(bsdf)),
               select(lands, Vec3(0.0f), path.throughput * total_albedo(bsdf)), bsdf.normal, first_depth);
    if (any_lane(disperses)) {
      path.throughput = select(disperses, path.throughput * band_weights(u_wavelength), path.throughput);
      path.flags = path.flags | flag_if(disperses, kPathDispersed);
    }
    Uint normal = select(bsdf.lets_through || has_own_lobe(surface, kLobeCoat), 0u, pack_direction(bsdf.normal));
    Receiver receiver = Receiver(surface.footing.point, unpack_direction(normal));
    if (any_lane(scatters)) connection = connect_to_light(p, path, surface, bsdf, receiver, scatters);
    Bool goes_straight;
    goes_on = goes_on || scatter_path(p, path, surface, bsdf, receiver, normal, scatters || is_pane, !scatters, ray,
                                      goes_straight);
    passes = passes || goes_straight;
  } else {
    add_guides(p, at, path, is_stopped, Vec3(0.0f), surface.finish.normal, first_depth);
  }
  ray.origin = select(passes, just_beyond(surface.footing), ray.origin);
  ray.max_distance = select(goes_on, kEndless, 0.0f);
  path.flags = (path.flags + (1u << kPathStepShift)) | flag_if(!goes_on, kPathEnded);

  Bool is_kept = goes_on || connection.ray.max_distance > 0.0f;
  finish_paths(p, at, path, lanes && !is_kept);
  return is_kept;
}

KERNEL bool trace_paths_connect(IN(TracePathsParams) p, INOUT(Connection) connection, Float transmittance) {
  return dim_connection(p.scene, p.has_glass != 0u, connection, transmittance);
}

KERNEL bool trace_paths_pass(IN(TracePathsParams) p, INOUT(Connection) connection, IN(Hit) hit) {
  return any_lane(pass_surface(p.scene, p.tables, true, hit, connection));
}

KERNELS_END
#endif
