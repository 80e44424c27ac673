#include "passes/materials.h"

#include <algorithm>

#include "passes/lobes.h"

namespace svetlo {
namespace {

struct Bundle {
  TextureRecipe recipe;
  UvMapping mapping;
  uint32_t contents = 0;
};

using Slot = const SourceImage* TextureRecipe::*;

// Whether the channels that `slot` stands for are free, or already hold this image.
bool has_room(const TextureRecipe& recipe, Slot slot, const SourceImage& image) {
  if (slot == &TextureRecipe::normal && recipe.occlusion != nullptr) return false;
  if (slot == &TextureRecipe::occlusion && recipe.normal != nullptr) return false;
  return recipe.*slot == nullptr || recipe.*slot == &image;
}

class Bundles {
 public:
  explicit Bundles(const Model& model) : model_(model) {}

  void add(const std::optional<TextureUse>& use, uint32_t content, Slot slot, bool may_be_cut_out = false) {
    if (!use) return;
    const SourceImage& image = model_.images[use->image];
    auto bundle = std::ranges::find_if(list_, [&](const Bundle& other) {
      return other.recipe.size == image.size && other.recipe.sampler == use->sampler && other.mapping == use->mapping &&
             has_room(other.recipe, slot, image);
    });
    if (bundle == list_.end()) bundle = list_.insert(bundle, {{image.size, use->sampler}, use->mapping});
    bundle->contents |= content;
    bundle->recipe.*slot = &image;
    bundle->recipe.color_is_cut_out |= may_be_cut_out && image.has_alpha;
  }

  [[nodiscard]] const std::vector<Bundle>& list() const { return list_; }

 private:
  const Model& model_;
  std::vector<Bundle> list_;
};

Bundles base_textures(const Model& model, const Material& material, MaterialDetail detail) {
  Bundles bundles(model);
  if (detail >= MaterialDetail::kNormals) bundles.add(material.normal_texture, kLayerNormal, &TextureRecipe::normal);
  if (detail < MaterialDetail::kColors) return bundles;
  bundles.add(material.base_color_texture, kLayerBaseColor, &TextureRecipe::color,
              material.alpha_mode != AlphaMode::kOpaque);
  if (material.unlit || detail < MaterialDetail::kAll) return bundles;
  bundles.add(material.metallic_roughness_texture, kLayerMetallicRoughness, &TextureRecipe::metallic_roughness);
  if (material.emission != vec3(0)) bundles.add(material.emission_texture, kLayerEmission, &TextureRecipe::color);
  bundles.add(material.occlusion_texture, kLayerOcclusion, &TextureRecipe::occlusion);
  return bundles;
}

Bundles lobe_textures(const Model& model, const Material& m, uint32_t present) {
  constexpr Slot kColor = &TextureRecipe::color;
  Bundles bundles(model);
  const auto add = [&](uint32_t lobe, const std::optional<TextureUse>& use, uint32_t content,
                       Slot slot = &TextureRecipe::data) {
    if ((present & lobe) != 0) bundles.add(use, content, slot);
  };
  add(kLobeSpecular, m.specular_texture, kLayerSpecular);
  add(kLobeSpecular, m.specular_color_texture, kLayerSpecularColor, kColor);
  add(kLobeSpecular, m.glossiness_texture, kLayerGlossiness);
  add(kLobeCoat, m.clearcoat.weight_texture, kLayerCoat);
  add(kLobeCoat, m.clearcoat.roughness_texture, kLayerCoatRoughness);
  add(kLobeCoat, m.clearcoat.normal_texture, kLayerCoatNormal);
  add(kLobeSheen, m.sheen.color_texture, kLayerSheenColor, kColor);
  add(kLobeSheen, m.sheen.roughness_texture, kLayerSheenRoughness);
  add(kLobeGlass, m.transmission.weight_texture, kLayerTransmission);
  add(kLobeVolume, m.volume.thickness_texture, kLayerThickness);
  add(kLobeIridescence, m.iridescence.weight_texture, kLayerIridescence);
  add(kLobeIridescence, m.iridescence.thickness_texture, kLayerFilmThickness);
  add(kLobeAnisotropy, m.anisotropy.texture, kLayerAnisotropy);
  add(kLobeDiffuseTransmission, m.diffuse_transmission.weight_texture, kLayerDiffuseTransmission);
  add(kLobeDiffuseTransmission, m.diffuse_transmission.color_texture, kLayerDiffuseTint, kColor);
  return bundles;
}

template <class Recipe>
uint32_t find_or_add(std::vector<Recipe>& recipes, const Recipe& recipe) {
  const auto found = std::ranges::find(recipes, recipe);
  if (found != recipes.end()) return found - recipes.begin();
  recipes.push_back(recipe);
  return recipes.size() - 1;
}

TextureLayer make_layer(uint32_t index, uint32_t contents, const UvMapping& mapping) {
  return {index, contents | (mapping == UvMapping() ? 0 : kLayerIsRemapped), mapping.set, mapping.to_u, mapping.to_v};
}

uint32_t add_layers(const Bundles& bundles, MaterialTable& table) {
  for (const Bundle& bundle : bundles.list()) {
    table.layers.push_back(make_layer(find_or_add(table.textures, bundle.recipe), bundle.contents, bundle.mapping));
    table.layer_drivers.push_back(bundle.mapping.driver);
  }
  return bundles.list().size();
}

TextureLayer add_mask(const Model& model, const TextureUse& use, int channel, MaterialTable& table) {
  return make_layer(find_or_add(table.masks, {use.sampler, &model.images[use.image], channel}), 0, use.mapping);
}

void add_textures(const Model& model, const Material& material, MaterialData& data, MaterialTable& table) {
  data.first_layer = table.layers.size();
  data.layer_count = add_layers(base_textures(model, material, table.detail), table);
  const std::optional<TextureUse>& color = material.base_color_texture;
  if (material.alpha_mode != AlphaMode::kOpaque && color && model.images[color->image].has_alpha)
    data.mask = add_mask(model, *color, 3, table);
  if (table.detail != MaterialDetail::kAll || material.unlit) return;
  const uint32_t present = describe_lobes(material).present;
  data.lobes.first_layer = table.layers.size();
  data.lobes.layer_count = add_layers(lobe_textures(model, material, present), table);
  table.lobes |= present;
  if (const auto& texture = material.transmission.weight_texture; texture && (present & kLobeGlass) != 0)
    data.see_through_mask = add_mask(model, *texture, 0, table);
}

void set_lobes(const Material& material, MaterialData& data) {
  const uint32_t present = data.lobes.present;
  if (present == 0) return;
  data.shading_model =
      (present & kLobeDiffuseTransmission) != 0 || (present & kLobeGlass) != 0 ? kShadingTranslucent : kShadingLayered;
  data.absorption = {absorption_of(material.volume),
                     (present & kLobeGlass) != 0 ? 1 / (data.lobes.ior * data.lobes.ior) : 1};
  // The coat's loss is taken head-on, so that an emitter is as bright from every side.
  data.emission *= 1 - 0.04F * data.lobes.coat;
  data.may_be_clear = may_be_clear(material, data.lobes) ? 1 : 0;
  if ((present & kLobeGlass) != 0) data.see_through = see_through_share(material, data.lobes);
}

void set_mapping(TextureLayer& layer, const std::optional<TextureUse>& use) {
  if (layer.index == kNoId || !use) return;
  layer.to_u = use->mapping.to_u;
  layer.to_v = use->mapping.to_v;
}

}  // namespace

Range update_material(MaterialTable& table, uint32_t index, const Material& material) {
  MaterialData& data = table.materials[index];
  const MaterialData layout = data;
  data = {.base_color = material.base_color,
          .alpha = material.base_color.a,
          .emission = material.emission,
          .metallic = material.metallic,
          .roughness = material.roughness,
          .specular = material.specular,
          .normal_scale = material.normal_scale,
          .occlusion_strength = material.occlusion_strength,
          .alpha_cutoff = material.alpha_cutoff,
          .shading_model = material.unlit ? kShadingUnlit : kShadingLit,
          .first_layer = layout.first_layer,
          .layer_count = layout.layer_count,
          .mask = layout.mask,
          .see_through_mask = layout.see_through_mask};
  if (table.detail == MaterialDetail::kAll && !material.unlit) data.lobes = describe_lobes(material);
  data.lobes.first_layer = layout.lobes.first_layer;
  data.lobes.layer_count = layout.lobes.layer_count;
  set_lobes(material, data);

  set_mapping(data.mask, material.base_color_texture);
  set_mapping(data.see_through_mask, material.transmission.weight_texture);
  const Range layers{data.first_layer, data.layer_count + data.lobes.layer_count};
  for (uint32_t layer = layers.first; layer < layers.end(); ++layer) {
    if (const uint32_t slot = table.layer_drivers[layer]; slot != 0)
      set_mapping(table.layers[layer], *textures_of(material)[slot - 1]);
  }
  return layers;
}

MaterialTable build_materials(const Pose& pose, MaterialDetail detail) {
  const Model& model = pose.model();
  std::vector<bool> used(model.materials.size());
  for (const Mesh& mesh : model.meshes) {
    for (const Primitive& primitive : mesh.primitives) used[primitive.material] = true;
  }
  for (const Instance& instance : model.instances) {
    for (const uint32_t material : instance.materials) used[material] = true;
  }

  const std::vector<Material> widest = widest_materials(model);
  MaterialTable table{detail};
  table.materials.resize(widest.size(), {.mask = {.index = kNoId}, .see_through_mask = {.index = kNoId}});
  for (uint32_t index = 0; index < widest.size(); ++index) {
    if (!used[index]) continue;
    table.has_emission |= widest[index].unlit || widest[index].emission != vec3(0);
    add_textures(model, widest[index], table.materials[index], table);
    update_material(table, index, pose.materials()[index]);
  }
  return table;
}

}  // namespace svetlo
