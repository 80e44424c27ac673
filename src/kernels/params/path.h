// Parameters of the kernels that trace every ray: the path tracer, its denoiser, and the Whitted tracer.
#ifndef SVETLO_KERNELS_PARAMS_PATH_H
#define SVETLO_KERNELS_PARAMS_PATH_H

#include "kernels/params/lighting.h"

PARAMS_BEGIN

const uint kEmitterTriangle = 0u;
const uint kEmitterRectangle = 1u;
const uint kEmitterSphere = 2u;
const uint kEmitterLamp = 3u;
const uint kEmitterShapeBits = 3u;
const uint kEmitterTwoSided = 4u;
const uint kEmitterTextured = 8u;
const uint kEmitterSwapped = 64u;     // its edges are not in the order of its corners, since it is mirrored
const uint kEmitterIsLight = 16u;     // not a surface of the scene
const uint kEmitterIsHittable = 32u;  // a ray that the BSDF chose can find it too

// Anything that shines from a place. The w components hold words.
struct EmitterData {
  vec4 place;     // a corner, or the centre; w: flags
  vec4 first;     // an edge, or against the way that a lamp points; w: the part, or the radius
  vec4 second;    // the other edge, or a lamp's falloff; w: the triangle
  vec4 radiance;  // or a lamp's intensity; w: the turns that lead to it from the tree's root, under a 1; else 0
};
DECLARE_BUFFER(EmitterData);

const uint kLightNodeIsLeaf = 0x80000000u;

// Some emitters as one. A node's children are side by side, and node 0 is the root.
struct LightNode {
  vec4 sphere;  // centre, and the radius squared
  // The axis (packed) and the cosine of a cone that holds their normals; their intensity along it; and the first
  // child, or kLightNodeIsLeaf and an emitter.
  vec4 cone;
};
DECLARE_BUFFER(LightNode);

// The sky's map for sampling has equal areas: turns of azimuth along a row, and height down a column. It is a
// quadtree whose level k starts at (4^k - 1) / 3. An entry holds the shares of the whole that its four cells have.
struct SkyOdds {
  BUFFER(vec4) cells;
  int levels;        // 0: never sampled
  float irradiance;  // roughly, of the part that it stands for
};

const int kGlowBoxes = 6;

struct PathLights {
  Lights suns;
  SkyOdds sky;
  BUFFER(EmitterData) emitters;
  BUFFER(LightNode) nodes;
  BUFFER(uvec4) part_emitters;  // for each part: its first emitter or kNoId, and its first triangle
  uint has_tree;
  uint hittable_count;               // the first emitters are the lights that each ray is tested against
  vec3 glow_bounds[2 * kGlowBoxes];  // the corners of boxes round all that shines, but for suns and the sky
};

const int kMaxBeacons = 16;

struct Beacon {
  vec3 centre;
  float weight;  // its share of the aimed rays, times the softening
  vec3 half_size;
  float per_length;  // 1 over the cube root of three times its volume
};
DECLARE_BUFFER(Beacon);

struct Beacons {
  BUFFER(Beacon) list;
  int count;
  float share;      // of the diffuse rays, that aim at them
  float softening;  // a squared distance within which being nearer makes little difference
  uint padding;
};

// A picture of one sample, from which the beacons are planned. It has four channels for each of a path's first
// bounces: where the ray ended, and the luminance that the path found there.
const int kSurveyBounces = 4;
struct Survey {
  vec3 centre;  // of the scene's bounds
  vec3 half_size;
  Image points;  // optional
};

// What a pixel's samples add up to, in groups of four channels.
const int kFilmLight = 0;  // all that is noisy, and alpha
// Emission and background in plain view, and glints. Then the noisy light's luminance, added and subtracted in turns,
// in runs of a power of 2. Each run is stratified, so this shows the true error, where the samples' spread would not.
const int kFilmGlow = 4;
const int kFilmAlbedo = 8;   // and the number of samples
const int kFilmNormal = 12;  // and depth
const int kFilmChannels = 16;

struct Aperture {
  vec3 right;  // both as long as the aperture's radius
  vec3 down;
  float focus;  // a depth; 0 for a pinhole
  float near;
};

struct PathGround {
  vec3 centre;
  float radius;  // 0: there is none. The environment's shadow fades out towards this
};

struct TracePathsParams {
  SceneData scene;
  View view;
  EnvironmentData environment;
  AlbedoTables tables;
  PathLights lights;
  Lights all_lights;
  Beacons beacons;
  Lens lens;
  Aperture aperture;
  PathGround ground;
  uint seed;
  int sample_bits;  // enough for all the frame's samples
  int first_sample;
  int sample_count;
  int max_bounces;
  float jitter;           // 1 or 0
  float footprint_scale;  // of ray cones; 0 reads the finest mip level
  float min_roughness;    // after a diffuse bounce
  float clear_roughness;  // 0, or kClearRoughness
  float max_indirect;     // of what one bounced ray adds
  float max_filtered;     // of what one sample gives the denoiser
  int run_samples;        // see kFilmGlow
  float typical_luminance;
  uint has_distant_light;
  uint shows_environment;
  uint has_dispersion;
  uint has_glass;  // then a shadow ray that was only dimmed is traced again, hit by hit
  Image film;
  Image wanted;  // optional: pixels that are 0 get no samples
  Survey survey;
};

struct MeasureEmittersParams {
  SceneData scene;
  BUFFER(uvec4) list;  // a part and a triangle for each pixel, and the bits of the triangle's size
  int width;
  uint count;
  Image radiance;
  uint padding;
};

struct FilmScale {
  float typical_luminance;
  int run_samples;
};

struct JudgePixelsParams {
  FilmScale scale;
  float max_error;
  Image film;
  Image wanted;
};

// The denoiser's images.
const int kSignalVariance = 4;  // of the luminance, after light over albedo, and alpha
const int kSignalChannels = 5;
const int kStillDepth = 0;   // first, as temporal anti-aliasing expects it
const int kStillNormal = 1;  // three channels
const int kStillAlbedo = 4;
const int kStillDepthSlope = 5;
const int kStillChannels = 6;

struct PrepareStillParams {
  FilmScale scale;
  Image film;
  Image signal;
  Image guide;
};

struct FilterStillParams {
  int spacing;
  float typical_luminance;
  Image signal;
  Image guide;
  Image filtered;
};

struct DevelopFilmParams {
  Image film;
  Image signal;  // optional: in place of the film's own light
  Image radiance;
  Image albedo;  // this and the rest are optional
  Image normal;
  Image depth;
};

struct UploadParams {
  BUFFER(vec4) rows;
  ivec2 size;
  Image target;
  uint padding;
};

const int kMaxWhittedBounces = 32;

struct TraceWhittedParams {
  SceneData scene;
  View view;
  EnvironmentData environment;
  AlbedoTables tables;
  Lights lights;
  float footprint_scale;
  vec3 forward;
  float near;
  float weight;
  int max_bounces;
  uint has_shadows;
  Image radiance;
  Image guide;      // optional
  Image clearness;  // optional: what this sample leaves uncovered
  Image rays;       // optional: those of a curved lens
};

PARAMS_END
#endif
