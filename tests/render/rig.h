// Small scenes made in code, and a fixture that renders them on each device of this machine.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <glm/gtc/matrix_transform.hpp>
#include <random>

#include "machine.h"
#include "scene/shapes.h"
#include "svetlo/renderer.h"

namespace svetlo {

inline Material lambert(const vec3& albedo) { return {.base_color = {albedo, 1}, .metallic = 0, .specular = 0}; }

inline Material unlit(const vec4& color, AlphaMode mode = AlphaMode::kOpaque) {
  return {.base_color = color, .alpha_mode = mode, .double_sided = true, .unlit = true};
}

inline dmat4 moved(double x, double y, double z) { return glm::translate(dmat4(1), {x, y, z}); }
inline dmat4 scaled(double x, double y, double z) { return glm::scale(dmat4(1), {x, y, z}); }
inline dmat4 rotated(double degrees, const dvec3& axis) { return glm::rotate(dmat4(1), glm::radians(degrees), axis); }
/// Lays a rectangle down, facing up.
inline dmat4 level(double height = 0) { return moved(0, height, 0) * rotated(-90, {1, 0, 0}); }

inline void add(Model& model, Primitive shape, const Material& material,
                const std::vector<dmat4>& places = {dmat4(1)}) {
  shape.material = model.materials.size();
  model.materials.push_back(material);
  for (const dmat4& place : places) model.instances.push_back({"", static_cast<uint32_t>(model.meshes.size()), place});
  model.meshes.push_back({"", {std::move(shape)}});
}

using Rgba8 = glm::u8vec4;

inline TextureUse add_image(Model& model, Size size, const std::function<Rgba8(int, int)>& pixel,
                            Sampler sampler = {}) {
  model.images.push_back({.size = size, .has_alpha = true, .decode = [=](std::span<uint8_t> bytes) {
                            for (int i = 0; i < size.width * size.height * 4; ++i) {
                              bytes[i] = pixel(i / 4 % size.width, i / 4 / size.width)[i % 4];
                            }
                          }});
  return {static_cast<uint32_t>(model.images.size() - 1), sampler};
}

inline double srgb_to_linear(double code) {
  return code <= 0.04045 ? code / 12.92 : std::pow((code + 0.055) / 1.055, 2.4);
}

class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}
  double between(double low, double high) { return low + (high - low) * std::ldexp(engine_(), -32); }
  uint32_t below(size_t count) { return engine_() % count; }
  dvec3 point(double reach) { return dvec3{between(-1, 1), between(-1, 1), between(-1, 1)} * reach; }
  dvec3 direction() {
    for (;;) {
      const dvec3 inside = point(1);
      if (glm::length(inside) < 1 && glm::length(inside) > 0.01) return glm::normalize(inside);
    }
  }

 private:
  std::mt19937 engine_;
};

/// A closed surface that hides no part of itself from the origin.
inline Primitive make_lumpy_ball(Random& random, int segments) {
  Primitive ball = make_sphere(1, segments);
  const dvec3 waves = random.point(9);
  // The same function of position on both sides of the seam keeps the surface closed.
  for (vec3& position : ball.positions) position *= 1 + 0.3 * std::sin(glm::dot(dvec3(position), waves));
  ball.normals.clear();
  return ball;
}

template <class T>
const T& pixel(const Frame& frame, Aov aov, int x, int y) {
  return frame[aov].view<T>()[y * frame[aov].size.width + x];
}

inline bool same_bytes(const Frame& a, const Frame& b) {
  return std::ranges::equal(a.layers, b.layers, [](const Layer& x, const Layer& y) {
    return std::ranges::equal(x.view<uint8_t>(), y.view<uint8_t>());
  });
}

class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  /// Unlit, with nothing random or bounced, looking down -Z at the square from -1 to 1.
  DeviceTest() {
    look_orthographic({0, 0, 5}, {0, 0, 0}, 2);
    shot.size = {32, 32};
    shot.aovs = {Aov::kColor, Aov::kHdr, Aov::kDepth, Aov::kNormal, Aov::kInstance};
    shot.stage.environment = Environment::uniform({0, 0, 0});
    shot.stage.background = {Background::Kind::kTransparent};
    shot.settings.aa = Settings::Aa::kOff;
    shot.settings.samples = 1;
    shot.settings.gi = Settings::Gi::kOff;
    shot.settings.reflections = Settings::Reflections::kOff;
    shot.settings.exposure = 0;
  }

  void look_orthographic(const Vector& eye, const Vector& target, double height) {
    shot.camera = Camera::look_at(eye, target);
    shot.camera.projection = Camera::Projection::kOrthographic;
    shot.camera.extent = height;
  }

  const Frame& render() { return frame = renderer.render(Scene(std::make_shared<Model>(model)), shot); }

  [[nodiscard]] vec4 hdr(int x, int y) const { return pixel<vec4>(frame, Aov::kHdr, x, y); }
  [[nodiscard]] glm::ivec4 color(int x, int y) const { return pixel<Rgba8>(frame, Aov::kColor, x, y); }

  /// Where the pixel's centre looks: the origin of its ray, and a direction of unit depth.
  [[nodiscard]] std::pair<dvec3, dvec3> ray(int x, int y) const {
    const Camera& camera = shot.camera;
    const dvec3 offset = (to_glm(camera.right) * (x + 0.5 - shot.size.width / 2.0) -
                          to_glm(camera.up) * (y + 0.5 - shot.size.height / 2.0)) /
                         static_cast<double>(shot.size.height);
    if (camera.projection == Camera::Projection::kOrthographic)
      return {to_glm(camera.eye) + offset * camera.extent, to_glm(camera.forward)};
    return {to_glm(camera.eye), to_glm(camera.forward) + offset * (2 * std::tan(glm::radians(camera.extent / 2)))};
  }

  /// Stops at the first pixel that fails.
  void for_each_pixel(const std::function<void(int, int)>& check) const {
    for (int i = 0; i < shot.size.width * shot.size.height && !HasFailure(); ++i) {
      SCOPED_TRACE(testing::Message() << "pixel " << i % shot.size.width << ", " << i / shot.size.width);
      check(i % shot.size.width, i / shot.size.width);
    }
  }

  void use_environment(Size size, const std::function<double(const dvec3&)>& radiance) {
    // Radiance's flat format: a byte for each channel under a shared exponent.
    std::string bytes = fmt::format("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {} +X {}\n", size.height, size.width);
    for (int i = 0; i < size.width * size.height; ++i) {
      const int row = i / size.width;
      const double azimuth = 2 * kPi * ((i % size.width + 0.5) / size.width - 0.5);
      const double polar = kPi * (row + 0.5) / size.height;
      int exponent = 0;
      const double value =
          radiance({std::cos(azimuth) * std::sin(polar), std::cos(polar), std::sin(azimuth) * std::sin(polar)});
      bytes.append(3, static_cast<char>(static_cast<int>(std::frexp(value, &exponent) * 256)));
      bytes += static_cast<char>(exponent + 128);
    }
    std::ofstream(file_, std::ios::binary) << bytes;
    shot.stage.environment = Environment::from_file(file_);
  }

  void TearDown() override { std::filesystem::remove(file_); }

  Renderer renderer{kept_open(GetParam()), 2};
  Model model;
  Shot shot;
  Frame frame;

 private:
  std::filesystem::path file_ = fmt::format("{}svetlo-{}.hdr", testing::TempDir(), getpid());
};

}  // namespace svetlo
