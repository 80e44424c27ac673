// Parameters of the kernels that light surfaces.
#ifndef SVETLO_KERNELS_PARAMS_LIGHTING_H
#define SVETLO_KERNELS_PARAMS_LIGHTING_H

#include "kernels/params/scene.h"

PARAMS_BEGIN

const uint kLightSun = 0u;
const uint kLightLamp = 1u;
const uint kLightRectangle = 2u;

struct LightData {
  vec3 position;
  uint kind;
  vec3 backwards;  // against the way that the light travels
  float radius;    // for a sun, at unit distance
  vec3 intensity;
  vec3 falloff;     // of a lamp: 1 over its range squared, and the scale and offset of its cone's cosine
  vec3 half_width;  // of a rectangle, which shines along the cross product of these
  vec3 half_height;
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

// Tables of how much light a lobe scatters: two numbers from 0 to 1. A slice runs from 0 to 1 in the root of the view's
// cosine along a row, and in roughness down a column.
const uint kTableGloss = 0u;    // the weights of F0 and F90
const uint kTableBrushed = 1u;  // the same for each strength of anisotropy, and within it each azimuth
const uint kTableGlass = 2u;    // reflected and refracted, for each index from outside, then from inside
const uint kTableSheen = 3u;    // the albedo, and the factor that holds it to 1
const int kSliceShift = 5;
const int kSliceSide = 1 << kSliceShift;
const int kBrushedStrengths = 12;
const int kAzimuthShift = 3;
const int kBrushedAzimuths = 1 << kAzimuthShift;
const int kGlassIndices = 16;
const float kMaxGlassContrast = 0.8f;  // the root of (ior - 1) / (ior + 1) in the last slice

// An entry holds a cell's four corners, each as two 16-bit fractions. A table that no material needs is absent.
struct AlbedoTables {
  BUFFER(uvec4) gloss;
  BUFFER(uvec4) brushed;
  BUFFER(uvec4) glass;
  BUFFER(uvec4) sheen;
};

struct IntegrateAlbedoParams {
  uint table;
  Image albedo;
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
  Image shadows;  // a channel for each light: as kNoisyVisibility
  uint padding;
};

struct TintShadowsParams {
  TraceShadowsParams base;
  SceneData scene;
  AlbedoTables tables;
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

// What the probes offer the pixels. After a guide's two channels come:
const int kProbeBounced = 2;  // three channels
const int kProbeSky = 5;
const int kProbeGlossBounced = 6;
const int kProbeGlossSky = 7;
const int kProbeTilt = 8;  // the way along the surface that the light comes from, over kMaxTilt; 10:10:10
// For the next round of rays:
const int kProbeAim = 9;
const int kProbeAdvice = 10;  // ten bits from each of these:
const int kAdviceFocus = 0;   // how closely the light keeps to that direction
const int kAdviceTrust = 10;
const int kAdviceError = 20;  // the root of the relative error
const int kProbeLightChannels = 11;
const float kMaxTilt = 2.5f;

struct ProbeGrid {
  View view;
  vec2 scale;   // probes for each pixel
  Image light;  // optional
  uint padding;
};

// The same at a pixel, without the first two channels and the last three.
const int kSurroundingsChannels = 6;

// Sums over a pixel's reflection rays, in groups of four. They are defined where `may_be_traced`.
const int kEchoReflected = 0;  // the light from the scene, and the rays' weights
const int kEchoRefracted = 4;
const int kEchoSky = 8;  // the share of reflections that went straight to the sky; 1 over the distance; the rays
const int kEchoChannels = 12;

// Running sums of the reflections, defined where the first is not 0.
const int kGlossSumTotal = 0;
const int kGlossSumWeight = 1;  // three channels each
const int kGlossSumSky = 4;
const int kGlossSumFound = 7;
const int kGlossSumSkySeen = 10;
const int kGlossSumSkyTraced = 11;
const int kGlossSumTraced = 12;
const int kGlossSumNearness = 13;
const int kGlossSumLead = 14;
const int kGlossSumLobe = 15;
const int kGlossSumDepth = 16;
const int kGlossSumChannels = 17;

struct Sums {
  Image radiance;  // premultiplied RGBA
  Image direct;    // this and the rest are optional
  Image ambient;
  Image guide;
  Image guide_weight;
  Image glossy;
};

// What the layers in front let through. Without glass there is only the first channel.
const int kClearMost = 0;
const int kClearColor = 1;      // three channels
const int kClearUncovered = 4;  // the part of that which went through no glass, and so is not the subject's
const int kClearChannels = 5;

struct ShadeParams {
  View view;
  Lights lights;
  EnvironmentData environment;
  AlbedoTables tables;
  float gloss_falloff;
  float weight;
  // The frame's only layer of its only sample. It sets the sums instead of adding to them, and `direct` and `ambient`
  // in their noisy form.
  uint is_alone;
  Image gbuffer;
  Image emission;  // this and the next six are optional
  Image shadows;
  Image openness;
  Image opacity;
  Image clearness;
  Image surroundings;
  Image echo;
  Sums sums;
  uint padding;
};

// For a scene with any lobes, so that others pay nothing for them.
struct ShadeLayeredParams {
  ShadeParams base;
  Image lobes;
  uint has_glass;
};

PARAMS_END
#endif
