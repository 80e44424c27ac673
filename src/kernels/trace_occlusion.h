// Ambient occlusion: one cosine-weighted ray.
#ifndef SVETLO_KERNELS_TRACE_OCCLUSION_H
#define SVETLO_KERNELS_TRACE_OCCLUSION_H

#include "kernels/gbuffer.h"
#include "kernels/random.h"
#include "kernels/ray.h"

KERNELS_BEGIN

struct OcclusionState {
  int unused;  // GLSL has no empty structs
};

KERNEL bool trace_occlusion_begin(IN(TraceOcclusionParams) p, Pixel at, OUT(OcclusionState) state, OUT(Ray) ray) {
  state.unused = 0;
  Uint model = load_shading_model(p.gbuffer, at);
  Bool receiver = receives_light(model);
  if (!any_lane(receiver)) return false;

  Footing footing = load_footing(p.gbuffer, p.view, at);
  Vec3 direction = around(footing.smooth_normal, sample_cosine(random2(p.sampling, at, kDimensionOcclusion)));
  // A smooth normal's hemisphere dips into its own facet; mirror those rays out.
  direction = direction - footing.face_normal * (2.0f * min(dot(direction, footing.face_normal), 0.0f));
  // A random length makes an occluder's effect fade linearly with distance, and halves the mean cost.
  Float radius = select(model == kShadingShadowCatcher, p.ground_radius, p.radius);
  ray = Ray(footing.point, direction, select(receiver, radius * (1.0f - random(p.sampling, at, kDimensionOcclusion, 2)), 0.0f));
  return true;
}

KERNEL bool trace_occlusion_step(IN(TraceOcclusionParams) p, Pixel at, INOUT(OcclusionState) state, IN(Hit) hit,
                                 OUT(Ray) ray) {
  store(p.openness, at, 0, hit.transmittance);
  return false;
}

KERNELS_END
#endif
