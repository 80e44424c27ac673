// Parameters of the kernels that turn visibility into surfaces and labels.
#ifndef SVETLO_KERNELS_PARAMS_SURFACE_H
#define SVETLO_KERNELS_PARAMS_SURFACE_H

#include "kernels/params/scene.h"

PARAMS_BEGIN

// The G-buffer's channels. Only kGBufferMaterial is defined where the shading model is kShadingEmpty.
const int kGBufferMaterial = 0;      // roughness 8, metallic 8, occlusion 6, specular 6, shading model 4
const int kGBufferBaseColor = 1;     // square roots, 11:11:10
const int kGBufferNormal = 2;        // octahedral, 16:16
const int kGBufferDepth = 3;         // along the camera's axis
const int kGBufferSmoothNormal = 4;  // before normal mapping, 10:10:10
const int kGBufferFaceNormal = 5;    // 10:10:10
const int kGBufferClearance = 6;     // how far rays start from the surface: for rounding, and for faceting
const int kGBufferChannels = 7;

struct TextureFilter {
  float footprint_scale;  // below 1 when several samples share a pixel
  int max_anisotropy;
};

struct ResolveMaterialsParams {
  SceneData scene;
  View view;
  TextureFilter filtering;
  Image visibility;
  Image gbuffer;
  Image emission;  // optional
  Image opacity;   // optional
};

struct ResolveLabelsParams {
  SceneData scene;
  View view;
  TextureFilter filtering;
  Image visibility;
  Image depth;  // each output is optional
  Image normal;
  Image instance;
};

struct AddGroundParams {
  View view;
  float height;
  float max_depth;
  Image gbuffer;
};

struct VelocityParams {
  View view;
  Projection previous;  // from render space
  Image guide;
  Image velocity;  // pixels from here to the same point in the previous frame
};

PARAMS_END
#endif
