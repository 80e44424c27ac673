// The scene as kernels see it. Render space is the file's own, moved so that coordinates stay small, with +Y up.
#ifndef SVETLO_KERNELS_PARAMS_SCENE_H
#define SVETLO_KERNELS_PARAMS_SCENE_H

#include "kernels/params/types.h"

PARAMS_BEGIN

const uint kNoId = 0xFFFFFFFFu;

const uint kPartDoubleSided = 1u;
const uint kPartMirrored = 2u;
const uint kPartMasked = 4u;
const uint kPartBlended = 8u;
const uint kPartHasTangents = 16u;
const uint kPartHasColors = 32u;
const uint kPartHasSecondUvs = 64u;
const uint kPartSphere = 128u;  // these two: a tree with exact shapes holds the shape in place of the triangles
const uint kPartPlane = 256u;
const uint kPartGlass = 512u;
const uint kPartGlows = 1024u;           // emissive or unlit
const uint kPartHiddenFromRays = 2048u;  // only the camera sees it
const uint kPartHasTwins = 4096u;        // see mark_twins

// One primitive of one instance: the unit over which transform and material are uniform.
struct Part {
  uint instance;
  uint material;
  uint flags;
  // Added to a vertex's index, with wrap-around, to find it in the optional streams.
  uint tangent_offset;
  uint color_offset;
  uint second_uv_offset;
};
DECLARE_BUFFER(Part);

// The columns of the map that takes an instance's directions to render space, divided by the longest.
struct Placement {
  vec4 x;  // w: that length
  vec4 y;  // w: the largest coordinate of the instance's origin
  vec4 z;
  vec3 origin;
  uint label;
};
DECLARE_BUFFER(Placement);

// What a texture layer holds: three colour channels and four data channels, all read by one lookup.
const uint kLayerBaseColor = 1u;           // colour
const uint kLayerEmission = 2u;            // colour
const uint kLayerNormal = 4u;              // data x and y
const uint kLayerOcclusion = 8u;           // data x
const uint kLayerMetallicRoughness = 16u;  // data z (roughness) and w
const uint kLayerIsRemapped = 32u;         // it does not simply use the first texture coordinates
// The extensions' layers hold an image as it is, and each reads the channel that glTF gives it.
const uint kLayerSpecular = 0x40u;
const uint kLayerSpecularColor = 0x80u;
const uint kLayerGlossiness = 0x100u;
const uint kLayerCoat = 0x200u;
const uint kLayerCoatRoughness = 0x400u;
const uint kLayerCoatNormal = 0x800u;
const uint kLayerSheenColor = 0x1000u;
const uint kLayerSheenRoughness = 0x2000u;
const uint kLayerTransmission = 0x4000u;
const uint kLayerThickness = 0x8000u;
const uint kLayerIridescence = 0x10000u;
const uint kLayerFilmThickness = 0x20000u;
const uint kLayerAnisotropy = 0x40000u;
const uint kLayerDiffuseTransmission = 0x80000u;
const uint kLayerDiffuseTint = 0x100000u;

struct TextureLayer {
  uint index;  // in its table, or kNoId
  uint contents;
  uint uv_set;
  vec3 to_u;
  vec3 to_v;
};
DECLARE_BUFFER(TextureLayer);

const uint kShadingEmpty = 0u;
const uint kShadingUnlit = 1u;
const uint kShadingShadowCatcher = 2u;
const uint kShadingLit = 3u;
const uint kShadingLayered = 4u;      // it has lobes
const uint kShadingTranslucent = 5u;  // and light from behind comes through one

// What a material has beyond glTF's metallic-roughness model.
const uint kLobeSpecular = 1u;  // its own index of refraction, or colour or textures of the dielectric reflection
const uint kLobeCoat = 2u;
const uint kLobeSheen = 4u;
const uint kLobeGlass = 8u;
const uint kLobeDiffuseTransmission = 16u;
const uint kLobeIridescence = 32u;
const uint kLobeAnisotropy = 64u;
const uint kLobeVolume = 128u;  // the surface bounds a solid
const uint kLobeDispersion = 256u;
const uint kLobePane = 512u;  // at this point, thin glass so smooth that light goes straight through

// Thin glass that is smoother than this blurs less than a pixel does.
const float kPaneRoughness = 0.06f;
// Small lights shine straight through smoother glass, except in the plain estimator: see `sees_through`.
const float kClearRoughness = 0.2f;
// Nearer to 1, rounding would decide which microfacet refracts a ray.
const float kMinIor = 1.003f;

struct LobeData {
  uint present;
  uint first_layer;
  uint layer_count;
  vec3 reflectance;  // of the dielectric, head-on; it may exceed 1 until its texture has been applied
  float ior;
  float dispersion;  // the index changes by this over the square of the wavelength in micrometres
  float coat;
  float coat_roughness;
  float coat_normal_scale;
  vec3 sheen;
  float sheen_roughness;
  float transmission;
  float thickness;
  float diffuse_transmission;
  vec3 diffuse_tint;
  float iridescence;
  float film_ior;
  vec2 film_thickness;  // least and greatest, in nanometres
  float anisotropy;
  vec2 grain;  // the direction of the anisotropy, in tangent space
};

struct MaterialData {
  vec3 base_color;
  float alpha;
  vec3 emission;
  float metallic;
  float roughness;
  float specular;
  float normal_scale;
  float occlusion_strength;
  float alpha_cutoff;
  uint shading_model;
  uint first_layer;
  uint layer_count;
  TextureLayer mask;  // alpha, for cut-outs and blending alike, so that a surface and its shadow agree
  vec4 absorption;    // halvings of each colour for each unit of length inside; w: 1 over the squared index
  float see_through;  // the share of light that its glass lets a shadow ray keep, where that is allowed
  TextureLayer see_through_mask;
  uint may_be_clear;
  LobeData lobes;
};
DECLARE_BUFFER(MaterialData);

struct SceneData {
  BUFFER(uvec4) triangles;  // three vertices, and 1 for a twin
  BUFFER(vec4) vertices;    // two for each: position and u, normal and v
  BUFFER(vec4) tangents;    // each optional stream starts with its default
  BUFFER(vec4) colors;
  BUFFER(vec4) second_uvs;
  BUFFER(Part) parts;
  BUFFER(Placement) placements;
  BUFFER(MaterialData) materials;
  BUFFER(TextureLayer) layers;
  TextureTable textures;
  TextureTable masks;
  // If 0, any-hit queries are stopped by glass, but only dimmed by what may be a pane. Else they go straight through
  // all glass, for want of caustics.
  uint has_clear_shadows;
  uint exact_shapes;  // the flags of the parts whose hits are on the shape itself
};

// Rows that take a point of an instance to the picture: (x / w, y / w) in pixels from its centre, y down, and the
// distance along the camera's axis.
struct Projection {
  vec4 x;
  vec4 y;
  vec4 w;
  vec4 depth;
};
DECLARE_BUFFER(Projection);

// A vector that is linear in the position on the picture.
struct ScreenField {
  vec3 centre;
  vec3 per_x;
  vec3 per_y;
};

// A pixel's point at some depth is origin + depth * direction; its width there is size_at_eye + depth * size_growth.
struct View {
  BUFFER(Projection) projections;  // for each instance
  ScreenField origin;
  ScreenField direction;
  vec2 first_sample;  // where pixel (0, 0) is sampled, from the picture's centre; jitter included
  float size_at_eye;
  float size_growth;
};

const uint kLensPinhole = 0u;
const uint kLensOrthographic = 1u;
const uint kLensDistorted = 2u;  // this and the rest are curved: a View of them is right only in the size of a pixel
const uint kLensFisheye = 3u;
const uint kLensPanorama = 4u;

struct Lens {
  uint kind;
  vec3 right;
  vec3 down;
  vec3 forward;
  vec2 focal;       // pixels for a unit of slope, of length or of angle
  vec2 centre;      // where the axis meets the picture, from the picture's centre
  vec3 radial;      // OpenCV's k1, k2 and k3
  vec3 divisor;     // its k4, k5 and k6; a fisheye has only k4
  vec2 tangential;  // its p2 and p1
};

// The visibility buffer's channels.
const int kVisibleDepthKey = 0;  // reverse Z: 1 / depth, or -depth in an orthographic view
const int kVisiblePart = 1;      // kNoId where empty
const int kVisibleTriangle = 2;
const int kVisibilityChannels = 3;

PARAMS_END
#endif
