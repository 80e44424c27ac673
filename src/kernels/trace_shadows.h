// One shadow ray for each light, to a random point on its disk.
#ifndef SVETLO_KERNELS_TRACE_SHADOWS_H
#define SVETLO_KERNELS_TRACE_SHADOWS_H

#include "kernels/gbuffer.h"
#include "kernels/lights.h"
#include "kernels/random.h"

KERNELS_BEGIN

struct ShadowState {
  int light;
  Bool traced;
  Float light_distance;
  Float blur;  // the penumbra's width in pixels for each unit of distance to a near occluder
};

// Below this cosine a ray starts from the curved surface, not the facet. Steeper light needs no help, and moving its
// rays would move their shadows.
const float kGrazingCosine = 0.2f;
// Just above what a stored normal can be off by.
const float kHorizon = 0.002f;

// Aims at the next light that reaches any lane.
KERNEL bool aim_shadow_ray(IN(TraceShadowsParams) p, Pixel at, INOUT(ShadowState) state, OUT(Ray) ray) {
  Bool receiver = receives_light(load_shading_model(p.gbuffer, at));
  if (!any_lane(receiver)) return false;
  Footing footing = load_footing(p.gbuffer, p.view, at);
  for (; state.light < p.lights.count; ++state.light) {
    Incident light = incident_light(p.lights.list.items[state.light], footing.point);
    state.traced = receiver && light.strength > 0.0f && dot(footing.smooth_normal, light.direction) > 0.0f;
    if (!any_lane(state.traced)) {
      store_bits(p.shadows, at, state.light, 0u);
      continue;
    }
    Vec2 disk = sample_disk(random2(p.sampling, at, kDimensionFirstLight + uint(state.light))) * light.spread;
    Vec3 direction = around(light.direction, Vec3(disk.x, disk.y, 1.0f));
    // The part of the disk below the horizon would be hidden by the surface itself, which the cosine already allows
    // for.
    direction += footing.smooth_normal * (2.0f * max(kHorizon - dot(direction, footing.smooth_normal), 0.0f));
    Float grazing = saturate(1.0f - dot(footing.face_normal, direction) * (1.0f / kGrazingCosine));
    Float lift = footing.facet_depth * min(grazing * 2.0f, 1.0f);
    // A lamp often sits on a surface, which must not hide it.
    ray = Ray(footing.point + footing.face_normal * lift, direction,
              select(state.traced, light.distance * 0.999f - lift, 0.0f));
    state.light_distance = light.distance;
    state.blur = 2.0f * light.spread / pixel_size(p.view, footing.depth);
    return true;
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
  Uint word = pack_unorm(hit.transmittance, 0, 16) | pack_unorm(min(penumbra * (1.0f / kMaxPenumbra), 1.0f), 16, 16);
  store_bits(p.shadows, at, state.light, select(state.traced, word, 0u));
  ++state.light;
  return state.light < p.lights.count && aim_shadow_ray(p, at, state, ray);
}

KERNELS_END
#endif
