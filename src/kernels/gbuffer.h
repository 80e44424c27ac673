// The G-buffer's encoding; params/surface.h lists its channels.
#ifndef SVETLO_KERNELS_GBUFFER_H
#define SVETLO_KERNELS_GBUFFER_H

#include "kernels/finish.h"
#include "kernels/image.h"
#include "kernels/view.h"

KERNELS_BEGIN

KERNEL Uint load_shading_model(Image gbuffer, Pixel at) { return load_bits(gbuffer, at, kGBufferMaterial) >> 28; }

KERNEL Bool receives_light(Uint model) { return model > kShadingUnlit; }

KERNEL Uint pack_material(Float roughness, Float metallic, Float occlusion, Float specular, uint model) {
  return pack_unorm(roughness, 0, 8) | pack_unorm(metallic, 8, 8) | pack_unorm(occlusion, 16, 6) |
         pack_unorm(specular, 22, 6) | (model << 28);
}

KERNEL Finish load_finish(Image gbuffer, Pixel at) {
  Uint word = load_bits(gbuffer, at, kGBufferMaterial);
  Vec3 normal = unpack_octahedral(load_bits(gbuffer, at, kGBufferNormal));
  return Finish(unpack_albedo(load_bits(gbuffer, at, kGBufferBaseColor)), normal, normal, unpack_unorm(word, 0, 8),
                unpack_unorm(word, 8, 8), unpack_unorm(word, 16, 6), unpack_unorm(word, 22, 6));
}

KERNEL Lobes load_lobes(Image lobes, Pixel at, Bool is_layered) {
  if (!any_lane(is_layered)) return no_lobes();
  PackedLobes packed_lobes;
  for (int i = 0; i < kLobeWords; ++i) packed_lobes.words[i] = select(is_layered, load_bits(lobes, at, i), 0u);
  return unpack_lobes(packed_lobes);
}

// What a ray needs in order to leave a surface.
struct Footing {
  Vec3 point;  // just clear of the triangle
  Vec3 smooth_normal;
  Vec3 face_normal;
  Float facet_depth;  // below the curved surface that the normals describe
  Float rounding;
  Float depth;
};

// From the G-buffer's last four channels, which start at `first` in this image.
KERNEL Footing load_footing(Image image, int first, IN(View) view, Pixel at) {
  int shift = first - kGBufferDepth;
  Float depth = load(image, at, first);
  Vec3 face_normal = unpack_direction(load_bits(image, at, kGBufferFaceNormal + shift));
  Vec2 clearance = unpack_pair(load_bits(image, at, kGBufferClearance + shift));
  return Footing(point_at(view, sample_position(view, at), depth) + face_normal * clearance.x,
                 unpack_direction(load_bits(image, at, kGBufferSmoothNormal + shift)), face_normal, clearance.y,
                 clearance.x, depth);
}

KERNEL Footing load_footing(Image gbuffer, IN(View) view, Pixel at) {
  return load_footing(gbuffer, kGBufferDepth, view, at);
}

// A smooth normal's hemisphere dips into its own facet; this mirrors those directions out.
KERNEL Vec3 above_face(IN(Footing) footing, IN(Vec3) direction) {
  return direction - footing.face_normal * (2.0f * min(dot(direction, footing.face_normal), 0.0f));
}

// A shading normal can send the mirror ray into its own triangle, which would draw a black rim. This bends it until
// the ray just clears (Keller et al., "The Iray Light Transport Simulation and Rendering System", appendix A.3).
KERNEL Vec3 mirroring_normal(IN(Vec3) normal, IN(Vec3) face, IN(Vec3) to_eye) {
  Vec3 reflection = mirrored(to_eye, normal);
  Float lack = min(0.5f * dot(to_eye, face), 0.02f) - dot(reflection, face);
  Bool faces_away = dot(normal, to_eye) < 0.0f;
  if (!any_lane(lack > 0.0f || faces_away)) return normal;
  Vec3 bent = safe_normalize(to_eye + safe_normalize(reflection + face * lack));
  return select(lack > 0.0f || faces_away, select(dot(bent, face) > 0.0f, bent, face), normal);
}

// Moves the footing of these lanes to the surface's far side.
KERNEL void turn_over(INOUT(Footing) footing, Bool lanes) {
  Float side = select(lanes, -1.0f, 1.0f);
  footing.point += footing.face_normal * (footing.rounding * (side - 1.0f));
  footing.smooth_normal *= side;
  footing.face_normal *= side;
  footing.facet_depth *= side;
}

// Below this cosine a ray starts from the curved surface, not the facet. Steeper light needs no help, and moving its
// rays would move their shadows.
const float kGrazingCosine = 0.2f;

// How far above the footing a ray in this direction starts.
KERNEL Float lift_for(IN(Footing) footing, IN(Vec3) direction) {
  return max(footing.facet_depth, 0.0f) *
         saturate(2.0f - dot(footing.face_normal, direction) * (2.0f / kGrazingCosine));
}

KERNELS_END
#endif
