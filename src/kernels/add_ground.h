// Puts a shadow-catching floor in the G-buffer's empty pixels. It lies under the scene, so it hides nothing.
#ifndef SVETLO_KERNELS_ADD_GROUND_H
#define SVETLO_KERNELS_ADD_GROUND_H

#include "kernels/facet.h"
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
  store_bits_if(lanes, p.gbuffer, at, kGBufferMaterial, pack_material(1.0f, 0.0f, 1.0f, 0.0f, kShadingShadowCatcher));
  store_bits_if(lanes, p.gbuffer, at, kGBufferBaseColor, pack_albedo(Vec3(1.0f)));
  store_bits_if(lanes, p.gbuffer, at, kGBufferNormal, pack_octahedral(up));
  store_bits_if(lanes, p.gbuffer, at, kGBufferSmoothNormal, pack_direction(up));
  store_bits_if(lanes, p.gbuffer, at, kGBufferFaceNormal, pack_direction(up));
  store_if(lanes, p.gbuffer, at, kGBufferDepth, depth);
  // Rays start just below the floor, so that whatever lies flat on it still blocks them.
  store_bits_if(lanes, p.gbuffer, at, kGBufferClearance,
                pack_pair((depth + abs(Float(p.height))) * -kRelativeRounding, 0.0f));
}

KERNELS_END
#endif
