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

TEST_F(GltfMaterials, WhatCannotBeShownIsLeftOutWithAWarning) {
  const Model model = read_with(R"({"normalTexture": {"index": 2}, "emissiveTexture": {"index": 0, "texCoord": 2},
      "extensions": {"KHR_materials_specular": {"specularColorFactor": [1, 0, 0]}}})");
  EXPECT_FALSE(model.materials.at(0).normal_texture);
  EXPECT_FALSE(model.materials.at(0).emission_texture);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("specular"), HasSubstr("source"), HasSubstr("TEXCOORD_1")));
}

TEST_F(GltfMaterials, ADamagedImageFailsOnlyWhenDecodedAndNamesItself) {
  const std::string png = make_png({.size = {64, 1}, .rows = std::vector<uint8_t>(192, 7)});
  put("wide.png", png.substr(0, png.size() - 24));
  const Model model = read_with(R"({"emissiveTexture": {"index": 1}})");
  expect_error([&] { decode_pixels(model.images.at(0)); }, ErrorKind::kBadInput,
               "model.glb: images[2] (wide.png): damaged PNG");
}

}  // namespace
}  // namespace svetlo
