// A shadow ray that glass has only dimmed is traced again, surface by surface, for its colour.
#ifndef SVETLO_KERNELS_TINT_SHADOWS_H
#define SVETLO_KERNELS_TINT_SHADOWS_H

#include "kernels/hit_surface.h"
#include "kernels/trace_shadows.h"

KERNELS_BEGIN

struct TintState {
  ShadowState shadow;
  Connection connection;
};

KERNEL Bool is_dimmed(Uint word) {
  return (word & kNoisyVisibilityBits) != 0u && (word & kNoisyVisibilityBits) != kNoisyVisibilityBits;
}

KERNEL bool aim_through_glass(IN(TintShadowsParams) p, Pixel at, INOUT(TintState) state, OUT(Ray) ray) {
  Bool receiver = receives_light(load_shading_model(p.base.gbuffer, at)) && is_inside(at, 0, 0);
  for (; state.shadow.light < p.base.lights.count && any_lane(receiver); ++state.shadow.light) {
    Bool lanes = receiver && is_dimmed(load_bits(p.base.shadows, at, state.shadow.light));
    if (!any_lane(lanes) || !aim_at_light(p.base, at, state.shadow, ray)) continue;
    state.shadow.traced = lanes;
    ray = unit_ray(Ray(ray.origin, ray.direction, select(lanes, ray.max_distance, 0.0f)));
    state.connection = Connection(ray, Vec3(1.0f), through_all_glass());
    return true;
  }
  return false;
}

KERNEL bool tint_shadows_begin(IN(TintShadowsParams) p, Pixel at, OUT(TintState) state, OUT(Ray) ray) {
  state.shadow.light = 0;
  return aim_through_glass(p, at, state, ray);
}

KERNEL bool tint_shadows_step(IN(TintShadowsParams) p, Pixel at, INOUT(TintState) state, IN(Hit) hit, OUT(Ray) ray) {
  Bool goes_on = pass_surface(p.scene, p.tables, false, hit, state.connection);
  ray = state.connection.ray;
  if (any_lane(goes_on)) return true;
  Uint word = load_bits(p.base.shadows, at, state.shadow.light);
  store_bits_if(state.shadow.traced, p.base.shadows, at, state.shadow.light,
                (word & ~kNoisyVisibilityBits) | pack_visibility(clamp(state.connection.light, 0.0f, 1.0f)));
  ++state.shadow.light;
  return aim_through_glass(p, at, state, ray);
}

KERNELS_END
#endif
