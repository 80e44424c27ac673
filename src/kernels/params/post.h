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
  float max_change;  // of visibility: a few times its sampling error, so that more samples converge to no change
  Image guide;
  Image direct;  // each of these two is optional
  Image ambient;
  Image radiance;
  uint padding;
};

struct TemporalAaParams {
  ivec2 size;
  Image radiance;
  Image velocity;
  Image previous;  // optional: there is none after a cut
  Image blended;
  Image history;  // a copy that later passes leave alone
};

struct AddBackgroundParams {
  View view;
  EnvironmentData environment;
  Image radiance;
  uint padding;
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
