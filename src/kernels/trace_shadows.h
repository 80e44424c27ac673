// One shadow ray for each light, to a random point on it.
#ifndef SVETLO_KERNELS_TRACE_SHADOWS_H
#define SVETLO_KERNELS_TRACE_SHADOWS_H

#include "kernels/noisy.h"
#include "kernels/shadow_ray.h"

KERNELS_BEGIN

struct ShadowState {
  int light;
  Bool traced;
  Float light_distance;
  Float blur;  // the penumbra's width in pixels for each unit of distance to a near occluder
};

// Returns whether the state's light reaches any lane.
KERNEL bool aim_at_light(IN(TraceShadowsParams) p, Pixel at, INOUT(ShadowState) state, OUT(Ray) ray) {
  Uint model = load_shading_model(p.gbuffer, at);
  IN(LightData) source = p.lights.list.items[state.light];
  Footing footing = load_footing(p.gbuffer, p.view, at);
  if (any_lane(model == kShadingTranslucent))
    turn_over(footing, model == kShadingTranslucent && is_behind(source, footing.point, footing.smooth_normal));
  Incident light = incident_light(source, footing.point, footing.smooth_normal);
  state.traced = receives_light(model) && light.strength > 0.0f && dot(footing.smooth_normal, light.direction) > 0.0f;
  if (!any_lane(state.traced)) return false;
  ray = shadow_ray(source, light, footing, random2(p.sampling, at, kDimensionFirstLight + uint(state.light)),
                   state.traced);
  state.light_distance = light.distance;
  state.blur = 2.0f * light.spread / pixel_size(p.view, footing.depth);
  return true;
}

KERNEL bool aim_shadow_ray(IN(TraceShadowsParams) p, Pixel at, INOUT(ShadowState) state, OUT(Ray) ray) {
  if (!any_lane(receives_light(load_shading_model(p.gbuffer, at)))) return false;
  for (; state.light < p.lights.count; ++state.light) {
    if (aim_at_light(p, at, state, ray)) return true;
    store_bits(p.shadows, at, state.light, 0u);
  }
  return false;
}

KERNEL bool trace_shadows_begin(IN(TraceShadowsParams) p, Pixel at, OUT(ShadowState) state, OUT(Ray) ray) {
  state.light = 0;
  return aim_shadow_ray(p, at, state, ray);
}

KERNEL bool trace_shadows_step(IN(TraceShadowsParams) p, Pixel at, INOUT(ShadowState) state, IN(Hit) hit,
                               OUT(Ray) ray) {
  Float penumbra = state.blur * hit.distance / max(1.0f - hit.distance / state.light_distance, 1e-3f);
  Uint word = pack_visibility(Vec3(hit.transmittance)) | pack_unorm(min(penumbra * (1.0f / kMaxPenumbra), 1.0f), 27, 5);
  store_bits(p.shadows, at, state.light, select(state.traced, word, 0u));
  ++state.light;
  return state.light < p.lights.count && aim_shadow_ray(p, at, state, ray);
}

KERNELS_END
#endif
