#pragma once

#include <memory>

#include "core/memory.h"
#include "graph/device.h"
#include "scene/environments.h"

namespace svetlo {

/// An environment, prefiltered on a device for every roughness.
class EnvironmentLight {
 public:
  EnvironmentLight(std::shared_ptr<const EnvironmentSource> source, Device& device);

  [[nodiscard]] const std::shared_ptr<const EnvironmentSource>& source() const { return source_; }
  [[nodiscard]] EnvironmentData data(double intensity, double rotation_degrees) const;
  [[nodiscard]] vec3 mean_radiance() const { return mean_radiance_; }

 private:
  void store_level(int level, std::span<const vec3> rows);

  std::shared_ptr<const EnvironmentSource> source_;
  RawArray<vec3> texels_;
  BufferSet buffers_;
  EnvironmentData data_{};
  vec3 mean_radiance_;
};

/// The directional albedo of the specular lobe, in the form that ShadeParams takes.
std::vector<vec4> integrate_albedo_table(Device& device);

}  // namespace svetlo
