#include "io/gltf/extensions.h"

#include <algorithm>
#include <array>
#include <set>

namespace svetlo::gltf {
namespace {

/// Those that depend on an installed library are refused only where that falls short.
constexpr auto kHonoured = std::to_array<std::string_view>({
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "KHR_texture_transform",
});

/// Copies, coarser or compressed, of what the file also holds plainly.
constexpr auto kInvisibleIfOptional =
    std::to_array<std::string_view>({"EXT_texture_astc", "EXT_texture_avif", "MSFT_lod", "MSFT_texture_dds"});

std::set<std::string_view> unhonoured(const Json& names) {
  std::set<std::string_view> result;
  for (const Json& name : names.items()) {
    if (std::ranges::count(kHonoured, name.text()) == 0) result.insert(name.text());
  }
  return result;
}

}  // namespace

bool is_required(const Document& document, std::string_view extension) {
  return std::ranges::count(document["extensionsRequired"].items(), extension, &Json::text) > 0;
}

void check_extensions(const Document& document, Warnings& warnings) {
  const Json required = document["extensionsRequired"];
  if (const auto names = unhonoured(required); !names.empty()) {
    const auto is_image_format = [](std::string_view name) {
      return name.starts_with("EXT_texture_") || name == "MSFT_texture_dds";
    };
    required.reject("{} {} not supported; export the model again {}", fmt::join(names, " and "),
                    names.size() == 1 ? "is" : "are",
                    std::ranges::all_of(names, is_image_format) ? "with PNG, JPEG or WebP textures"
                    : names.size() == 1                         ? "without it"
                                                                : "without them");
  }
  for (const std::string_view name : unhonoured(document["extensionsUsed"])) {
    if (std::ranges::count(kInvisibleIfOptional, name) == 0) warnings.push_back(fmt::format("{} is ignored", name));
  }
}

}  // namespace svetlo::gltf
