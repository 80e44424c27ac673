#include "scene/still_life.h"

#include <glm/gtc/color_space.hpp>
#include <glm/gtc/matrix_transform.hpp>

#include "scene/shapes.h"

namespace svetlo {
namespace {

vec4 srgb(uint32_t hex) {
  return {glm::convertSRGBToLinear(vec3(hex >> 16, (hex >> 8) & 0xFF, hex & 0xFF) / 255.0F), 1};
}

Material paint(const char* name, uint32_t color, float roughness) {
  return {.name = name, .base_color = srgb(color), .metallic = 0, .roughness = roughness};
}

Material metal(const char* name, vec3 reflectance, float roughness) {
  return {.name = name, .base_color = {reflectance, 1}, .metallic = 1, .roughness = roughness};
}

dmat4 at(const dvec3& position, double degrees = 0, const dvec3& axis = {0, 1, 0}) {
  return glm::rotate(glm::translate(dmat4(1), position), glm::radians(degrees), axis);
}

class Studio {
 public:
  void add(const char* name, Primitive shape, const Material& material, const std::vector<dmat4>& places) {
    shape.material = model.materials.size();
    model.materials.push_back(material);
    for (const dmat4& place : places)
      model.instances.push_back({name, static_cast<uint32_t>(model.meshes.size()), place});
    model.meshes.push_back({name, {std::move(shape)}});
  }

  Model model;
};

constexpr double kWallZ = -1.5;

// An arch's outline over t in [0, 1]: up the right jamb, over the top and down the left.
dvec3 on_arch(double t, double radius, double spring) {
  const double angle = glm::clamp(t * 1.5 - 0.25, 0.0, 1.0) * kPi;
  const double drop = std::max(std::abs(t - 0.5) * 6 - 2, 0.0) * spring;
  return {radius * std::cos(angle), spring + radius * std::sin(angle) - drop, 0};
}

void add_room(Studio& studio) {
  constexpr double kRadius = 1.12;
  constexpr double kSpring = 1.45;
  constexpr double kDepth = 0.34;
  const dmat4 wall = at({0, 0, kWallZ});
  const Material plaster = paint("plaster", 0xC9826A, 0.9F);
  studio.add("floor", make_rectangle({11, 6}), paint("floor", 0xBFA48F, 0.75F), {at({0, 0, 1}, -90, {1, 0, 0})});
  studio.add("wall",
             make_surface({1, 96}, [&](double u, double v) { return on_arch(v, glm::mix(kRadius, 5.5, u), kSpring); }),
             plaster, {wall});
  studio.add(
      "reveal",
      make_surface({1, 96},
                   [&](double u, double v) { return on_arch(v, kRadius, kSpring) + dvec3(0, 0, (u - 1) * kDepth); }),
      plaster, {wall});

  std::vector<dmat4> flutes;
  for (int i = -10; i <= 10; ++i) flutes.push_back(at({i * 0.116, 0, kWallZ - kDepth}));
  studio.add("flute", make_lathe(std::array<dvec2, 2>{{{0.06, 0}, {0.06, 2.7}}}, 32), paint("teal", 0x1F6F73, 0.45F),
             flutes);
  studio.add("arch trim",
             make_tube([&](double t) { return on_arch(t * 1.04 - 0.02, kRadius + 0.012, kSpring); }, 0.016, {16, 208}),
             metal("brass", {0.91, 0.72, 0.38}, 0.3F), {wall});

  // Out of sight: a pergola whose beams throw bands of soft shadow.
  std::vector<dmat4> beams(7);
  for (int i = 0; i < 7; ++i) beams[i] = at({-4.7, 3.75 + i * 0.36, 0.1});
  studio.add("beam", make_rounded_box({0.05, 0.17, 2.0}, 0.01), plaster, beams);
}

Primitive make_vase(double height) {
  std::vector<dvec2> profile{{0, 0}};
  for (int i = 0; i <= 80; ++i) {
    const double t = i / 80.0;
    const double belly = 0.235 * std::exp(-std::pow((t - 0.33) / 0.29, 2)) * (1 - glm::smoothstep(0.45, 0.8, t));
    profile.emplace_back((0.058 + belly + 0.04 * std::pow(t, 10)) * height, t * height);
  }
  for (const dvec2 lip :
       {dvec2(0.097, 1.006), dvec2(0.09, 1.008), dvec2(0.083, 1.003), dvec2(0.055, 0.93), dvec2(0, 0.8)}) {
    profile.push_back(lip * height);
  }
  return make_lathe(profile, 96);
}

Primitive make_trefoil(double scale) {
  return make_tube(
      [&](double t) {
        const double angle = 2 * kPi * t;
        return scale * dvec3(std::sin(angle) + 2 * std::sin(2 * angle), std::cos(angle) - 2 * std::cos(2 * angle),
                             -1.1 * std::sin(3 * angle));
      },
      0.72 * scale, {48, 384});
}

void add_objects(Studio& studio) {
  const Material stone = paint("limestone", 0xD8CFC3, 0.6F);
  studio.add("lower step", make_rounded_cylinder(1.02, 0.13, 0.02), stone, {at({0, 0, -0.35})});
  studio.add("plinth", make_rounded_cylinder(0.62, 0.36, 0.02), stone, {at({0, 0.13, -0.45})});
  studio.add("knot", make_trefoil(0.172), metal("gold", {1.0, 0.68, 0.24}, 0.22F), {at({0, 1.084, -0.45}, -14)});

  studio.add("block", make_rounded_box({0.62, 0.5, 0.62}, 0.025), paint("ochre", 0xD39A2F, 0.8F),
             {at({1.52, 0.25, -0.55}, -38)});
  studio.add("mirror ball", make_sphere(0.29, 128), metal("chrome", {0.86, 0.87, 0.9}, 0.06F),
             {at({1.52, 0.79, -0.55})});
  studio.add("tall vase", make_vase(1.3), paint("cobalt glaze", 0x14348F, 0.1F), {at({-1.62, 0, -0.6})});
  studio.add("small vase", make_vase(0.62), paint("porcelain", 0xF4F1EA, 0.22F), {at({-2.05, 0, 0.05})});
  studio.add("red ball", make_sphere(0.2, 96), paint("red lacquer", 0xC2231C, 0.12F), {at({-1.1, 0.2, 0.5})});
  studio.add("clay ball", make_sphere(0.15, 96), paint("sage", 0x7FA58C, 1.0F), {at({1.12, 0.15, 0.62})});
  studio.add("pearl", make_sphere(0.075, 64), metal("steel", {0.62, 0.62, 0.64}, 0.3F),
             {at({0.62, 0.205, 0.22}), at({-0.62, 0.075, 0.95})});
  studio.add("ring",
             make_tube([](double t) { return 0.25 * dvec3(std::cos(2 * kPi * t), std::sin(2 * kPi * t), 0); }, 0.075,
                       {48, 128}),
             metal("copper", {0.95, 0.58, 0.44}, 0.28F), {at({1.9, 0.325, 0.42}, -32)});
}

}  // namespace

Model make_still_life() {
  Studio studio;
  add_room(studio);
  add_objects(studio);
  studio.model.lights.push_back({.name = "sun",
                                 .type = Light::Type::kSun,
                                 .intensity = vec3(1.0, 0.88, 0.72) * 3.9F,
                                 .direction = glm::normalize(dvec3(0.74, -0.58, -0.40)),
                                 .sun_diameter = glm::radians(1.6)});
  Camera camera = Camera::look_at({0.35, 1.45, 6.6}, {0, 1.12, -0.4}, {0, 1, 0}, 25.5);
  camera.name = "main";
  camera.aspect = 16.0 / 9;
  studio.model.cameras.push_back(camera);
  return std::move(studio.model);
}

}  // namespace svetlo
