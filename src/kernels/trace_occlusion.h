// Ambient occlusion: one cosine-weighted ray, and a few more from the ground.
#ifndef SVETLO_KERNELS_TRACE_OCCLUSION_H
#define SVETLO_KERNELS_TRACE_OCCLUSION_H

#include "kernels/gbuffer.h"
#include "kernels/random.h"
#include "kernels/ray.h"

KERNELS_BEGIN

struct OcclusionState {
  int ray;
  Float weight;  // of each ray
  Bool wants_more;
};

KERNEL Vec3 occlusion_direction(IN(TraceOcclusionParams) p, Pixel at, IN(Footing) footing, int ray) {
  // Not `sampling[ray]`, for which each thread of a GPU would copy them all.
  Vec2 u = Vec2(0.0f);
  for (int i = 0; i < kGroundRays; ++i) {
    if (i == ray) u = random2(p.sampling[i], at, kDimensionOcclusion);
  }
  return above_face(footing, around(footing.smooth_normal, sample_cosine(u)));
}

KERNEL bool trace_occlusion_begin(IN(TraceOcclusionParams) p, Pixel at, OUT(OcclusionState) state, OUT(Ray) ray) {
  Uint model = load_shading_model(p.gbuffer, at);
  if (!any_lane(receives_light(model))) return false;
  store(p.openness, at, 0, 1.0f);

  Footing footing = load_footing(p.gbuffer, p.view, at);
  // A random length makes an occluder's effect fade linearly with distance, and halves the mean cost.
  Float reach =
      select(model >= kShadingLit, p.radius * (1.0f - random(p.sampling[0], at, kDimensionOcclusion, 2)), 0.0f);
  state = OcclusionState(0, 1.0f, model == kShadingShadowCatcher);
  if (any_lane(state.wants_more)) {
    Vec3 offset = (footing.point - p.ground_centre) * (1.0f / p.ground_radius);
    Float fade = square(saturate(1.0f - square(offset.x) - square(offset.z)));
    state.wants_more = state.wants_more && fade > 0.0f;
    state.weight = select(state.wants_more, fade * (1.0f / float(kGroundRays)), 1.0f);
    reach = select(state.wants_more, kEndless, reach);
  }
  ray = Ray(footing.point, occlusion_direction(p, at, footing, 0), reach);
  return true;
}

KERNEL bool trace_occlusion_step(IN(TraceOcclusionParams) p, Pixel at, INOUT(OcclusionState) state, IN(Hit) hit,
                                 OUT(Ray) ray) {
  add(p.openness, at, 0, (hit.transmittance - 1.0f) * state.weight);
  if (++state.ray == kGroundRays || !any_lane(state.wants_more)) return false;
  Footing footing = load_footing(p.gbuffer, p.view, at);
  ray = Ray(footing.point, occlusion_direction(p, at, footing, state.ray), select(state.wants_more, kEndless, 0.0f));
  return true;
}

KERNELS_END
#endif
