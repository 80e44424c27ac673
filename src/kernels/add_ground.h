// Puts a shadow-catching floor in the G-buffer's empty pixels. It lies under the scene, so it hides nothing.
#ifndef SVETLO_KERNELS_ADD_GROUND_H
#define SVETLO_KERNELS_ADD_GROUND_H

#include "kernels/gbuffer.h"

KERNELS_BEGIN

KERNEL void add_ground(IN(AddGroundParams) p, Pixel at) {
  Vec2 position = sample_position(p.view, at);
  Float drop = field_at(p.view.origin, position).y - p.height;
  Float descent = -field_at(p.view.direction, position).y;
  Bool lanes = load_shading_model(p.gbuffer, at) == kShadingEmpty && drop > 0.0f && drop < descent * p.max_depth;
  if (!any_lane(lanes)) return;

  Float depth = drop / descent;
  Vec3 up = vec3(0.0f, 1.0f, 0.0f);
  Surface s = Surface(Vec3(1.0f), 1.0f, Vec3(0.0f), 0.0f, 1.0f, 1.0f, up, up, up, depth, 0.0f, 0.0f);
  // Rays start just below the floor, so that whatever lies flat on it still blocks them.
  s.rounding_error = (depth + abs(Float(p.height))) * -kRelativeRounding;
  store_surface(lanes, p.gbuffer, at, s, 0.0f, kShadingShadowCatcher);
}

KERNELS_END
#endif
