#include "io/gltf/materials.h"

#include <cmath>

#include "io/gltf/factor.h"
#include "io/gltf/selection.h"
#include "io/gltf/uri.h"
#include "io/gltf/warnings.h"
#include "io/image.h"

namespace svetlo::gltf {
namespace {

// OpenGL's numbers, which glTF borrows.
constexpr uint64_t kNearest = 9728;
constexpr uint64_t kRepeat = 10497;
constexpr uint64_t kClampToEdge = 33071;
constexpr uint64_t kMirroredRepeat = 33648;

Wrap read_wrap(const Json& field) {
  switch (field.integer_or(kRepeat)) {
    case kRepeat:
      return Wrap::kRepeat;
    case kClampToEdge:
      return Wrap::kClamp;
    case kMirroredRepeat:
      return Wrap::kMirror;
    default:
      field.reject("{} is not a wrap mode", field.integer());
  }
}

Sampler read_sampler(const Json& sampler) {
  return {.wrap_u = read_wrap(sampler["wrapS"]),
          .wrap_v = read_wrap(sampler["wrapT"]),
          .nearest = sampler["magFilter"].integer_or(0) == kNearest};
}

/// KHR_texture_transform: scale, then turn about the origin (anticlockwise, with v pointing down), then offset.
UvMapping read_mapping(const Json& transform, uint32_t set) {
  const vec2 scale = read_factors<2>(transform["scale"], 1, -kHugeFactor, kHugeFactor);
  const vec2 offset = read_factors<2>(transform["offset"], 0, -kHugeFactor, kHugeFactor);
  const double angle = transform["rotation"].number_or(0);
  return {.set = set,
          .to_u = {std::cos(angle) * scale.x, std::sin(angle) * scale.y, offset.x},
          .to_v = {-std::sin(angle) * scale.x, std::cos(angle) * scale.y, offset.y}};
}

AlphaMode read_alpha_mode(const Json& field) {
  const std::string_view mode = field.text_or("OPAQUE");
  if (mode == "OPAQUE") return AlphaMode::kOpaque;
  if (mode == "MASK") return AlphaMode::kMask;
  if (mode == "BLEND") return AlphaMode::kBlend;
  field.reject("must be OPAQUE, MASK or BLEND, not {}", mode);
}

SourceImage read_image(const Document& document, const Json& json) {
  const Json uri = json["uri"];
  if (!uri && !json["bufferView"]) json.reject("needs a uri or a bufferView");
  const SharedBytes bytes =
      uri ? document.read_uri(uri) : document.read_view(json["bufferView"].follow(document["bufferViews"]));
  const std::string_view name = uri && !is_data_uri(uri.text()) ? uri.text() : json["name"].text_or("");
  SourceImage image = open_image(bytes, name.empty() ? json.location() : fmt::format("{} ({})", json.location(), name));
  image.name = name.empty() ? json.path() : name;
  return image;
}

struct MaterialReader {
  const Document& document;
  Warnings& warnings;
  Selection images;

  std::optional<TextureUse> read_texture(const Json& info) {
    if (!info) return std::nullopt;
    const Json texture = info["index"].follow(document["textures"]);
    const Json transform = info["extensions"]["KHR_texture_transform"];
    const uint64_t set = transform["texCoord"].integer_or(info["texCoord"].integer_or(0));
    if (!texture["source"]) {
      warn_once(warnings, "textures with no PNG or JPEG source are left out");
      return std::nullopt;
    }
    if (set > 1) {
      warn_once(warnings, "textures on coordinates past TEXCOORD_1 are left out");
      return std::nullopt;
    }
    const Json sampler = texture["sampler"];
    return TextureUse{.image = images.add(texture["source"].follow(document["images"])),
                      .sampler = sampler ? read_sampler(sampler.follow(document["samplers"])) : Sampler{},
                      .mapping = read_mapping(transform, set)};
  }

  float read_specular(const Json& extension) {
    if (extension["specularTexture"] || extension["specularColorTexture"] ||
        extension["specularColorFactor"].vector_or(dvec3(1)) != dvec3(1)) {
      warn_once(warnings, "the colour and textures of KHR_materials_specular are ignored");
    }
    return read_factor(extension["specularFactor"], 1);
  }

  Material read(const Json& json) {
    const Json pbr = json["pbrMetallicRoughness"];
    const Json extensions = json["extensions"];
    const Json strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"];
    return {
        .name = std::string(json["name"].text_or("")),
        .base_color = read_factors<4>(pbr["baseColorFactor"], 1),
        .metallic = read_factor(pbr["metallicFactor"], 1),
        .roughness = read_factor(pbr["roughnessFactor"], 1),
        .specular = read_specular(extensions["KHR_materials_specular"]),
        // Before the strength extension, exporters put the strength in the factor, so that may exceed 1.
        .emission =
            read_factors<3>(json["emissiveFactor"], 0, 0, kHugeFactor) * read_factor(strength, 1, 0, kHugeFactor),
        .normal_scale = read_factor(json["normalTexture"]["scale"], 1, -kHugeFactor, kHugeFactor),
        .occlusion_strength = read_factor(json["occlusionTexture"]["strength"], 1),
        .alpha_mode = read_alpha_mode(json["alphaMode"]),
        .alpha_cutoff = read_factor(json["alphaCutoff"], 0.5, 0, kHugeFactor),
        .double_sided = json["doubleSided"].flag(),
        .unlit = static_cast<bool>(extensions["KHR_materials_unlit"]),
        .base_color_texture = read_texture(pbr["baseColorTexture"]),
        .metallic_roughness_texture = read_texture(pbr["metallicRoughnessTexture"]),
        .normal_texture = read_texture(json["normalTexture"]),
        .occlusion_texture = read_texture(json["occlusionTexture"]),
        .emission_texture = read_texture(json["emissiveTexture"]),
    };
  }
};

}  // namespace

void read_materials(const Document& document, ThreadPool& pool, Model& model) {
  MaterialReader reader{document, model.warnings};
  for (const Json& material : document["materials"].items()) model.materials.push_back(reader.read(material));

  const std::vector<Json>& images = reader.images.elements();
  model.images.resize(images.size());
  pool.for_each(images.size(), [&](size_t index) { model.images[index] = read_image(document, images[index]); });
}

}  // namespace svetlo::gltf
