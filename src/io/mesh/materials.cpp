#include "io/mesh/materials.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "io/gltf/warnings.h"

namespace svetlo::mesh {
namespace {

using Texel = glm::u8vec4;

constexpr int kAlpha = 3;
constexpr float kHuge = 1e9;

/// NaN gives `low`.
float within(float value, float low, float high) { return value > low ? std::min(value, high) : low; }
float unit(float value) { return within(value, 0, 1); }
vec3 within(const vec3& color, float high) {
  return {within(color.x, 0, high), within(color.y, 0, high), within(color.z, 0, high)};
}

std::span<Texel> texels_of(std::span<uint8_t> rgba) { return {reinterpret_cast<Texel*>(rgba.data()), rgba.size() / 4}; }

/// Copies one channel of `source`, stretched to `size`, into a channel of `rgba`. If `from` is not given, an opacity is
/// taken from alpha where that is in use, and all else from green.
void copy_channel(const SourceImage& source, std::optional<int> from, int to, Size size, std::span<uint8_t> rgba) {
  const size_t width = source.size.width;
  const size_t height = source.size.height;
  std::vector<uint8_t> pixels(4 * width * height);
  source.decode(pixels);
  const auto is_clear = [](const Texel& texel) { return texel.w < 255; };
  const int channel = from ? *from : to == kAlpha && std::ranges::any_of(texels_of(pixels), is_clear) ? kAlpha : 1;
  uint8_t* target = rgba.data() + to;
  for (int y = 0; y < size.height; ++y) {
    const uint8_t* row = &pixels[4 * width * (y * height / size.height) + channel];
    for (int x = 0; x < size.width; ++x, target += 4) *target = row[4 * (x * width / size.width)];
  }
}

/// Exporters put normal maps and height maps under the same key.
void turn_heights_to_normals(Size size, std::span<Texel> texels) {
  constexpr int kGreyTolerance = 16;     // JPEG tints a grey a little
  constexpr float kRelief = 1.0F / 256;  // from black to white, over the map's width
  const auto is_tinted = [](const Texel& texel) { return texel.z - std::min(texel.x, texel.y) > kGreyTolerance; };
  if (2 * static_cast<size_t>(std::ranges::count_if(texels, is_tinted)) > texels.size()) return;
  std::vector<uint8_t> heights(texels.size());
  std::ranges::transform(texels, heights.begin(), [](const Texel& texel) { return texel.y; });
  const auto height = [&](int x, int y) {
    return heights[static_cast<size_t>((y + size.height) % size.height) * size.width + (x + size.width) % size.width];
  };
  const float slope = kRelief * static_cast<float>(size.width) / (2 * 255);
  Texel* texel = texels.data();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const vec2 fall(height(x - 1, y) - height(x + 1, y), height(x, y + 1) - height(x, y - 1));
      *texel++ = Texel(glm::normalize(vec3(fall * slope, 1)) * 127.5F + 128.0F, 255);
    }
  }
}

UvMapping mapping_of(const MapOptions& options) {
  const vec2 scale(within(options.scale.x, -kHuge, kHuge), within(options.scale.y, -kHuge, kHuge));
  const vec2 offset(within(options.offset.x, -kHuge, kHuge), within(options.offset.y, -kHuge, kHuge));
  return {.set = options.set, .to_u = {scale.x, 0, offset.x}, .to_v = {0, scale.y, 1 - scale.y - offset.y}};
}

/// Phong's model has no metals and no glass, so only files that plainly ask for a mirror or a solid get one.
void set_phong_finish(const ClassicFactors& factors, Material& material) {
  const vec3 specular = within(factors.specular.value_or(vec3(0.5F)), 1);
  // Walter et al., "Microfacet Models for Refraction through Rough Surfaces" (2007), §5.2.
  if (factors.shininess) material.roughness = std::pow(2 / (within(*factors.shininess, 0, kHuge) + 2), 0.25F);
  material.specular = factors.illumination < 2 ? 0 : unit(2 * largest(specular));
  const int model = factors.illumination;
  const float diffuse = largest(vec3(material.base_color));
  if ((model == 3 || model == 5 || model == 8) && largest(specular) > diffuse) {
    material.ior = 0;
    material.specular = 1;
    material.specular_color = specular;
  } else if ((model == 6 || model == 7) && factors.ior > 1 && (factors.opacity < 1 || diffuse < 0.1F)) {
    material.base_color = diffuse < 0.1F ? vec4(1) : vec4(vec3(material.base_color), 1);
    material.specular = 1;
    material.transmission.weight = 1;
    material.volume.thickness = 1;
  }
}

}  // namespace

Material default_material() {
  return {
      .name = "default", .base_color = {0.5F, 0.5F, 0.5F, 1}, .metallic = 0, .roughness = 0.5F, .double_sided = true};
}

MaterialMaker::Opened MaterialMaker::open(const TextureMap& map, const std::filesystem::path& folder) {
  if (map.file.empty()) return {};
  auto [place, is_new] = opened_.try_emplace({folder.string(), map.file});
  if (is_new) {
    const auto inside = embedded_.find(map.file);
    place->second = inside != embedded_.end() ? assets_.open_texture(inside->second, map.file)
                                              : assets_.open_texture(map.file, folder);
  }
  return {place->second ? &*place->second : nullptr, map.options};
}

std::optional<TextureUse> MaterialMaker::use(Recipe recipe, const Opened& first, const Opened& second) {
  const Opened& main = first.image != nullptr ? first : second;
  if (main.image == nullptr) return std::nullopt;
  // A picture that is its own opacity map holds that in its alpha, if anywhere.
  if (recipe == Recipe::kColorAndOpacity && (second.image == nullptr || second.image == first.image))
    recipe = Recipe::kPlain;
  const auto [place, is_new] =
      places_.try_emplace({recipe, first.image, recipe == Recipe::kPlain ? nullptr : second.image,
                           first.options.channel.value_or(-1), second.options.channel.value_or(-1)},
                          model_.images.size());
  if (is_new) {
    SourceImage& image = model_.images.emplace_back(*main.image);
    const auto copy_of = [](const Opened& map) { return map.image != nullptr ? *map.image : SourceImage(); };
    if (recipe != Recipe::kPlain) {
      image.has_alpha = recipe == Recipe::kColorAndOpacity;
      image.decode = [recipe, size = image.size, a = copy_of(first), b = copy_of(second),
                      a_channel = first.options.channel, b_channel = second.options.channel](std::span<uint8_t> rgba) {
        const bool is_packed = recipe == Recipe::kRoughnessAndMetal;
        if (a.decode && !is_packed) {
          a.decode(rgba);
        } else {
          std::ranges::fill(rgba, 255);
        }
        if (a.decode && is_packed) copy_channel(a, a_channel, 1, size, rgba);
        if (b.decode) copy_channel(b, b_channel, is_packed ? 2 : kAlpha, size, rgba);
        if (recipe == Recipe::kNormals) turn_heights_to_normals(size, texels_of(rgba));
      };
    }
  }
  return TextureUse{place->second, main.options.sampler, mapping_of(main.options)};
}

Material MaterialMaker::make(const ClassicMaterial& classic) {
  constexpr size_t kMaxMaterials = 250'000;  // each takes a hundred times the bytes that name it
  if (++made_ > kMaxMaterials) fail(ErrorKind::kLimit, "it has more than {} materials", kMaxMaterials);
  const ClassicFactors& factors = classic.factors;
  std::array<Opened, kMapKinds> maps;
  for (size_t kind = 0; kind < maps.size(); ++kind) maps[kind] = open(classic.maps[kind], classic.folder);
  const auto has = [&](MapKind kind) { return maps[kind].image != nullptr; };

  Material material = default_material();
  material.name = classic.name;
  // Beside a map, exporters write any colour from black to white, and mean the map alone.
  const bool is_placeholder = !classic.maps[kDiffuseMap].file.empty() && factors.diffuse == vec3(0);
  if (factors.diffuse && !is_placeholder) material.base_color = {within(*factors.diffuse, 1), 1};
  if (has(kDiffuseMap)) material.base_color = vec4(1);
  material.base_color.w = has(kOpacityMap) && factors.opacity == 0 ? 1 : unit(factors.opacity);
  material.base_color_texture = use(Recipe::kColorAndOpacity, maps[kDiffuseMap], maps[kOpacityMap]);
  // Many exporters write an index of 0 or 1 for want of one.
  if (factors.ior > 1) material.ior = within(factors.ior, 1, 10);

  if (factors.roughness || factors.metallic || has(kRoughnessMap) || has(kMetallicMap)) {
    material.roughness = has(kRoughnessMap) ? 1 : unit(factors.roughness.value_or(material.roughness));
    material.metallic = has(kMetallicMap) ? 1 : unit(factors.metallic.value_or(0));
    material.metallic_roughness_texture = use(Recipe::kRoughnessAndMetal, maps[kRoughnessMap], maps[kMetallicMap]);
    material.transmission.weight = unit(factors.transmission);
    material.volume.thickness = material.transmission.weight > 0 ? 1 : 0;
  } else {
    set_phong_finish(factors, material);
  }
  if (material.base_color.w == 0) {
    gltf::warn_once(model_.warnings,
                    "materials with an opacity of 0 are drawn opaque, since exporters often invert it");
    material.base_color.w = 1;
  }
  material.specular_color_texture = use(Recipe::kPlain, maps[kSpecularMap], {});
  if (has(kSpecularMap)) material.specular = 1;

  const bool has_clear_texels = has(kDiffuseMap) && maps[kDiffuseMap].image->has_alpha;
  const bool has_own_opacity =
      has(kOpacityMap) && (maps[kOpacityMap].image != maps[kDiffuseMap].image || has_clear_texels);
  material.alpha_mode = material.base_color.w < 1 || has_own_opacity ? AlphaMode::kBlend
                        : has_clear_texels                           ? AlphaMode::kMask
                                                                     : AlphaMode::kOpaque;
  material.normal_texture = use(Recipe::kNormals, maps[kNormalMap], {});
  material.normal_scale = within(maps[kNormalMap].options.strength, -kHuge, kHuge);
  material.emission_texture = use(Recipe::kPlain, maps[kEmissionMap], {});
  // Without the map that shapes it, a glow would cover everything.
  if (has(kEmissionMap) || classic.maps[kEmissionMap].file.empty()) material.emission = within(factors.emission, kHuge);
  if (has(kEmissionMap) && material.emission == vec3(0)) material.emission = vec3(1);
  material.sheen = {.color = vec3(unit(factors.sheen)), .roughness = factors.sheen > 0 ? 0.5F : 0};
  material.clearcoat = {.weight = unit(factors.clearcoat), .roughness = unit(factors.clearcoat_roughness)};
  material.anisotropy = {.strength = unit(factors.anisotropy),
                         .rotation = static_cast<float>(2 * kPi) * within(factors.anisotropy_turns, -1, 1)};
  return material;
}

}  // namespace svetlo::mesh
