// Materials as MTL, FBX and COLLADA describe them, and their nearest likeness among glTF's.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "io/assets.h"
#include "scene/model.h"

namespace svetlo::mesh {

/// A grey plastic, seen from both sides.
Material default_material();

enum MapKind : uint8_t {
  kDiffuseMap,
  kOpacityMap,
  kNormalMap,  // or a height map, which is told by being grey
  kEmissionMap,
  kSpecularMap,
  kRoughnessMap,
  kMetallicMap,
  kMapKinds,
};

struct MapOptions {
  uint32_t set = 0;
  vec2 offset{0};  // these two: with v running up
  vec2 scale{1};
  float strength = 1;          // of a normal map
  std::optional<int> channel;  // of a map of one number
  Sampler sampler;
};

struct TextureMap {
  std::string file;  // none if empty
  MapOptions options;
};

/// They may be out of range, or not finite. Colours are linear.
struct ClassicFactors {
  std::optional<vec3> diffuse;
  std::optional<vec3> specular;
  vec3 emission{0};
  std::optional<float> shininess;  // Phong's exponent
  float opacity = 1;
  float ior = 1.5F;
  int illumination = 2;  // MTL's number for the model
  // Physically based.
  std::optional<float> roughness;
  std::optional<float> metallic;
  float sheen = 0;
  float clearcoat = 0;
  float clearcoat_roughness = 0;
  float anisotropy = 0;
  float anisotropy_turns = 0;
  float transmission = 0;
};

struct ClassicMaterial {
  std::string name;
  ClassicFactors factors;
  std::array<TextureMap, kMapKinds> maps;
  std::filesystem::path folder;  // from which the maps' names count, if not the model's
};

/// Adds to the model the images that its materials use, each once.
class MaterialMaker {
 public:
  MaterialMaker(const Assets& assets, Model& model) : assets_(assets), model_(model) {}

  /// Maps that name `file` get these bytes.
  void embed(const std::string& file, SharedBytes bytes) { embedded_[file] = std::move(bytes); }
  [[nodiscard]] bool has_embedded(const std::string& file) const { return embedded_.contains(file); }

  Material make(const ClassicMaterial& classic);

 private:
  /// A map whose image has opened, or else a null `image`.
  struct Opened {
    const SourceImage* image = nullptr;
    MapOptions options;
  };
  enum class Recipe : uint8_t { kPlain, kColorAndOpacity, kRoughnessAndMetal, kNormals };

  Opened open(const TextureMap& map, const std::filesystem::path& folder);
  std::optional<TextureUse> use(Recipe recipe, const Opened& first, const Opened& second);

  const Assets& assets_;
  Model& model_;
  size_t made_ = 0;
  std::map<std::string, SharedBytes> embedded_;
  std::map<std::pair<std::string, std::string>, std::optional<SourceImage>> opened_;  // by folder and name
  std::map<std::tuple<Recipe, const SourceImage*, const SourceImage*, int, int>, uint32_t> places_;
};

}  // namespace svetlo::mesh
