// A scene as plain data, in glTF's conventions. Readers guarantee what the comments state; nothing checks it again.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/math.h"
#include "scene/rig.h"
#include "svetlo/camera.h"

namespace svetlo {

/// The longest side of a texture.
inline constexpr int kMaxTextureSide = 16384;

/// A picture that stays encoded until a frame needs it.
struct SourceImage {
  std::string name;
  Size size;               // 1 to kMaxTextureSide
  bool has_alpha = false;  // false if every pixel is known to be opaque
  size_t encoded_bytes = 0;
  /// Fills `size` RGBA8 pixels, top row first, or throws `Error`. May be called from any thread, more than once.
  std::function<void(std::span<uint8_t>)> decode;
};

enum class Wrap : uint8_t { kRepeat, kClamp, kMirror };

struct Sampler {
  Wrap wrap_u = Wrap::kRepeat;
  Wrap wrap_v = Wrap::kRepeat;
  bool nearest = false;  // when magnifying; minification is always filtered
  bool operator==(const Sampler&) const = default;
};

/// How a material finds its place on a texture.
struct UvMapping {
  uint32_t set = 0;    // 0 or 1; a primitive that lacks the set reads (0, 0)
  vec3 to_u{1, 0, 0};  // u' = dot(to_u, (u, v, 1))
  vec3 to_v{0, 1, 0};
  uint32_t driver = 0;  // if a clip moves it, its texture's place in `textures_of`, plus one
  bool operator==(const UvMapping&) const = default;
};

struct TextureUse {
  uint32_t image = 0;
  Sampler sampler;
  UvMapping mapping;
};

enum class AlphaMode : uint8_t { kOpaque, kMask, kBlend };

// glTF's KHR_materials_ extensions. Each texture scales the factor of its name by the channel given.

struct Clearcoat {
  float weight = 0;
  float roughness = 0;
  float normal_scale = 1;
  std::optional<TextureUse> weight_texture;     // red
  std::optional<TextureUse> roughness_texture;  // green
  std::optional<TextureUse> normal_texture;
};

struct Sheen {
  vec3 color{0};
  float roughness = 0;
  std::optional<TextureUse> color_texture;
  std::optional<TextureUse> roughness_texture;  // alpha
};

struct Transmission {
  float weight = 0;
  std::optional<TextureUse> weight_texture;  // red
};

/// With a thickness, the mesh bounds a solid that refracts and absorbs. Without one it is a thin wall.
struct Volume {
  float thickness = 0;  // in the mesh's units
  vec3 attenuation_color{1};
  float attenuation_distance = kInfinity;       // in the scene's units; more than 0
  float dispersion = 0;                         // 20 over the Abbe number
  std::optional<TextureUse> thickness_texture;  // green
};

struct Iridescence {
  float weight = 0;
  float ior = 1.3F;
  float min_thickness = 100;  // nanometres
  float max_thickness = 400;
  std::optional<TextureUse> weight_texture;     // red
  std::optional<TextureUse> thickness_texture;  // green, from the least to the greatest
};

struct Anisotropy {
  float strength = 0;
  float rotation = 0;                 // radians from the tangent towards the bitangent
  std::optional<TextureUse> texture;  // red and green: a direction; blue: strength
};

struct DiffuseTransmission {
  float weight = 0;
  vec3 color{1};
  std::optional<TextureUse> weight_texture;  // alpha
  std::optional<TextureUse> color_texture;
};

/// The defaults are those of glTF's default material. Every number is finite and in its range.
struct Material {
  std::string name;
  vec4 base_color{1};
  float metallic = 1;
  float roughness = 1;
  float specular = 1;  // scales the dielectric reflection; 0 leaves a Lambertian surface
  vec3 emission{0};    // cd/m²
  float normal_scale = 1;
  float occlusion_strength = 1;
  AlphaMode alpha_mode = AlphaMode::kOpaque;
  float alpha_cutoff = 0.5F;
  bool double_sided = false;
  bool unlit = false;
  std::optional<TextureUse> base_color_texture;
  std::optional<TextureUse> metallic_roughness_texture;
  std::optional<TextureUse> normal_texture;
  std::optional<TextureUse> occlusion_texture;
  std::optional<TextureUse> emission_texture;

  float ior = 1.5F;  // from 1 up, or 0 for infinity: then `specular_color` is the reflectance itself
  vec3 specular_color{1};
  std::optional<TextureUse> specular_texture;  // alpha
  std::optional<TextureUse> specular_color_texture;
  std::optional<TextureUse> glossiness_texture;  // alpha scales 1 - roughness
  Clearcoat clearcoat;
  Sheen sheen;
  Transmission transmission;
  Volume volume;
  Iridescence iridescence;
  Anisotropy anisotropy;
  DiffuseTransmission diffuse_transmission;
};

/// The addresses of all of a material's textures. It may be const.
template <class SomeMaterial>
auto textures_of(SomeMaterial& m) {
  return std::array{&m.base_color_texture,
                    &m.metallic_roughness_texture,
                    &m.normal_texture,
                    &m.occlusion_texture,
                    &m.emission_texture,
                    &m.specular_texture,
                    &m.specular_color_texture,
                    &m.glossiness_texture,
                    &m.clearcoat.weight_texture,
                    &m.clearcoat.roughness_texture,
                    &m.clearcoat.normal_texture,
                    &m.sheen.color_texture,
                    &m.sheen.roughness_texture,
                    &m.transmission.weight_texture,
                    &m.volume.thickness_texture,
                    &m.iridescence.weight_texture,
                    &m.iridescence.thickness_texture,
                    &m.anisotropy.texture,
                    &m.diffuse_transmission.weight_texture,
                    &m.diffuse_transmission.color_texture};
}

/// All of a material, textures aside, that a mesh's vertices, part flags and ray tree may depend on.
inline std::array<int, 7> geometry_traits(const Material& material) {
  return {static_cast<int>(material.alpha_mode),
          material.double_sided,
          material.transmission.weight > 0,
          material.diffuse_transmission.weight > 0,
          material.volume.thickness > 0,
          material.anisotropy.strength > 0,
          material.clearcoat.weight > 0 && material.clearcoat.normal_texture};
}

/// What a primitive's triangles stand for, in the mesh's space. Pipelines that trace every ray meet the shape itself.
enum class ExactShape : uint8_t {
  kNone,
  kSphere,  // of radius 1 about the origin
  kPlane,   // z = 0, from -1 to 1 in x and y, facing +Z
};

/// What a morph target adds to each attribute at full weight. Each is empty or as long as the primitive's own.
struct MorphTarget {
  std::vector<vec3> positions;
  std::vector<vec3> normals;
  std::vector<vec4> tangents;  // w is 0
  std::array<std::vector<vec2>, 2> uvs;
  std::vector<vec4> colors;
};

struct Influence {
  uint32_t joint;
  float weight;  // a vertex's add up to 1
};

/// Triangles of one material. Each attribute is empty or as long as `positions`, and all values are finite.
struct Primitive {
  std::vector<vec3> positions;
  std::vector<vec3> normals;   // unit or zero; where there is none, the face's own is used
  std::vector<vec4> tangents;  // w is the handedness, 1 or -1
  std::array<std::vector<vec2>, 2> uvs;
  std::vector<vec4> colors;       // linear
  std::vector<uint32_t> indices;  // three to a triangle, counter-clockwise, in range
  uint32_t material = 0;          // in range
  ExactShape exact = ExactShape::kNone;
  std::vector<MorphTarget> targets;
  uint32_t influences_per_vertex = 0;
  std::vector<Influence> influences;
};

struct Mesh {
  std::string name;
  std::vector<Primitive> primitives;
};

inline constexpr uint8_t kCameraRays = 1;
inline constexpr uint8_t kSecondaryRays = 2;  // shadows, reflections and bounces

/// As it is at rest, but for a skin or morph targets: those take a `Pose`.
struct Instance {
  std::string name;
  uint32_t mesh = 0;
  dmat4 world_from_mesh{1};  // affine and finite; may be mirrored or singular
  uint8_t ray_mask = 0xFF;   // a ray sees the instance if their masks share a bit
  bool is_endless = false;   // a floor to the horizon: it counts in no bounds, so it sets neither framing nor scale
  uint32_t label = 0;        // for the `label` output
  /// Empty, or one for each primitive in place of its own, with the same textures and `geometry_traits`.
  std::vector<uint32_t> materials;
  bool is_visible = true;
};

struct Light {
  enum class Type : uint8_t { kSun, kPoint, kSpot, kRectangle };

  std::string name;
  Type type = Type::kPoint;
  vec3 intensity{1};  // lux for a sun, cd/m² for a rectangle, else candela; colour included
  dvec3 position{0};
  dvec3 direction{0, 0, -1};  // unit; the way that the light travels
  double range = 0;           // 0 is unlimited
  double inner_cone = 0;      // radians from the axis
  double outer_cone = kPi / 4;
  double sun_diameter = glm::radians(0.53);
  dvec2 size{1};         // of a rectangle, which is centred on `position` and shines from one side
  dvec3 right{1, 0, 0};  // along its width: unit, and at right angles to `direction`
  bool is_visible = true;
};

struct Clip {
  std::string name;
  double seconds = 0;
};

/// What annotations count as one thing: an entry of a scene file.
struct Object {
  std::string name;
  uint32_t label = 0;
  dmat4 world_from_object{1};  // from the coordinates of its model's file
  Range instances;
};

class WarningLog;

struct Model {
  std::vector<SourceImage> images;
  std::vector<Material> materials;
  std::vector<Mesh> meshes;
  std::vector<Instance> instances;  // the `instance` output is the index here plus one
  std::vector<Object> objects;      // empty: each instance is one
  std::vector<Light> lights;
  std::vector<Camera> cameras;
  std::vector<Clip> clips;
  std::vector<Rig> rigs;                            // one for each file in which something moves or is deformed
  std::vector<std::filesystem::path> source_files;  // every file that it is made of, so that no output replaces one
  std::vector<std::string> warnings;                // what the file holds that the picture will not show
  std::vector<std::shared_ptr<WarningLog>> late_warnings;  // of damage that only decoding a texture finds
  std::vector<std::string> scenes;                         // these two: the names of all that its file offers
  std::vector<std::string> variants;
  /// One of the six axes: where the sky is. No coordinate depends on it.
  dvec3 up{0, 1, 0};
};

/// Radiance from all round, equirectangular: u = 0.5 + atan2(z, x) / 2pi, +Y in the top row.
struct EnvironmentMap {
  Size size;
  std::vector<vec3> radiance;  // finite and not negative
};

}  // namespace svetlo
