// Parameters of the kernels that turn visibility into surfaces.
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

// The inputs of a material's lobes, packed. All zeros stand for none.
const int kWordPresent = 0;
const int kWordReflectance = 1;
const int kWordIor = 2;
const int kWordCoat = 3;  // weight and roughness
const int kWordCoatNormal = 4;
const int kWordSheenColor = 5;
const int kWordFibres = 6;  // sheen's roughness, and anisotropy
const int kWordGrain = 7;
const int kWordTransmissions = 8;  // specular and diffuse
const int kWordDiffuseTint = 9;
const int kWordFilm = 10;  // weight, and 1 over the index
const int kWordFilmThickness = 11;
const int kWordDepthTint = 12;  // what the volume's nominal thickness lets through
const int kLobeWords = 13;

// A facet's fields. A ramp is three: a value at the first corner, and its change towards the other two.
const int kFacetInstance = 0;
const int kFacetFlags = 1;
const int kFacetMaterial = 2;
const int kFacetEdges = 3;        // three functions of three coefficients
const int kFacetDepth = 12;       // a ramp
const int kFacetDepthRange = 15;  // least and greatest
const int kFacetFaceNormal = 17;  // packed
const int kFacetNormal = 18;      // three ramps
const int kFacetRounding = 27;
const int kFacetBulge = 28;    // for each edge
const int kFacetUvs = 31;      // two ramps
const int kFacetTangent = 37;  // three ramps; this and the rest are defined only where the flags say so
const int kFacetHandedness = 46;
const int kFacetColor = 47;      // four ramps
const int kFacetSecondUvs = 59;  // two ramps
const int kFacetFields = 65;

// What a surface kernel looks at. Its parameters have a member of this name.
struct Visible {
  SceneData scene;
  View view;
  Image visibility;
  TextureFilter filtering;
};

struct ResolveMaterialsParams {
  Visible visible;
  Image gbuffer;
  Image emission;  // optional
  Image opacity;   // optional
  Image lobes;     // optional; defined where the shading model has them
};

struct AddGroundParams {
  View view;
  float height;
  float max_depth;
  Image gbuffer;
  uint padding;
};

PARAMS_END
#endif
