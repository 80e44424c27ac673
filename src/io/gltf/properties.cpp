#include "io/gltf/properties.h"

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>

#include "io/gltf/factor.h"
#include "io/gltf/materials.h"

namespace svetlo::gltf {
namespace {

using Values = const double*;

float clamped(double value, double low = 0, double high = kHugeFactor) {
  return static_cast<float>(std::clamp(value, low, high));
}

class MaterialProperties {
 public:
  /// What follows lies in this member of a material.
  void enter(std::string path) { prefix_ = std::move(path); }
  void enter_extension(std::string_view name) { enter(fmt::format("extensions/KHR_materials_{}/", name)); }

  // `path` is the members that lead from a material to the value.
  template <auto... path>
  void factor(std::string_view name, double fallback, double low = 0, double high = 1) {
    using Value = std::remove_reference_t<decltype((std::declval<Material&>().*....*path))>;
    constexpr uint32_t kWidth = sizeof(Value) / 4;  // floats
    list.push_back({{field(name, kWidth, fallback)}, [=](Values values, Material& material) {
                      auto* out = reinterpret_cast<float*>(&(material.*....*path));
                      for (uint32_t i = 0; i < kWidth; ++i) out[i] = clamped(values[i], low, high);
                    }});
  }

  template <auto... path>
  void texture(std::string_view name) {
    const auto part = [&](std::string_view key, uint32_t width, double fallback) {
      return field(fmt::format("{}/extensions/KHR_texture_transform/{}", name, key), width, fallback);
    };
    list.push_back(
        {{part("offset", 2, 0), part("rotation", 1, 0), part("scale", 2, 1)}, [](Values values, Material& material) {
           std::optional<TextureUse>& use = (material.*....*path);
           if (!use) return;
           use->mapping = make_mapping(use->mapping.set, glm::make_vec2(values), values[2], glm::make_vec2(values + 3));
           const auto textures = textures_of(material);
           use->mapping.driver = std::ranges::find(textures, &use) - textures.begin() + 1;
         }});
  }

  [[nodiscard]] Field field(std::string_view name, uint32_t width, double fallback) const {
    return {prefix_ + std::string(name), width, fallback};
  }

  std::vector<Property<Material>> list;

 private:
  std::string prefix_;
};

using M = Material;

void add_core(MaterialProperties& all) {
  all.factor<&M::alpha_cutoff>("alphaCutoff", 0.5, 0, kHugeFactor);
  all.factor<&M::normal_scale>("normalTexture/scale", 1, -kHugeFactor, kHugeFactor);
  all.factor<&M::occlusion_strength>("occlusionTexture/strength", 1);
  all.texture<&M::normal_texture>("normalTexture");
  all.texture<&M::occlusion_texture>("occlusionTexture");
  all.texture<&M::emission_texture>("emissiveTexture");
  all.list.push_back(
      {{{"emissiveFactor", 3, 0}, {"extensions/KHR_materials_emissive_strength/emissiveStrength", 1, 1}},
       [](Values v, M& m) { m.emission = vec3(clamped(v[0]), clamped(v[1]), clamped(v[2])) * clamped(v[3]); }});
  all.enter("pbrMetallicRoughness/");
  all.factor<&M::base_color>("baseColorFactor", 1);
  all.factor<&M::metallic>("metallicFactor", 1);
  all.factor<&M::roughness>("roughnessFactor", 1);
  all.texture<&M::base_color_texture>("baseColorTexture");
  all.texture<&M::metallic_roughness_texture>("metallicRoughnessTexture");
}

void add_reflections(MaterialProperties& all) {
  all.enter_extension("anisotropy");
  all.factor<&M::anisotropy, &Anisotropy::strength>("anisotropyStrength", 0);
  all.factor<&M::anisotropy, &Anisotropy::rotation>("anisotropyRotation", 0, -kHugeFactor, kHugeFactor);
  all.texture<&M::anisotropy, &Anisotropy::texture>("anisotropyTexture");
  all.enter_extension("clearcoat");
  all.factor<&M::clearcoat, &Clearcoat::weight>("clearcoatFactor", 0);
  all.factor<&M::clearcoat, &Clearcoat::roughness>("clearcoatRoughnessFactor", 0);
  all.factor<&M::clearcoat, &Clearcoat::normal_scale>("clearcoatNormalTexture/scale", 1, -kHugeFactor, kHugeFactor);
  all.texture<&M::clearcoat, &Clearcoat::weight_texture>("clearcoatTexture");
  all.texture<&M::clearcoat, &Clearcoat::roughness_texture>("clearcoatRoughnessTexture");
  all.texture<&M::clearcoat, &Clearcoat::normal_texture>("clearcoatNormalTexture");
  all.enter_extension("ior");
  all.list.push_back({{all.field("ior", 1, 1.5)}, [](Values v, M& m) { m.ior = v[0] == 0 ? 0 : clamped(v[0], 1); }});
  all.enter_extension("iridescence");
  all.factor<&M::iridescence, &Iridescence::weight>("iridescenceFactor", 0);
  all.factor<&M::iridescence, &Iridescence::ior>("iridescenceIor", 1.3, 1, kHugeFactor);
  all.factor<&M::iridescence, &Iridescence::min_thickness>("iridescenceThicknessMinimum", 100, 0, kHugeFactor);
  all.factor<&M::iridescence, &Iridescence::max_thickness>("iridescenceThicknessMaximum", 400, 0, kHugeFactor);
  all.texture<&M::iridescence, &Iridescence::weight_texture>("iridescenceTexture");
  all.texture<&M::iridescence, &Iridescence::thickness_texture>("iridescenceThicknessTexture");
  all.enter_extension("sheen");
  all.factor<&M::sheen, &Sheen::color>("sheenColorFactor", 0);
  all.factor<&M::sheen, &Sheen::roughness>("sheenRoughnessFactor", 0);
  all.texture<&M::sheen, &Sheen::color_texture>("sheenColorTexture");
  all.texture<&M::sheen, &Sheen::roughness_texture>("sheenRoughnessTexture");
  all.enter_extension("specular");
  all.factor<&M::specular>("specularFactor", 1);
  all.factor<&M::specular_color>("specularColorFactor", 1, 0, kHugeFactor);
  all.texture<&M::specular_texture>("specularTexture");
  all.texture<&M::specular_color_texture>("specularColorTexture");
}

void add_transmissions(MaterialProperties& all) {
  all.enter_extension("diffuse_transmission");
  all.factor<&M::diffuse_transmission, &DiffuseTransmission::weight>("diffuseTransmissionFactor", 0);
  all.factor<&M::diffuse_transmission, &DiffuseTransmission::color>("diffuseTransmissionColorFactor", 1);
  all.texture<&M::diffuse_transmission, &DiffuseTransmission::weight_texture>("diffuseTransmissionTexture");
  all.texture<&M::diffuse_transmission, &DiffuseTransmission::color_texture>("diffuseTransmissionColorTexture");
  all.enter_extension("dispersion");
  all.factor<&M::volume, &Volume::dispersion>("dispersion", 0, 0, kHugeFactor);
  all.enter_extension("transmission");
  all.factor<&M::transmission, &Transmission::weight>("transmissionFactor", 0);
  all.texture<&M::transmission, &Transmission::weight_texture>("transmissionTexture");
  all.enter_extension("volume");
  all.factor<&M::volume, &Volume::thickness>("thicknessFactor", 0, 0, kHugeFactor);
  all.factor<&M::volume, &Volume::attenuation_color>("attenuationColor", 1);
  all.texture<&M::volume, &Volume::thickness_texture>("thicknessTexture");
  all.list.push_back({{all.field("attenuationDistance", 1, 0)}, [](Values v, M& m) {
                        m.volume.attenuation_distance = clamped(v[0]) > 0 ? clamped(v[0]) : kInfinity;
                      }});
}

}  // namespace

const std::vector<Property<Material>>& material_properties() {
  static const std::vector<Property<Material>> list = [] {
    MaterialProperties all;
    add_core(all);
    add_reflections(all);
    add_transmissions(all);
    return std::move(all.list);
  }();
  return list;
}

const std::vector<Property<Light>>& light_properties() {
  static const std::vector<Property<Light>> list{
      {{{"color", 3, 1}, {"intensity", 1, 1}},
       [](Values v, Light& light) { light.intensity = vec3(glm::clamp(glm::make_vec3(v), 0.0, 1.0)) * clamped(v[3]); }},
      {{{"range", 1, 0}}, [](Values v, Light& light) { light.range = std::max(v[0], 0.0); }},
      {{{"spot/innerConeAngle", 1, 0}, {"spot/outerConeAngle", 1, kPi / 4}}, [](Values v, Light& light) {
         light.outer_cone = std::clamp(v[1], 0.0, kPi / 2);
         light.inner_cone = std::clamp(v[0], 0.0, light.outer_cone);
       }}};
  return list;
}

// A curve may overshoot, so lenses are kept just short of those that make no picture. There is no far plane to move.
const std::vector<Property<Camera>>& camera_properties() {
  const auto set_near = [](Values v, Camera& camera) { camera.near = std::max(v[0], 0.0); };
  static const std::vector<Property<Camera>> list{
      {{{"perspective/znear", 1, 0}, {"perspective/zfar", 1, 0}}, set_near},
      {{{"orthographic/znear", 1, 0}, {"orthographic/zfar", 1, 0}}, set_near},
      {{{"perspective/yfov", 1, 1}},
       [](Values v, Camera& camera) { camera.extent = std::clamp(glm::degrees(v[0]), 1e-3, 179.9); }},
      {{{"perspective/aspectRatio", 1, 0}},
       [](Values v, Camera& camera) { camera.aspect = v[0] > 0 ? std::optional(v[0]) : std::nullopt; }},
      {{{"orthographic/xmag", 1, 1}, {"orthographic/ymag", 1, 1}}, [](Values v, Camera& camera) {
         const dvec2 half = glm::max(glm::abs(glm::make_vec2(v)), 1e-12);
         camera.extent = 2 * half.y;
         camera.aspect = half.x / half.y;
       }}};
  return list;
}

}  // namespace svetlo::gltf
