// Parameters of the kernels for curved lenses and for labels.
#ifndef SVETLO_KERNELS_PARAMS_LABELS_H
#define SVETLO_KERNELS_PARAMS_LABELS_H

#include "kernels/params/motion.h"

PARAMS_BEGIN

// A unit direction for each pixel, or 0 where the lens shows nothing.
struct AimRaysParams {
  Lens lens;
  vec2 first_sample;
  Image rays;
};

// Makes a curved lens's picture from a pinhole's.
struct WarpPictureParams {
  Lens pinhole;
  vec2 first_pixel;  // of the pinhole's picture, from its centre
  Image rays;
  Image source;
  Image warped;
};

// What a pixel's surface has by itself. Each is optional, and 0 where there is none.
struct SurfaceLabels {
  Image reach;   // the depth if rasterised, the distance if traced
  Image normal;  // in render space
  Image albedo;
  Image uv;
  Image instance;
  Image material;
  Image label;
};

struct ResolveLabelsParams {
  Visible visible;
  SurfaceLabels labels;
  uint padding;
};

struct TraceLabelsParams {
  SceneData scene;
  View view;
  MotionData to_next;
  MotionData to_previous;
  float near;
  float min_opacity;
  uint passed_flags;  // of the parts that labels do not show
  SurfaceLabels labels;
  Image rays;
  Image next_way;  // these two are optional
  Image previous_way;
  uint padding;
};

const float kNoFlow = 1e10f;

// Where flow leads.
struct OtherFrame {
  Lens lens;
  vec3 from_its_eye;  // to this frame's
  Image way;          // optional: how each surface point moves
  Image flow;         // optional
};

struct DeriveLabelsParams {
  View view;
  Lens lens;
  vec3 world_x;  // these three: the file's axes in render space
  vec3 world_y;
  vec3 world_z;
  vec3 world_eye;
  float camera_flip;  // 1 for OpenCV's axes, -1 for OpenGL's
  OtherFrame next;
  OtherFrame previous;
  Image reach;  // the rest are optional
  Image rays;
  Image render_normal;
  Image depth;
  Image distance;
  Image position;
  Image normal;
  Image camera_normal;
  uint padding;
};

const int kRanks = 6;

// Adds one sample's ids to a matte.
struct RankIdsParams {
  float weight;
  Image ids;
  Image matte;
};

PARAMS_END
#endif
