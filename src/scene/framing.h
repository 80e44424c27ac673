// Automatic cameras.
#pragma once

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo {

/// From the model towards the eye. Azimuth 0 is the model's front: +Z, but -Y where +Z is up and +Y where -Z is.
dvec3 orbit_direction(double azimuth, double elevation, const dvec3& up);

/// One of `count` unit vectors that are evenly spread over the sphere, in a pattern that the seed turns.
dvec3 spread_direction(size_t index, size_t count, uint32_t seed);

/// The camera turned counter-clockwise about an axis through `pivot`.
Camera turned(const Camera& camera, const dvec3& pivot, const dvec3& axis, double degrees);

struct Framing {
  double aspect = 1;
  double fill = 0.9;  // the share of the picture's width or height that the model takes
  dvec3 pivot{0};
  bool keeps_pivot_central = false;   // on the camera's axis, if that is well within the picture
  std::optional<dvec3> turning_axis;  // if set, the model fits from all round this axis through the pivot
  bool turns_freely = false;          // it fits from any direction
  double baseline = 0;                // it fits for two eyes this far apart
  std::optional<size_t> clip;         // it fits throughout this
};

/// Moves a camera, without turning it, until the model just fits. A panorama is placed as a lens of 90 degrees.
Camera frame_model(const Model& model, const Camera& camera, const Framing& framing, ThreadPool& pool);

}  // namespace svetlo
