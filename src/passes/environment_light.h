#pragma once

#include <memory>
#include <optional>

#include "core/memory.h"
#include "graph/device.h"
#include "passes/environment_suns.h"
#include "passes/sky_odds.h"
#include "scene/environments.h"

namespace svetlo {

/// An environment, prefiltered on a device for every roughness.
class EnvironmentLight {
 public:
  /// If it `splits_suns`, they are taken out of its light, to be lights that cast shadows.
  EnvironmentLight(std::shared_ptr<const EnvironmentSource> source, bool splits_suns, Device& device);

  [[nodiscard]] const std::shared_ptr<const EnvironmentSource>& source() const { return source_; }
  [[nodiscard]] EnvironmentData data(double intensity, double rotation_degrees) const;
  /// The same, but for level 0, which has its suns.
  [[nodiscard]] EnvironmentData background(double intensity, double rotation_degrees) const;
  [[nodiscard]] std::vector<LightData> suns(double intensity, double rotation_degrees) const;
  [[nodiscard]] bool splits_suns() const { return splits_suns_; }
  [[nodiscard]] vec3 mean_radiance() const { return mean_radiance_; }
  /// For sampling it. Built on first use.
  SkyOdds odds(double intensity);

 private:
  void store_level(int level, std::span<const vec3> rows);

  std::shared_ptr<const EnvironmentSource> source_;
  bool splits_suns_;
  std::vector<MapSun> suns_;
  RawArray<vec3> texels_;
  BufferSet buffers_;
  EnvironmentData data_{};
  vec3 mean_radiance_;
  std::optional<SkyQuadtree> odds_;
  Buffer<vec4> cells_{};
};

}  // namespace svetlo
