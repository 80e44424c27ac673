// Puts each probe on the surface that its pixel mostly shows. Rays cost by the pixel, where rasterising so small a
// picture would cost by the triangle.
#ifndef SVETLO_KERNELS_PLACE_PROBES_H
#define SVETLO_KERNELS_PLACE_PROBES_H

#include "kernels/hit_surface.h"
#include "kernels/params/indirect.h"

KERNELS_BEGIN

const int kMaxProbeLayers = 16;
// Diffuse rays would find a narrower lobe too seldom.
const float kMinProbeRoughness = 0.5f;

struct ProbeSearch {
  int layer;
  Bool goes_on;
};

KERNEL bool place_probes_begin(IN(PlaceProbesParams) p, Pixel at, OUT(ProbeSearch) state, OUT(Ray) ray) {
  Vec2 position = sample_position(p.view, at);
  state = ProbeSearch(0, is_inside(at, 0, 0));
  ray = Ray(point_at(p.view, position, p.near), normalize(field_at(p.view.direction, position)), kEndless);
  for (int channel = 0; channel < kProbeSurfaceChannels; ++channel) store_bits(p.surfaces, at, channel, 0u);
  if (bound(p.visibility)) {
    for (int channel = 0; channel < kVisibilityChannels; ++channel)
      store_bits(p.visibility, at, channel, channel == kVisiblePart ? kNoId : 0u);
  }
  return true;
}

KERNEL bool place_probes_step(IN(PlaceProbesParams) p, Pixel at, INOUT(ProbeSearch) state, IN(Hit) hit, OUT(Ray) ray) {
  Bool is_hit = state.goes_on && hit.part != kNoId;
  if (!any_lane(is_hit)) return false;
  Vec2 position = sample_position(p.view, at);
  Vec3 per_depth = field_at(p.view.direction, position);
  Vec3 direction = normalize(per_depth);
  Surface surface;
  read_surface(p.scene, 0.5f, hit, Gaze(direction, pixel_size(p.view, hit.distance) * 4.0f, kYellow), is_hit, surface);
  IN(Footing) footing = surface.footing;
  Bool is_culled = is_unseen(surface, every_lane(true));
  Bool is_clear = surface.opacity < 0.5f;
  Float back_share = 0.0f;
  if (any_lane(surface.has_lobes)) {
    Float through = unpack_unorm(surface.lobes.words[kWordTransmissions], 16, 16);
    Float back = through * mean(unpack_albedo(surface.lobes.words[kWordDiffuseTint]));
    back_share = back / max(back + (1.0f - through) * mean(surface.finish.base_color), kTiny);
    Float transmission = unpack_unorm(surface.lobes.words[kWordTransmissions], 0, 16);
    is_clear = is_clear || transmission * (1.0f - surface.finish.metallic) > 0.5f;
  }

  // A clear surface keeps the probe if nothing is behind it.
  Bool takes = is_hit && !is_culled;
  Vec3 on_surface = footing.point - footing.face_normal * footing.rounding;
  Float depth = dot(on_surface - field_at(p.view.origin, position), per_depth) / dot(per_depth, per_depth);
  Float rounding = 2.0f * footing.rounding + depth * kRelativeRounding + pixel_size(p.view, depth) * p.rounding_share;
  store_if(takes, p.surfaces, at, kGuideDepth, max(depth, kTiny));
  store_bits_if(takes, p.surfaces, at, kGuideNormal, pack_direction(footing.smooth_normal));
  store_bits_if(takes, p.surfaces, at, kGBufferFaceNormal - kGBufferDepth, pack_direction(footing.face_normal));
  store_bits_if(takes, p.surfaces, at, kGBufferClearance - kGBufferDepth, pack_pair(rounding, footing.facet_depth));
  store_bits_if(takes, p.surfaces, at, kProbeDiffuse, pack_pair(back_share, luminance(surface.finish.base_color)));
  Float head_on = mix(kDielectricReflectance, mean(surface.finish.base_color), surface.finish.metallic);
  store_bits_if(takes, p.surfaces, at, kProbeGloss,
                pack_pair(max(surface.finish.roughness, kMinProbeRoughness), head_on));
  if (bound(p.visibility)) {
    store_bits_if(takes, p.visibility, at, kVisiblePart, hit.part);
    store_bits_if(takes, p.visibility, at, kVisibleTriangle, hit.triangle);
  }
  state.goes_on = is_hit && (is_culled || is_clear);
  ray = Ray(just_beyond(footing), direction, select(state.goes_on, kEndless, 0.0f));
  return ++state.layer < kMaxProbeLayers && any_lane(state.goes_on);
}

KERNELS_END
#endif
