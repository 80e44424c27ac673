// Parameters of the kernels that work on finished light.
#ifndef SVETLO_KERNELS_PARAMS_POST_H
#define SVETLO_KERNELS_PARAMS_POST_H

#include "kernels/params/lighting.h"

PARAMS_BEGIN

struct FillParams {
  Image target;
  int channels;
  float value;
};

struct PackNoisyParams {
  Image sums;
  Image noisy;
};

struct DenoiseParams {
  View view;
  Projection previous;
  float max_change;    // of visibility: a few times its sampling error, so that more samples converge to no change
  float per_penumbra;  // 1 over the width, in pixels, from which a shadow's edge is filtered in full
  uint padding;
  Image guide;
  Image direct;  // these five are optional
  Image ambient;
  Image motion;
  Image earlier;  // the direct light's visibility
  Image history;
  Image radiance;
};

const int kKeptChannels = 3;  // see store_kept

// It runs at the finished picture's size, on a frame that may be smaller.
struct TemporalAaParams {
  View view;
  Projection previous;
  vec2 scale;  // of the frame's pixels in one of the picture's
  vec2 per_scale;
  vec2 first_pixel;  // the centre of pixel (0, 0), from the picture's
  float max_weight;  // of the earlier samples
  uint is_still;
  uint has_changed;  // the scene, and not only the camera
  uint padding;
  Image radiance;
  Image guide;  // this and the next three are optional
  Image motion;
  Image earlier;
  Image history;
  Image blended;
};

struct AddBackgroundParams {
  View view;
  EnvironmentData environment;
  Image rays;  // optional
  Image radiance;
};

const uint kToneMapNeutral = 0u;
const uint kToneMapAces = 1u;
const uint kToneMapAgx = 2u;
const uint kToneMapNone = 3u;

struct ToneMapParams {
  float exposure;  // a factor
  uint curve;
  vec3 backdrop;  // sRGB, 0 to 1
  uint has_backdrop;
  Image radiance;
  Image color;  // RGBA8 in one channel
};

PARAMS_END
#endif
