// Parameters of the kernels for bounced light and reflections. docs/architecture.md says how they fit together.
#ifndef SVETLO_KERNELS_PARAMS_INDIRECT_H
#define SVETLO_KERNELS_PARAMS_INDIRECT_H

#include "kernels/params/path.h"

PARAMS_BEGIN

// What a ray's hit may be lit by.
struct LitScene {
  SceneData scene;
  EnvironmentData environment;
  AlbedoTables tables;
  Lights lights;
  PathLights glow;  // the emissive surfaces that are sampled; the cache holds the light of the others
  uint has_shadows;
  uint has_glass;
};

// A hash table of the cells of space that rays meet. A record holds a cell's key (0: none), the radiance that its
// surfaces send out, what a white one would reflect of all but the direct lights, and the weights of the two.
struct SurfaceCache {
  vec3 centre;  // cells are laid out from the scene's, in shares of its size
  float per_unit;
  vec3 eye;
  float size_at_eye;  // of a cell
  float size_growth;
  float min_size;
  float max_size;
  float min_growth;  // holds even beyond max_size, for a floor that runs to the horizon
  uint slot_mask;
  Image records;  // optional
};

// Each level's cells are larger, and stand in for missing ones of the level before.
const int kCacheLevels = 3;

// What a walk notes at each of its surfaces. Light is what a white surface would reflect, under a shared exponent.
const int kTrailKeys = 0;  // for each level; 0 if the walk ended before
const int kTrailAlbedo = kCacheLevels;
const int kTrailEmission = kCacheLevels + 1;
const int kTrailDirect = kCacheLevels + 2;
const int kTrailGlow = kCacheLevels + 3;   // from a sampled emissive surface
const int kTrailFound = kCacheLevels + 4;  // by the ray that leaves, apart from the next surface's own light
const int kTrailTint = kCacheLevels + 5;   // what glass on that ray lets through
const int kTrailWords = kCacheLevels + 6;
// After them comes one more word: 1 if the last ray met a surface that has no cell.

struct WalkSceneParams {
  LitScene lit;
  View view;
  SurfaceCache cache;
  vec2 picture;  // the view's size
  float near;
  float gloss_falloff;  // see traced_share; 0 if nothing is traced
  uint first_walk;
  int row_length;
  uint seed;
  int max_bounces;
  int first_sample;
  int sample_count;
  Image trail;
  uint padding;
};

// A round's changes to the cache are sums of integers, so that their order does not matter. For each slot, `claims`
// has the greatest key that wants it and the two peaks that its sums are fractions of.
const float kDepositScale = 4096.0f;
const float kWeightScale = 256.0f;
const int kDepositRecords = 2;

struct ClaimCellsParams {
  SurfaceCache cache;
  int surface_count;
  Image trail;
  Image deposits;  // for each surface: its keys and the two kinds of light
  Image claims;
};
const int kDepositWords = kCacheLevels + 2;

struct DepositLightParams {
  SurfaceCache cache;
  int surface_count;
  float new_weight;  // of a sample in the coarser levels, if its finer cell is new
  Image deposits;
  Image claims;
  Image sums;
  uint padding;
};

struct SettleCacheParams {
  int row_length;
  float kept;  // of the weight of earlier samples
  float min_weight;
  uint seed;
  uint clears;
  Image records;
  Image claims;
  Image sums;
};

// A probe is a pixel of a small picture. It has the G-buffer's last four channels, with a depth of 0 where empty.
const int kProbeGloss = 4;    // then its lobe's roughness and head-on reflectance, as a pair
const int kProbeDiffuse = 5;  // the share of its rays that leave from the far side, and its albedo
const int kProbeSurfaceChannels = 6;

struct PlaceProbesParams {
  SceneData scene;
  View view;
  float near;
  float rounding_share;  // of a probe's width
  Image surfaces;
  Image visibility;  // optional
};

// The means of a probe's rays. The sky is kept as the share of it that gets through, so that the pixel's own, exact
// lookup of the environment can be scaled by it.
const int kMeanCount = 0;
const int kMeanBounced = 1;  // three channels
const int kMeanSkySeen = 4;
const int kMeanSky = 5;
const int kMeanGlossBounced = 6;  // the same four, in luminance, under a rough glossy lobe
const int kMeanGloss = 7;
const int kMeanGlossSkySeen = 8;
const int kMeanGlossSky = 9;
const int kMeanAim = 10;  // three channels: the rays' directions, weighted by the next
const int kMeanSquare = 13;
const int kMeanLuminance = 14;
const int kMeanRecent = 15;  // the luminance of the last few frames
const int kMeanContact = 16;
const int kMeanChannels = 17;

const float kRecentFrames = 3.0f;

// What each of a round's rays weighs, and where they aim.
const int kRoundWeight = 0;  // 0: none is traced
const int kRoundRecentWeight = 1;
const int kRoundContactWeight = 2;
const int kRoundAim = 3;
const int kRoundFocus = 4;
const int kRoundChannels = 5;

struct RecallProbesParams {
  View view;
  Projection previous;  // from render space, to the earlier probes
  float new_count;
  float max_count;
  float max_contact_count;
  float max_error;  // a probe with less gets no rays
  Image surfaces;
  Image motion;  // this and the next two are optional
  Image earlier_means;
  Image earlier_light;
  Image means;
  Image round;
};

struct ProbeSampling {
  int ray_bits;
  uint seed;
};

struct GatherLightParams {
  LitScene lit;
  View view;
  SurfaceCache cache;
  ProbeSampling sampling;
  int ray_count;
  Image surfaces;
  Image round;
  Image means;
};

struct TraceContactParams {
  View view;
  ProbeSampling sampling;
  int ray_count;
  float radius;         // a length,
  float radius_probes;  // and more in widths of a probe
  Image surfaces;
  Image round;
  Image means;
};

struct FilterProbesParams {
  View view;
  int spacing;
  float sharpness;   // how strongly a difference in light, measured by its noise, keeps neighbours apart
  float tolerance;   // off the plane, in widths of a probe
  float per_turn;    // 1 over what the cosine between normals may lack
  float per_enough;  // 1 over the rays that leave a probe with no need of unlike neighbours
  Image surfaces;
  Image means;
  Image filtered;
};

struct ResolveProbesParams {
  View view;
  float recent_count;   // of rays in kMeanRecent; 0 if it is not kept
  float contact_doubt;  // in rays
  Image surfaces;
  Image means;
  Image filtered;
  Image light;
};

struct UpsampleProbesParams {
  View view;
  ProbeGrid probes;
  Image gbuffer;
  Image surroundings;
};

// Which pixels get a reflection ray, apart from those that need every one.
struct Rota {
  int turn;     // of each four; -1: all; 4: none
  int resting;  // the colour of the squares of a chessboard that get none; -1: neither
};
const int kRotaSquareShift = 6;

struct TraceReflectionsParams {
  LitScene lit;
  EnvironmentData background;  // with its suns, which no highlight stands for behind glass
  View view;
  SurfaceCache cache;
  ProbeGrid probes;
  Projection to_probes;
  float gloss_falloff;
  float footprint_scale;
  int max_bounces;
  int branches;  // 2 if there may be refraction
  Rota rota;
  float level_dither;
  int sample_bits;
  int first_ray;
  uint seed;
  int first_sample;
  int sample_count;
  Image gbuffer;
  Image lobes;  // these two are optional
  Image surroundings;
  Image echo;
};

// What the reflections of a pixel's samples add up to, packed. Where the first is 0 there are none.
const int kGlossyWeight = 0;  // what the surface makes of the light
const int kGlossySky = 1;     // that times the prefiltered environment
const int kGlossyFound = 2;   // the light from the scene
const int kGlossyRays = 3;    // the sky's share 8, half the root of the rays' weight 8, 1 over the distance 16
const int kGlossyLobe = 4;    // normal 12:12, roughness 8
const int kGlossyDepth = 5;
const int kGlossyChannels = 6;

struct PackReflectionsParams {
  Image sums;
  Image glossy;
};

// Light from the scene and the sky's share, as store_kept packs them; then the luminance's variance, whose lower half
// holds 1 over the distance.
const int kReflectedVariance = 3;
const int kReflectedChannels = 4;

struct AccumulateReflectionsParams {
  View view;
  Projection previous;
  float max_frames;
  float haste;  // how soon earlier frames that disagree are dropped
  Rota rota;
  Image glossy;
  Image motion;  // this and the next are optional
  Image earlier;
  Image reflected;
};

struct FilterReflectionsParams {
  View view;
  int spacing;
  Image glossy;
  Image reflected;
  Image filtered;  // one of these two
  Image radiance;
  uint padding;
};

PARAMS_END
#endif
