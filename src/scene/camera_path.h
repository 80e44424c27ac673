#pragma once

#include <span>
#include <vector>

#include "core/math.h"
#include "svetlo/setup.h"

namespace svetlo {

/// A camera that moves smoothly through keys. Before the first and after the last, it stands still.
class CameraPath {
 public:
  /// The keys' times rise. `defaults` has every field, for those that no key gives.
  CameraPath(std::span<const CameraKey> keys, const CameraKey& defaults);

  /// Throws a usage Error if the eye meets the target.
  [[nodiscard]] Camera at(double time) const;

 private:
  struct Knot {
    double time;
    dvec3 value;
  };
  using Curve = std::vector<Knot>;

  static dvec3 sample(const Curve& curve, double time);

  Curve eye_;
  Curve target_;
  Curve up_;
  Curve fov_;  // in x
};

}  // namespace svetlo
