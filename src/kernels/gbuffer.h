// The G-buffer's encoding; params/surface.h lists its channels.
#ifndef SVETLO_KERNELS_GBUFFER_H
#define SVETLO_KERNELS_GBUFFER_H

#include "kernels/image.h"
#include "kernels/packing.h"
#include "kernels/params/surface.h"
#include "kernels/view.h"

KERNELS_BEGIN

KERNEL Uint load_shading_model(Image gbuffer, Pixel at) { return load_bits(gbuffer, at, kGBufferMaterial) >> 28; }

KERNEL Bool receives_light(Uint model) { return model == kShadingLit || model == kShadingShadowCatcher; }

KERNEL Uint pack_material(Float roughness, Float metallic, Float occlusion, float specular, uint model) {
  return pack_unorm(roughness, 0, 8) | pack_unorm(metallic, 8, 8) | pack_unorm(occlusion, 16, 6) |
         pack_unorm(specular, 22, 6) | (model << 28);
}

struct Finish {
  Vec3 base_color;
  Vec3 normal;
  Float roughness;
  Float metallic;
  Float occlusion;
  Float specular;
};

KERNEL Finish load_finish(Image gbuffer, Pixel at) {
  Uint word = load_bits(gbuffer, at, kGBufferMaterial);
  return Finish(unpack_albedo(load_bits(gbuffer, at, kGBufferBaseColor)),
                unpack_octahedral(load_bits(gbuffer, at, kGBufferNormal)), unpack_unorm(word, 0, 8),
                unpack_unorm(word, 8, 8), unpack_unorm(word, 16, 6), unpack_unorm(word, 22, 6));
}

// What a ray needs in order to leave a surface.
struct Footing {
  Vec3 point;  // just clear of the triangle
  Vec3 smooth_normal;
  Vec3 face_normal;
  Float facet_depth;
  Float depth;
};

KERNEL Footing load_footing(Image gbuffer, IN(View) view, Pixel at) {
  Float depth = load(gbuffer, at, kGBufferDepth);
  Vec3 face_normal = unpack_direction(load_bits(gbuffer, at, kGBufferFaceNormal));
  Vec2 clearance = unpack_pair(load_bits(gbuffer, at, kGBufferClearance));
  return Footing(point_at(view, sample_position(view, at), depth) + face_normal * clearance.x,
                 unpack_direction(load_bits(gbuffer, at, kGBufferSmoothNormal)), face_normal, clearance.y, depth);
}

KERNELS_END
#endif
