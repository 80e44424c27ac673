#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "svetlo/camera.h"

namespace svetlo {

struct EnvironmentSource;

/// Light from all round. A renderer filters it on first use, and keeps that for copies of the same object.
class Environment {
 public:
  static Environment studio();
  static Environment sky();
  static Environment uniform(const Vector& radiance);
  /// An equirectangular `.hdr` or `.exr` picture. It is read when a frame first needs it.
  static Environment from_file(const std::filesystem::path& path);
  /// `studio`, `sky`, `none`, `R,G,B`, or a path.
  static Environment parse(std::string_view text);

  [[nodiscard]] const std::shared_ptr<const EnvironmentSource>& source() const { return source_; }

 private:
  explicit Environment(std::shared_ptr<const EnvironmentSource> source) : source_(std::move(source)) {}
  std::shared_ptr<const EnvironmentSource> source_;
};

struct Sun {
  Vector direction{0, 1, 0};  ///< towards it
  double intensity = 5;       ///< irradiance on a facing surface
  double angle = 0.53;        ///< diameter in degrees
};

struct Background {
  enum class Kind {
    kAuto,  ///< transparent under the studio, else the environment
    kEnvironment,
    kTransparent,
    kColor,
  };
  Kind kind = Kind::kAuto;
  std::array<uint8_t, 3> color{};  ///< sRGB

  /// `env`, `transparent` or `#RRGGBB`.
  static Background parse(std::string_view text);
};

/// What surrounds a scene.
struct Stage {
  Environment environment = Environment::studio();
  double environment_intensity = 1;
  double environment_rotation = 0;  ///< degrees about +Y, counter-clockwise seen from above
  std::optional<Sun> sun;
  Background background;
  bool ground = false;  ///< an invisible floor under the scene that catches shadows
};

}  // namespace svetlo
