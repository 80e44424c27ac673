// The surface and the material where a ray ended.
#ifndef SVETLO_KERNELS_HIT_SURFACE_H
#define SVETLO_KERNELS_HIT_SURFACE_H

#include "kernels/bsdf.h"
#include "kernels/gbuffer.h"
#include "kernels/ray.h"
#include "kernels/surface_lobes.h"

KERNELS_BEGIN

struct Surface {
  Footing footing;  // on the side that the ray came from
  Uint flags;       // the part's
  Uint material;
  Bool is_back;
  Float opacity;
  Vec3 emission;  // towards the ray
  Finish finish;
  Bool is_unlit;
  Bool has_lobes;
  PackedLobes lobes;  // if any lane has them
};

// Black, and in no need of a lobe.
KERNEL void clear_surface(OUT(Surface) surface, IN(Vec3) normal) {
  surface.footing = Footing(Vec3(0.0f), normal, normal, 0.0f, 0.0f, 0.0f);
  surface.flags = 0u;
  surface.material = 0u;
  surface.opacity = 1.0f;
  surface.emission = Vec3(0.0f);
  surface.finish = Finish(Vec3(0.0f), normal, normal, 1.0f, 0.0f, 1.0f, 0.0f);
  surface.is_back = every_lane(false);
  surface.is_unlit = every_lane(false);
  surface.has_lobes = every_lane(false);
}

// How a ray looks at textures and at glass.
struct Gaze {
  Vec3 direction;  // zero: at the front
  Float width;
  Float wavelength;
};

// Replaces the tessellation's point and normals. The weights of such a hit are a place on the shape.
KERNEL void meet_exact_shape(IN(Placed) placed, IN(Vec2) place, INOUT(Vec3) local, INOUT(Vec3) front) {
  Bool is_sphere = has_flag(placed.flags, kPartSphere);
  local = select(has_flag(placed.flags, kPartPlane), Vec3(place.x, place.y, 0.0f), local);
  local = select(is_sphere, normalize(unfold_octahedral(place)), local);
  front = select(is_sphere, safe_normalize(apply(normal_basis(placed, 1.0f), local)), front);
}

KERNEL void read_materials(IN(SceneData) scene, IN(TextureFilter) filtering, IN(Facet) facet, IN(Spot) spot,
                           Float wavelength, Bool lanes, INOUT(Surface) surface, INOUT(Vec3) bump) {
  for (Bool remaining = lanes; any_lane(remaining);) {
    Batch batch = take_batch(facet, remaining);
    IN(MaterialData) material = scene.materials.items[batch.material];
    MaterialSample s = sample_material(scene, filtering, batch, facet, spot);
    if (material.lobes.present != 0u) {
      PackedLobes lobes = sample_lobes(scene, filtering, batch, facet, spot, wavelength, s);
      bool is_first = !any_lane(surface.has_lobes);
      for (int i = 0; i < kLobeWords; ++i)
        surface.lobes.words[i] = select(batch.lanes, lobes.words[i], is_first ? Uint(0u) : surface.lobes.words[i]);
      surface.has_lobes = surface.has_lobes || batch.lanes;
    }
    if (material.shading_model == kShadingUnlit) {
      surface.is_unlit = surface.is_unlit || batch.lanes;
      s.emission = s.base_color;
    }
    // The tracer has tested cut-outs, but not those of emitters that were sampled.
    if (any_lane(batch.lanes && (has_flag(surface.flags, kPartBlended) ||
                                 (has_flag(surface.flags, kPartMasked) && max_component(s.emission) > 0.0f)))) {
      Float alpha = sample_alpha(scene, material, facet, spot);
      alpha = select(has_flag(surface.flags, kPartMasked), select(alpha >= material.alpha_cutoff, 1.0f, 0.0f), alpha);
      surface.opacity = select(batch.lanes, alpha, surface.opacity);
    }
    bump = select(batch.lanes, s.bump, bump);
    surface.emission = select(batch.lanes, s.emission, surface.emission);
    surface.finish.base_color = select(batch.lanes, min(s.base_color, 1.0f), surface.finish.base_color);
    surface.finish.roughness = select(batch.lanes, min(s.roughness, 1.0f), surface.finish.roughness);
    surface.finish.metallic = select(batch.lanes, min(s.metallic, 1.0f), surface.finish.metallic);
    surface.finish.occlusion = select(batch.lanes, s.occlusion, surface.finish.occlusion);
    surface.finish.specular = select(batch.lanes, s.specular, surface.finish.specular);
  }
}

// At least one of `lanes` must hold. The others get a black surface.
LARGE_KERNEL void read_surface(IN(SceneData) scene, float level_dither, IN(Hit) hit, IN(Gaze) gaze, Bool lanes,
                               OUT(Surface) surface) {
  Placed placed = place_triangle(scene, select(lanes, hit.part, first_lane(hit.part, lanes)),
                                 select(lanes, hit.triangle, first_lane(hit.triangle, lanes)));
  Vec2 weights = select(lanes, hit.weights, Vec2(0.0f));
  Vec3 a = Vec3(placed.corners.a.first);
  Vec3 to_b = Vec3(placed.corners.b.first) - a;
  Vec3 to_c = Vec3(placed.corners.c.first) - a;
  Vec3 local = a + to_b * weights.x + to_c * weights.y;
  Vec3 front = front_normal(placed);
  Bool is_exact = has_flag(placed.flags, scene.exact_shapes);
  if (any_lane(is_exact)) meet_exact_shape(placed, weights, local, front);
  // A sliver that the tracer met may have no normal here.
  front = select(dot(front, front) > 0.5f, front, -gaze.direction);

  Bool is_back = dot(front, gaze.direction) > 0.0f;
  Float side = select(is_back, -1.0f, 1.0f);
  Vec3 face = front * side;
  OwnFacet own;
  FacetSlots slots = slots_of(own);
  put_attributes(scene, placed, side, face, slots);
  if (any_lane(is_exact)) {
    Facet tessellated = facet_of(own, slots);
    Vec3 normal_a = select(is_exact, face, ramp3_at(tessellated, kFacetNormal, Vec2(0.0f)));
    Vec3 normal_b = select(is_exact, face, ramp3_at(tessellated, kFacetNormal, vec2(1.0f, 0.0f)));
    Vec3 normal_c = select(is_exact, face, ramp3_at(tessellated, kFacetNormal, vec2(0.0f, 1.0f)));
    put_ramp3(slots, kFacetNormal, normal_a, normal_b, normal_c);
    put3(slots, kFacetBulge, select(is_exact, Vec3(0.0f), get3(tessellated, kFacetBulge)));
    // The tracer's error on a plane grows with the ray's origin, not with the plane.
    Float rounding = (2.0f * max_component(abs(local)) * placed.scale + placed.origin_size) * kRelativeRounding;
    put(slots, kFacetRounding, select(is_exact, rounding, get(tessellated, kFacetRounding)));
  }
  Facet facet = facet_of(own, slots);

  // Ray cones (Akenine-Möller et al., "Texture Level of Detail Strategies for Real-Time Ray Tracing"), without the
  // stretch at a slant, which only blurs.
  Float width = gaze.width / placed.scale;
  Spot spot = Spot(weights, weights, Vec2(width * rough_inversesqrt(dot(to_b, to_b) + kTiny), 0.0f),
                   Vec2(0.0f, width * rough_inversesqrt(dot(to_c, to_c) + kTiny)));
  Vec3 smooth_normal = ramp3_at(facet, kFacetNormal, weights);
  smooth_normal = select(dot(smooth_normal, smooth_normal) > kTiny, safe_normalize(smooth_normal), face);
  Float rounding = get(facet, kFacetRounding);
  Vec3 point = apply(placed.axes, local) * placed.scale + FETCH_MEMBER(scene.placements, placed.instance, origin);
  clear_surface(surface, face);
  surface.is_back = is_back;
  surface.footing =
      Footing(point + face * rounding, smooth_normal, face, facet_depth_at(facet, spot), rounding, hit.distance);
  surface.flags = placed.flags;
  surface.material = as_bits(get(facet, kFacetMaterial));

  Vec3 bump = vec3(0.0f, 0.0f, 1.0f);
  read_materials(scene, TextureFilter(1.0f, 0, level_dither), facet, spot, gaze.wavelength, lanes, surface, bump);
  surface.emission = select(surface.is_back && !has_flag(placed.flags, kPartDoubleSided), Vec3(0.0f), surface.emission);
  surface.finish.normal = safe_normalize(mapped_normal_at(facet, spot, smooth_normal, bump));
}

// A floor on the roughness leaves panes as they are, since shadow rays do not know of it.
LARGE_KERNEL Bsdf bsdf_of(IN(Surface) surface, IN(Vec3) to_eye, Float min_roughness, IN(AlbedoTables) tables,
                          bool has_mirrors) {
  Finish finish = surface.finish;
  finish.gloss_normal = mirroring_normal(finish.normal, surface.footing.face_normal, to_eye);
  if (!any_lane(surface.has_lobes)) {
    finish.roughness = max(finish.roughness, min_roughness);
    return make_bsdf(finish, no_lobes(), to_eye, tables, has_mirrors);
  }
  Lobes lobes = unpack_lobes(surface.lobes);
  finish.roughness = max(finish.roughness, select(has_flag(lobes.own, kLobePane), 0.0f, min_roughness));
  lobes.coat_roughness = max(lobes.coat_roughness, select(has_flag(lobes.own, kLobePane), 0.0f, min_roughness));
  lobes.coat_normal = mirroring_normal(lobes.coat_normal, surface.footing.face_normal, to_eye);
  lobes.eta = select(surface.is_back, 1.0f / lobes.eta, lobes.eta);
  return make_bsdf(finish, lobes, to_eye, tables, has_mirrors);
}

KERNEL Bool has_own_lobe(IN(Surface) surface, uint lobe) {
  if (!any_lane(surface.has_lobes)) return surface.has_lobes;
  return has_flag(surface.lobes.words[kWordPresent], lobe);
}

// Where a ray starts. One that the shading normal sends into its own triangle meets it, and scatters again: so no
// light is lost, and none leaks.
KERNEL Vec3 leave_surface(IN(Footing) footing, IN(Vec3) direction, Bool crosses) {
  Footing side = footing;
  turn_over(side, crosses);
  return side.point + side.face_normal * lift_for(side, direction);
}

// For a ray that goes on as it came.
KERNEL Vec3 just_beyond(IN(Footing) footing) { return footing.point - footing.face_normal * (2.0f * footing.rounding); }

// Surfaces that this ray does not see: backs that the rasteriser would cull, and what only the camera sees.
KERNEL Bool is_unseen(IN(Surface) surface, Bool from_camera) {
  return (from_camera && surface.is_back && !has_flag(surface.flags, kPartDoubleSided)) ||
         (!from_camera && has_flag(surface.flags, kPartHiddenFromRays));
}

// The material that a ray travels in, or kNoId. A ray that meets a solid's back was inside it, whatever it was told.
KERNEL Uint medium_before(IN(Surface) surface, Uint medium) {
  return select(surface.is_back && has_own_lobe(surface, kLobeVolume), surface.material, medium);
}

KERNEL Uint medium_after(IN(Surface) surface, Uint medium, Bool crosses) {
  return select(crosses && has_own_lobe(surface, kLobeVolume), select(surface.is_back, Uint(kNoId), surface.material),
                medium);
}

// Beer and Lambert's law. A ray that never leaves a solid has found a hole in its mesh.
KERNEL Vec3 absorb(IN(SceneData) scene, Uint medium, Float travelled) {
  Bool absorbs = medium != kNoId && travelled < 0.5f * kEndless;
  if (!any_lane(absorbs)) return Vec3(1.0f);
  Vec3 halvings = Vec3(FETCH_MEMBER(scene.materials, select(absorbs, medium, 0u), absorption));
  return select(absorbs, exp_base2(halvings * -travelled), Vec3(1.0f));
}

// Paths carry radiance over the squared index, so this scales the light that they find inside a solid.
KERNEL Float thinning(IN(SceneData) scene, Uint medium) {
  if (!any_lane(medium != kNoId)) return 1.0f;
  return select(medium != kNoId, FETCH_MEMBER(scene.materials, select(medium != kNoId, medium, 0u), absorption).w,
                1.0f);
}

KERNEL Bool is_clear_glass(IN(Surface) surface, Float clear_roughness) {
  return has_own_lobe(surface, kLobeGlass) && !has_own_lobe(surface, kLobePane) &&
         surface.finish.roughness < clear_roughness;
}

// Takes the any-hit query of a connection, whose ray it may end but not move, and returns whether any lane must be
// traced again, for closest hits.
KERNEL bool dim_connection(IN(SceneData) scene, bool has_glass, INOUT(Connection) connection, Float transmittance) {
  Bool is_traced = connection.ray.max_distance > 0.0f;
  Bool is_in_doubt = every_lane(has_glass) && is_traced && transmittance > 0.0f && transmittance < 1.0f;
  Vec3 left =
      absorb(scene, select(is_traced, connection.passage.medium, kNoId), connection.ray.max_distance) * transmittance;
  connection.light = select(is_traced && !is_in_doubt, connection.light * left, connection.light);
  connection.ray.max_distance = select(is_in_doubt, connection.ray.max_distance, 0.0f);
  return any_lane(is_in_doubt);
}

// Moves a shadow ray past its closest hit, dimming its light by that and by the way there. Returns the lanes that go
// on.
LARGE_KERNEL Bool pass_surface(IN(SceneData) scene, IN(AlbedoTables) tables, bool has_mirrors, IN(Hit) hit,
                               INOUT(Connection) c) {
  Bool is_traced = c.ray.max_distance > 0.0f;
  Bool is_hit = is_traced && hit.part != kNoId;
  Uint flags = FETCH_MEMBER(scene.parts, select(is_hit, hit.part, 0u), flags);
  Bool may_pass = is_hit && has_flag(flags, kPartBlended | kPartGlass | kPartHiddenFromRays);
  c.light = select(is_hit && !may_pass, Vec3(0.0f), c.light);
  Uint medium = select(is_traced, c.passage.medium, kNoId);
  if (any_lane(may_pass)) {
    Surface surface;
    read_surface(scene, 0.0f, hit, Gaze(c.ray.direction, 0.0f, kYellow), may_pass, surface);
    Float opacity = select(is_unseen(surface, every_lane(false)), 0.0f, surface.opacity);
    Bool is_clear = may_pass && is_clear_glass(surface, c.passage.clear_roughness);
    medium = select(is_clear, medium_before(surface, medium), medium);
    c.passage.medium = medium_after(surface, medium, is_clear);
    // The ray is not bent, so it meets both sides of a solid as it would from the air.
    surface.is_back = surface.is_back && !is_clear;
    Bsdf bsdf = bsdf_of(surface, -c.ray.direction, 0.0f, tables, has_mirrors);
    Vec3 clear = bsdf.straight + select(is_clear, bsdf.refraction_albedo, Vec3(0.0f));
    c.light = select(may_pass, c.light * (clear * opacity + (1.0f - opacity)), c.light);
    c.ray.origin = just_beyond(surface.footing);
  }
  c.light *= absorb(scene, medium, select(is_hit, hit.distance, c.ray.max_distance));
  Bool goes_on = may_pass && max_component(abs(c.light)) > 0.0f && c.ray.max_distance > hit.distance;
  c.ray.max_distance = select(goes_on, c.ray.max_distance - hit.distance, 0.0f);
  return goes_on;
}

KERNELS_END
#endif
