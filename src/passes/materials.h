#pragma once

#include <vector>

#include "graph/texture_recipe.h"
#include "kernels/params/scene.h"
#include "scene/pose.h"

namespace svetlo {

/// How much of its materials a frame looks at. Images beyond that are never decoded.
enum class MaterialDetail : uint8_t { kCutOuts, kNormals, kColors, kAll };

/// Materials as kernels read them. Textures that are looked up at the same place share a layer.
struct MaterialTable {
  MaterialDetail detail;
  std::vector<MaterialData> materials;
  std::vector<TextureLayer> layers;
  std::vector<TextureRecipe> textures;
  std::vector<MaskRecipe> masks;
  std::vector<uint32_t> layer_drivers;  // of each layer's mapping
  bool has_emission = false;            // at any time
  uint32_t lobes = 0;                   // that any material has, at any point and time
};

/// Its textures, and which layers each material has, serve every clip and time.
MaterialTable build_materials(const Pose& pose, MaterialDetail detail);

/// Sets a material's factors and mappings. Returns the layers that are its own.
Range update_material(MaterialTable& table, uint32_t index, const Material& material);

}  // namespace svetlo
