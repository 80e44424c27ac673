#include "io/ktx.h"
#include "support.h"

namespace svetlo {
namespace {

class GltfMaterials : public GltfTest {
 protected:
  GltfMaterials() {
    add_view(make_png({.rows = {10, 20, 30}}));
    put("wide.png", make_png({.size = {2, 1}, .color_type = 4, .rows = {1, 2, 3, 4}}));
    fields["images"] = R"([{"uri": "unused.png"}, {"bufferView": 1, "mimeType": "image/jpeg"}, {"uri": "wide.png"}])";
    fields["samplers"] = R"([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}])";
    fields["textures"] = R"([{"source": 1}, {"source": 2, "sampler": 0}, {}])";
  }

  Model read_with(std::string_view material) {
    fields["materials"] = fmt::format("[{}]", material);
    set_primitive(R"({"attributes": {"POSITION": 0}, "material": 0})");
    return read();
  }
};

TEST_F(GltfMaterials, FactorsAreReadAndClamped) {
  const Model model = read_with(R"({"name": "paint", "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
      "pbrMetallicRoughness": {"baseColorFactor": [1.001, 0.5, -0.001, 0.75], "metallicFactor": 0, "roughnessFactor": 0.5},
      "emissiveFactor": [1, 0.5, 0],
      "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 8}, "KHR_materials_unlit": {},
                     "KHR_materials_specular": {"specularFactor": 0.125}}})");
  ASSERT_EQ(model.materials.size(), 1);
  const Material& material = model.materials[0];
  EXPECT_EQ(material.name, "paint");
  EXPECT_EQ(material.base_color, vec4(1, 0.5, 0, 0.75));
  EXPECT_EQ(material.metallic, 0);
  EXPECT_EQ(material.roughness, 0.5);
  EXPECT_EQ(material.specular, 0.125);
  EXPECT_EQ(material.emission, vec3(8, 4, 0));
  EXPECT_EQ(material.alpha_mode, AlphaMode::kMask);
  EXPECT_EQ(material.alpha_cutoff, 0.25);
  EXPECT_TRUE(material.double_sided);
  EXPECT_TRUE(material.unlit);
  EXPECT_THAT(model.warnings, IsEmpty());
}

TEST_F(GltfMaterials, FiveTexturesShareOnlyTheImagesInUse) {
  const Model model = read_with(R"({
      "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}},
      "normalTexture": {"index": 0, "scale": -2}, "occlusionTexture": {"index": 1, "texCoord": 1, "strength": 0.5},
      "emissiveTexture": {"index": 0}})");
  const Material& material = model.materials.at(0);
  ASSERT_EQ(model.images.size(), 2);
  EXPECT_THAT(decode_pixels(model.images[material.base_color_texture.value().image]), ElementsAre(10, 20, 30, 255));
  EXPECT_EQ(model.images[material.metallic_roughness_texture.value().image].name, "wide.png");
  EXPECT_EQ(material.emission_texture.value().image, material.normal_texture.value().image);
  EXPECT_EQ(material.normal_texture.value().sampler, Sampler{});
  EXPECT_EQ(material.occlusion_texture.value().sampler, (Sampler{Wrap::kClamp, Wrap::kMirror, true}));
  EXPECT_EQ(material.occlusion_texture.value().mapping, UvMapping{.set = 1});
  EXPECT_EQ(material.normal_scale, -2);
  EXPECT_EQ(material.occlusion_strength, 0.5);
}

TEST_F(GltfMaterials, ATextureTransformScalesThenTurnsThenOffsetsItsOwnSlot) {
  const Material material =
      read_with(R"({"occlusionTexture": {"index": 0}, "emissiveTexture": {"index": 0, "extensions":
      {"KHR_texture_transform": {"scale": [2, 3], "rotation": 1.57079633, "offset": [10, 20], "texCoord": 1}}}})")
          .materials.at(0);
  const UvMapping& mapping = material.emission_texture.value().mapping;
  EXPECT_EQ(mapping.set, 1);
  EXPECT_TRUE(is_close(mapping.to_u, {0, 3, 10}));
  EXPECT_TRUE(is_close(mapping.to_v, {-2, 0, 20}));
  EXPECT_EQ(material.occlusion_texture.value().mapping, UvMapping{});
}

TEST_F(GltfMaterials, EmptyExtensionsHaveTheSpecificationsDefaultsAndMayBeRequired) {
  std::vector<std::string> names;
  for (const char* name : {"anisotropy", "clearcoat", "diffuse_transmission", "dispersion", "ior", "iridescence",
                           "sheen", "specular", "transmission", "volume"}) {
    names.push_back(fmt::format(R"("KHR_materials_{}")", name));
  }
  fields["extensionsUsed"] = fields["extensionsRequired"] = fmt::format("[{}]", fmt::join(names, ","));
  const Model model = read_with(fmt::format(R"({{"extensions": {{{}: {{}}}}}})", fmt::join(names, ": {},")));
  const Material& material = model.materials.at(0);
  EXPECT_THAT(model.warnings, IsEmpty());
  EXPECT_THAT((std::array{material.clearcoat.weight, material.clearcoat.roughness, material.sheen.roughness,
                          material.transmission.weight, material.volume.thickness, material.volume.dispersion,
                          material.iridescence.weight, material.anisotropy.strength, material.anisotropy.rotation,
                          material.diffuse_transmission.weight}),
              testing::Each(0));
  EXPECT_THAT(
      (std::array{material.specular_color, material.volume.attenuation_color, material.diffuse_transmission.color}),
      testing::Each(vec3(1)));
  EXPECT_EQ(material.sheen.color, vec3(0));
  EXPECT_EQ(material.ior, 1.5);
  EXPECT_EQ(material.volume.attenuation_distance, kInfinity);
  EXPECT_EQ(material.iridescence.ior, 1.3F);
  EXPECT_EQ(material.iridescence.min_thickness, 100);
  EXPECT_EQ(material.iridescence.max_thickness, 400);
}

TEST_F(GltfMaterials, EachExtensionsFactorsAreRead) {
  const Material material = read_with(R"({"extensions": {
      "KHR_materials_clearcoat": {"clearcoatFactor": 0.1, "clearcoatRoughnessFactor": 0.2,
                                  "clearcoatNormalTexture": {"index": 0, "scale": 3}},
      "KHR_materials_sheen": {"sheenColorFactor": [1, 0.5, 0], "sheenRoughnessFactor": 0.3},
      "KHR_materials_specular": {"specularColorFactor": [10, 1, 0]},
      "KHR_materials_ior": {"ior": 2.4},
      "KHR_materials_transmission": {"transmissionFactor": 0.4},
      "KHR_materials_volume": {"thicknessFactor": 5, "attenuationColor": [0, 0.5, 1], "attenuationDistance": 6},
      "KHR_materials_dispersion": {"dispersion": 7},
      "KHR_materials_iridescence": {"iridescenceFactor": 0.5, "iridescenceIor": 1.8, "iridescenceThicknessMinimum": 50,
                                    "iridescenceThicknessMaximum": 900},
      "KHR_materials_anisotropy": {"anisotropyStrength": 0.6, "anisotropyRotation": -2},
      "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0.7,
                                             "diffuseTransmissionColorFactor": [0.5, 1, 0]}}})")
                                .materials.at(0);
  EXPECT_THAT((std::array{material.clearcoat.weight, material.clearcoat.roughness, material.sheen.roughness,
                          material.transmission.weight, material.iridescence.weight, material.anisotropy.strength,
                          material.diffuse_transmission.weight}),
              ElementsAre(0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F, 0.7F));
  EXPECT_THAT((std::array{material.clearcoat.normal_scale, material.ior, material.volume.thickness,
                          material.volume.attenuation_distance, material.volume.dispersion, material.iridescence.ior,
                          material.iridescence.min_thickness, material.iridescence.max_thickness,
                          material.anisotropy.rotation}),
              ElementsAre(3, 2.4F, 5, 6, 7, 1.8F, 50, 900, -2));
  EXPECT_THAT((std::array{material.sheen.color, material.specular_color, material.volume.attenuation_color,
                          material.diffuse_transmission.color}),
              ElementsAre(vec3(1, 0.5, 0), vec3(10, 1, 0), vec3(0, 0.5, 1), vec3(0.5, 1, 0)));
}

TEST_F(GltfMaterials, EachExtensionsTextureHasItsOwnSlot) {
  Material material;
  const std::vector<std::tuple<const char*, const char*, const std::optional<TextureUse>*>> slots{
      {"anisotropy", "anisotropy", &material.anisotropy.texture},
      {"clearcoat", "clearcoat", &material.clearcoat.weight_texture},
      {"clearcoat", "clearcoatRoughness", &material.clearcoat.roughness_texture},
      {"clearcoat", "clearcoatNormal", &material.clearcoat.normal_texture},
      {"diffuse_transmission", "diffuseTransmission", &material.diffuse_transmission.weight_texture},
      {"diffuse_transmission", "diffuseTransmissionColor", &material.diffuse_transmission.color_texture},
      {"iridescence", "iridescence", &material.iridescence.weight_texture},
      {"iridescence", "iridescenceThickness", &material.iridescence.thickness_texture},
      {"sheen", "sheenColor", &material.sheen.color_texture},
      {"sheen", "sheenRoughness", &material.sheen.roughness_texture},
      {"specular", "specular", &material.specular_texture},
      {"specular", "specularColor", &material.specular_color_texture},
      {"transmission", "transmission", &material.transmission.weight_texture},
      {"volume", "thickness", &material.volume.thickness_texture}};
  for (const auto& [extension, name, slot] : slots) {
    material =
        read_with(
            fmt::format(R"({{"extensions": {{"KHR_materials_{}": {{"{}Texture": {{"index": 0, "texCoord": 1}}}}}}}})",
                        extension, name))
            .materials.at(0);
    for (const auto& other : slots) EXPECT_EQ(std::get<2>(other)->has_value(), std::get<2>(other) == slot) << name;
    EXPECT_EQ(slot->value().mapping.set, 1);
  }
}

TEST_F(GltfMaterials, ZeroStandsForAnInfiniteIndexOrAttenuationDistance) {
  const Material material = read_with(R"({"extensions": {"KHR_materials_ior": {"ior": 0},
      "KHR_materials_volume": {"attenuationDistance": 0}}})")
                                .materials.at(0);
  EXPECT_EQ(material.ior, 0);
  EXPECT_EQ(material.volume.attenuation_distance, kInfinity);
  EXPECT_EQ(read_with(R"({"extensions": {"KHR_materials_ior": {"ior": 0.9}}})").materials.at(0).ior, 1);
}

TEST_F(GltfMaterials, SpecularGlossinessWinsOverItsFallback) {
  fields["extensionsRequired"] = R"(["KHR_materials_pbrSpecularGlossiness"])";
  const Model model = read_with(R"({"pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 0}},
      "extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0.5, 0, 0.25],
          "specularFactor": [0, 0.5, 1], "glossinessFactor": 0.75, "diffuseTexture": {"index": 1},
          "specularGlossinessTexture": {"index": 1, "texCoord": 1}}}})");
  const Material& material = model.materials.at(0);
  EXPECT_EQ(material.base_color, vec4(1, 0.5, 0, 0.25));
  EXPECT_THAT((std::array{material.metallic, material.ior, material.roughness, material.specular}),
              ElementsAre(0, 0, 0.25, 1));
  EXPECT_EQ(material.specular_color, vec3(0, 0.5, 1));
  EXPECT_EQ(material.base_color_texture.value().mapping.set, 0);
  EXPECT_EQ(material.specular_color_texture.value().mapping.set, 1);
  EXPECT_EQ(material.glossiness_texture.value().mapping.set, 1);
  EXPECT_FALSE(material.metallic_roughness_texture);
  EXPECT_EQ(model.images.size(), 1);
}

TEST_F(GltfMaterials, WhatCannotBeShownIsLeftOutWithAWarning) {
  const Model model = read_with(R"({"normalTexture": {"index": 2}, "emissiveTexture": {"index": 0, "texCoord": 2}})");
  EXPECT_FALSE(model.materials.at(0).normal_texture);
  EXPECT_FALSE(model.materials.at(0).emission_texture);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("TEXCOORD_1"), HasSubstr("'textures[2]': it has no image")));
}

TEST_F(GltfMaterials, AWebpSourceWinsOverItsFallback) {
  fields["extensionsRequired"] = R"(["EXT_texture_webp"])";
  fields["textures"] = R"([{"source": 1, "extensions": {"EXT_texture_webp": {"source": 2}}}])";
  EXPECT_EQ(read_with(R"({"normalTexture": {"index": 0}})").images.at(0).name, "wide.png");
}

TEST_F(GltfMaterials, AKtxSourceNeedsItsLibraryOrItsFallback) {
  constexpr std::string_view kMaterial = R"({"normalTexture": {"index": 0}})";
  const bool has_library = ktx_obstacle().empty();
  fields["extensionsRequired"] = R"(["KHR_texture_basisu"])";
  fields["textures"] = R"([{"source": 1, "extensions": {"KHR_texture_basisu": {"source": 2}}}])";
  EXPECT_EQ(read_with(kMaterial).images.at(0).name, has_library ? "wide.png" : "images[1]");
  fields["textures"] = R"([{"extensions": {"KHR_texture_basisu": {"source": 2}}}])";
  if (has_library) {
    EXPECT_EQ(read_with(kMaterial).images.at(0).name, "wide.png");
  } else {
    expect_error([&] { read_with(kMaterial); }, ErrorKind::kBadInput, "KHR_texture_basisu: KTX2 needs libktx");
  }
}

TEST_F(GltfMaterials, AVariantChangesOnlyThePrimitivesThatMapIt) {
  fields["extensions"] =
      R"({"KHR_materials_variants": {"variants": [{"name": "Navy"}, {"name": "0"}, {"name": "Red"}]}})";
  fields["materials"] = "[{}, {}, {}]";
  set_primitive(R"({"attributes": {"POSITION": 0}, "material": 0, "extensions": {"KHR_materials_variants":
      {"mappings": [{"material": 1, "variants": [0]}, {"material": 2, "variants": [7, 1]}]}}})");
  EXPECT_THAT(read().variants, ElementsAre("Navy", "0", "Red"));
  EXPECT_EQ(read_primitive().material, 0);
  for (const auto& [key, material] :
       std::map<std::string, uint32_t>{{"Navy", 1}, {"NAVY", 1}, {"0", 2}, {"1", 2}, {"Red", 0}}) {
    loading.variant = key;
    EXPECT_EQ(read_primitive().material, material) << key;
  }
  loading.variant = "3";
  expect_error([&] { read(); }, ErrorKind::kUsage, "there is no variant '3'");
}

}  // namespace
}  // namespace svetlo
