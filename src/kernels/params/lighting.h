// Parameters of the kernels that light surfaces.
#ifndef SVETLO_KERNELS_PARAMS_LIGHTING_H
#define SVETLO_KERNELS_PARAMS_LIGHTING_H

#include "kernels/params/scene.h"

PARAMS_BEGIN

struct LightData {
  vec3 position;
  uint is_sun;
  vec3 backwards;  // against the way that the light travels
  float radius;    // for a sun, at unit distance
  vec3 intensity;
  float inverse_range_squared;
  float cone_scale;
  float cone_offset;
};
DECLARE_BUFFER(LightData);

struct Lights {
  BUFFER(LightData) list;
  int count;
  int padding;
};

// Level k is the environment as roughness k / (kEnvironmentLevels - 1) reflects it. The last is irradiance over pi.
const int kEnvironmentLevels = 8;

struct EnvironmentData {
  // Each row starts with a copy of its last texel and ends with one of its first. The outer rows of level 0 lie half
  // a texel from the poles, as in a file; those of the others lie on the poles, where every floor's normal points.
  BUFFER(vec3) texels;
  SmallTable level_starts;
  SmallTable level_widths;  // without the copies
  SmallTable level_heights;
  vec3 scale;
  float turns;      // rotation about +Y
  uint is_uniform;  // if so, `scale` is the radiance and there are no texels
  uint padding;
};

// A patch of the sky. Patches form a tree in depth-first order.
struct SkyPatch {
  vec3 direction;  // of its centre of power
  float size;      // radians; 0 for a leaf
  vec3 power;      // radiance times solid angle
  float solid_angle;
  uint after;  // the next patch that is not inside this one
};
DECLARE_BUFFER(SkyPatch);

struct PrefilterEnvironmentParams {
  BUFFER(SkyPatch) patches;
  uint patch_count;
  float roughness;
  ivec2 size;
  Image radiance;
  uint padding;
};

// The table runs from 0 to 1 in the view's cosine along a row, and in roughness down a column.
const int kAlbedoColumns = 32;
const int kAlbedoRows = 64;

struct IntegrateAlbedoParams {
  Image albedo;  // two channels: the weights of F0 and F90
};

// One of a frame's samples: for each pixel of a 4x4 window, a point of the unit cube as 24-bit fractions.
struct Sampling {
  SmallTable axes[3];
  uint seed;
};

const float kMaxPenumbra = 8.0f;  // pixels; the denoiser treats all wider ones alike

struct TraceShadowsParams {
  View view;
  Lights lights;
  Sampling sampling;
  Image gbuffer;
  Image shadows;  // a channel for each light: transmittance 16, the penumbra over kMaxPenumbra 16
  uint padding;
};

// The ground is bare and wide, so every error in its shadow shows.
const int kGroundRays = 4;

struct TraceOcclusionParams {
  View view;
  Sampling sampling[kGroundRays];
  float radius;
  vec3 ground_centre;
  float ground_radius;  // its shadow fades out towards this
  Image gbuffer;
  Image openness;
  uint padding;
};

// Running sums for light that rays may block. They let the denoiser filter visibility and leave shading sharp.
const int kSumUnblocked = 0;  // three channels
const int kSumSeen = 3;       // three channels
// A grey share of each, which gives a visibility to the ground and to colours that a surface does not reflect.
const int kSumGreyUnblocked = 6;
const int kSumGreySeen = 7;
const int kSumCaught = 8;    // the alpha that the ground would get if all were blocked
const int kSumPenumbra = 9;  // blocked luminance times the penumbra's width
const int kSumChannels = 10;

// A compact form of the sums of one kind of light, for the denoiser to read from its neighbours. Visibility has a
// colour, since coloured lamps and blended layers are each blocked in their own way.
const int kNoisyVisibility = 0;  // 9:9:9, and the penumbra's width 5
const int kNoisyUnblocked = 1;   // shared exponent
const int kNoisyCaught = 2;
const uint kNoisyVisibilityBits = 0x7FFFFFFu;
const int kNoisyChannels = 3;

// The surface that contributes most to a pixel.
const int kGuideDepth = 0;   // 0 where empty
const int kGuideNormal = 1;  // 10:10:10
const int kGuideChannels = 2;

struct Sums {
  Image radiance;  // premultiplied RGBA
  Image direct;    // this and the rest are optional
  Image ambient;
  Image guide;
  Image guide_weight;
};

struct ShadeParams {
  View view;
  Lights lights;
  EnvironmentData environment;
  BUFFER(vec4) albedo_table;  // each entry is followed by its right-hand neighbour
  float weight;
  // The frame's only layer of its only sample. It sets the sums instead of adding to them, and `direct` and `ambient`
  // in their noisy form.
  uint is_alone;
  Image gbuffer;
  Image emission;  // this and the next four are optional
  Image shadows;
  Image openness;
  Image opacity;
  Image clearness;  // what the layers in front let through
  Sums sums;
  uint padding;
};

PARAMS_END
#endif
