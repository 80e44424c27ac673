// Gives each pixel the light of the probes that lie on its own surface.
#ifndef SVETLO_KERNELS_UPSAMPLE_PROBES_H
#define SVETLO_KERNELS_UPSAMPLE_PROBES_H

#include "kernels/gbuffer.h"
#include "kernels/params/indirect.h"
#include "kernels/surroundings.h"

KERNELS_BEGIN

KERNEL void upsample_probes(IN(UpsampleProbesParams) p, Pixel at) {
  if (!any_lane(load_shading_model(p.gbuffer, at) >= kShadingLit)) return;
  Vec2 position = sample_position(p.view, at);
  Float depth = load(p.gbuffer, at, kGBufferDepth);
  Vec3 normal = unpack_direction(load_bits(p.gbuffer, at, kGBufferSmoothNormal));
  Vec3 bump = unpack_octahedral(load_bits(p.gbuffer, at, kGBufferNormal)) - normal;
  Vec3 point = point_at(p.view, position, depth);
  position = position * p.probes.scale;
  if (share_a_pixel(position - p.probes.view.first_sample)) {
    store_surroundings(p.surroundings, at, read_probes(p.probes, at, position, point, normal, bump, depth, true));
  } else {
    store_surroundings(p.surroundings, at, read_probes(p.probes, at, position, point, normal, bump, depth, false));
  }
}

KERNELS_END
#endif
