#include "io/gltf/materials.h"

#include <cmath>

#include "io/gltf/extensions.h"
#include "io/gltf/factor.h"
#include "io/gltf/selection.h"
#include "io/gltf/uri.h"
#include "io/gltf/warnings.h"
#include "io/ktx.h"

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

UvMapping read_mapping(const Json& transform, uint32_t set) {
  return make_mapping(set, transform["offset"].vector_or(dvec2(0)), transform["rotation"].number_or(0),
                      transform["scale"].vector_or(dvec2(1)));
}

AlphaMode read_alpha_mode(const Json& field) {
  const std::string_view mode = field.text_or("OPAQUE");
  if (mode == "OPAQUE") return AlphaMode::kOpaque;
  if (mode == "MASK") return AlphaMode::kMask;
  if (mode == "BLEND") return AlphaMode::kBlend;
  field.reject("must be OPAQUE, MASK or BLEND, not {}", mode);
}

float read_normal_scale(const Json& info) { return read_factor(info["scale"], 1, -kHugeFactor, kHugeFactor); }

/// KHR_materials_ior allows 0, for infinity, and nothing else below 1.
float read_ior(const Json& field) { return field.number_or(1) == 0 ? 0 : read_factor(field, 1.5, 1, kHugeFactor); }

std::optional<SourceImage> read_image(const Document& document, const Json& json) {
  const Assets& assets = document.assets();
  const Json uri = json["uri"];
  if (uri && !is_data_uri(uri.text())) return assets.open_texture(uri.text());

  const std::string_view own_name = json["name"].text_or("");
  const std::string name = own_name.empty() ? json.path() : fmt::format("{} ({})", own_name, json.path());
  SharedBytes bytes;
  try {
    bytes = uri ? read_data_uri(uri.text()) : document.read_view(json["bufferView"].follow(document["bufferViews"]));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput) throw;
    assets.leave_out("texture", name, error.what());
    return std::nullopt;
  }
  return assets.open_texture(bytes, name);
}

/// The field that names a texture's image. Absent if it has none that can be read.
Json choose_source(const Document& document, const Json& texture) {
  if (const Json webp = texture["extensions"]["EXT_texture_webp"]["source"]) return webp;
  const Json basis = texture["extensions"]["KHR_texture_basisu"];
  if (!basis["source"] || (texture["source"] && !ktx_obstacle().empty())) return texture["source"];
  if (!ktx_obstacle().empty() && is_required(document, "KHR_texture_basisu")) basis.reject("{}", ktx_obstacle());
  return basis["source"];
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
    const Json source = choose_source(document, texture);
    if (!source) {
      document.assets().leave_out("texture", texture.path(), "it has no image in a format that Svetlo reads");
      return std::nullopt;
    }
    if (set > 1) {
      warn_once(warnings, "textures on coordinates past TEXCOORD_1 are left out");
      return std::nullopt;
    }
    const Json sampler = texture["sampler"];
    return TextureUse{.image = images.add(source.follow(document["images"])),
                      .sampler = sampler ? read_sampler(sampler.follow(document["samplers"])) : Sampler{},
                      .mapping = read_mapping(transform, set)};
  }

  Clearcoat read_clearcoat(const Json& json) {
    return {.weight = read_factor(json["clearcoatFactor"], 0),
            .roughness = read_factor(json["clearcoatRoughnessFactor"], 0),
            .normal_scale = read_normal_scale(json["clearcoatNormalTexture"]),
            .weight_texture = read_texture(json["clearcoatTexture"]),
            .roughness_texture = read_texture(json["clearcoatRoughnessTexture"]),
            .normal_texture = read_texture(json["clearcoatNormalTexture"])};
  }

  Sheen read_sheen(const Json& json) {
    return {.color = read_factors<3>(json["sheenColorFactor"], 0),
            .roughness = read_factor(json["sheenRoughnessFactor"], 0),
            .color_texture = read_texture(json["sheenColorTexture"]),
            .roughness_texture = read_texture(json["sheenRoughnessTexture"])};
  }

  Transmission read_transmission(const Json& json) {
    return {.weight = read_factor(json["transmissionFactor"], 0),
            .weight_texture = read_texture(json["transmissionTexture"])};
  }

  Volume read_volume(const Json& json, const Json& dispersion) {
    // JSON has no infinity, and some exporters write 0 in its place.
    const float distance = read_factor(json["attenuationDistance"], 0, 0, kHugeFactor);
    return {.thickness = read_factor(json["thicknessFactor"], 0, 0, kHugeFactor),
            .attenuation_color = read_factors<3>(json["attenuationColor"], 1),
            .attenuation_distance = distance > 0 ? distance : Volume{}.attenuation_distance,
            .dispersion = read_factor(dispersion["dispersion"], 0, 0, kHugeFactor),
            .thickness_texture = read_texture(json["thicknessTexture"])};
  }

  Iridescence read_iridescence(const Json& json) {
    return {.weight = read_factor(json["iridescenceFactor"], 0),
            .ior = read_factor(json["iridescenceIor"], 1.3, 1, kHugeFactor),
            .min_thickness = read_factor(json["iridescenceThicknessMinimum"], 100, 0, kHugeFactor),
            .max_thickness = read_factor(json["iridescenceThicknessMaximum"], 400, 0, kHugeFactor),
            .weight_texture = read_texture(json["iridescenceTexture"]),
            .thickness_texture = read_texture(json["iridescenceThicknessTexture"])};
  }

  Anisotropy read_anisotropy(const Json& json) {
    return {.strength = read_factor(json["anisotropyStrength"], 0),
            .rotation = read_factor(json["anisotropyRotation"], 0, -kHugeFactor, kHugeFactor),
            .texture = read_texture(json["anisotropyTexture"])};
  }

  DiffuseTransmission read_diffuse_transmission(const Json& json) {
    return {.weight = read_factor(json["diffuseTransmissionFactor"], 0),
            .color = read_factors<3>(json["diffuseTransmissionColorFactor"], 1),
            .weight_texture = read_texture(json["diffuseTransmissionTexture"]),
            .color_texture = read_texture(json["diffuseTransmissionColorTexture"])};
  }

  Material read_metallic_roughness(const Json& json) {
    const Json pbr = json["pbrMetallicRoughness"];
    const Json specular = json["extensions"]["KHR_materials_specular"];
    return {.base_color = read_factors<4>(pbr["baseColorFactor"], 1),
            .metallic = read_factor(pbr["metallicFactor"], 1),
            .roughness = read_factor(pbr["roughnessFactor"], 1),
            .specular = read_factor(specular["specularFactor"], 1),
            .base_color_texture = read_texture(pbr["baseColorTexture"]),
            .metallic_roughness_texture = read_texture(pbr["metallicRoughnessTexture"]),
            .ior = read_ior(json["extensions"]["KHR_materials_ior"]["ior"]),
            .specular_color = read_factors<3>(specular["specularColorFactor"], 1, 0, kHugeFactor),
            .specular_texture = read_texture(specular["specularTexture"]),
            .specular_color_texture = read_texture(specular["specularColorTexture"])};
  }

  /// A dielectric of infinite index reflects exactly its specular colour, so this conversion loses nothing.
  Material read_specular_glossiness(const Json& json) {
    const std::optional<TextureUse> texture = read_texture(json["specularGlossinessTexture"]);
    return {.base_color = read_factors<4>(json["diffuseFactor"], 1),
            .metallic = 0,
            .roughness = 1 - read_factor(json["glossinessFactor"], 1),
            .base_color_texture = read_texture(json["diffuseTexture"]),
            .ior = 0,
            .specular_color = read_factors<3>(json["specularFactor"], 1),
            .specular_color_texture = texture,
            .glossiness_texture = texture};
  }

  Material read(const Json& json) {
    const Json extensions = json["extensions"];
    const Json specular_glossiness = extensions["KHR_materials_pbrSpecularGlossiness"];
    Material material =
        specular_glossiness ? read_specular_glossiness(specular_glossiness) : read_metallic_roughness(json);
    material.name = json["name"].text_or("");
    // Before the strength extension, exporters put the strength in the factor, so that may exceed 1.
    material.emission =
        read_factors<3>(json["emissiveFactor"], 0, 0, kHugeFactor) *
        read_factor(extensions["KHR_materials_emissive_strength"]["emissiveStrength"], 1, 0, kHugeFactor);
    material.normal_scale = read_normal_scale(json["normalTexture"]);
    material.occlusion_strength = read_factor(json["occlusionTexture"]["strength"], 1);
    material.alpha_mode = read_alpha_mode(json["alphaMode"]);
    material.alpha_cutoff = read_factor(json["alphaCutoff"], 0.5, 0, kHugeFactor);
    material.double_sided = json["doubleSided"].flag();
    material.unlit = static_cast<bool>(extensions["KHR_materials_unlit"]);
    material.normal_texture = read_texture(json["normalTexture"]);
    material.occlusion_texture = read_texture(json["occlusionTexture"]);
    material.emission_texture = read_texture(json["emissiveTexture"]);
    if (json["emissiveTexture"] && !material.emission_texture) material.emission = vec3(0);  // as for a missing image
    material.clearcoat = read_clearcoat(extensions["KHR_materials_clearcoat"]);
    material.sheen = read_sheen(extensions["KHR_materials_sheen"]);
    material.transmission = read_transmission(extensions["KHR_materials_transmission"]);
    material.volume = read_volume(extensions["KHR_materials_volume"], extensions["KHR_materials_dispersion"]);
    material.iridescence = read_iridescence(extensions["KHR_materials_iridescence"]);
    material.anisotropy = read_anisotropy(extensions["KHR_materials_anisotropy"]);
    material.diffuse_transmission = read_diffuse_transmission(extensions["KHR_materials_diffuse_transmission"]);
    return material;
  }
};

}  // namespace

UvMapping make_mapping(uint32_t set, const dvec2& offset, double angle, const dvec2& scale) {
  const vec2 shift = glm::clamp(offset, -kHugeFactor, kHugeFactor);
  const vec2 size = glm::clamp(scale, -kHugeFactor, kHugeFactor);
  return {.set = set,
          .to_u = {std::cos(angle) * size.x, std::sin(angle) * size.y, shift.x},
          .to_v = {-std::sin(angle) * size.x, std::cos(angle) * size.y, shift.y}};
}

void read_materials(const Document& document, ThreadPool& pool, Model& model) {
  MaterialReader reader{document, model.warnings};
  for (const Json& material : document["materials"].items()) model.materials.push_back(reader.read(material));

  const std::vector<Json>& images = reader.images.elements();
  model.images.resize(images.size());
  pool.for_each(images.size(), [&](size_t index) {
    model.images[index] = read_image(document, images[index]).value_or(SourceImage());
  });
}

}  // namespace svetlo::gltf
