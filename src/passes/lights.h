#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/geometry.h"
#include "kernels/params/lighting.h"
#include "svetlo/stage.h"

namespace svetlo {

/// Packs one scene's lights, in one pose after another.
class LightPacker {
 public:
  /// Those that give any light. Without a `lamp_radius`, each lamp gets one that keeps it clear of surfaces.
  std::vector<LightData> pack(std::span<const Light> lights, const Geometry& geometry,
                              std::optional<double> lamp_radius);

 private:
  double choose_radius(size_t light, const dvec3& position, const Geometry& geometry);

  // From a lamp to what stands still.
  struct Gap {
    dvec3 position;
    double distance;
  };
  std::vector<std::optional<Gap>> gaps_;
};

LightData pack_sun(const Sun& sun, const Geometry& geometry);

}  // namespace svetlo
