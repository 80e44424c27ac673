// Automatic cameras.
#pragma once

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo {

/// From the model towards the eye. Azimuth 0 is the model's front: +Z, or -Y where Z is up.
dvec3 orbit_direction(double azimuth, double elevation, const dvec3& up);

/// The camera turned counter-clockwise about an axis through `pivot`.
Camera turned(const Camera& camera, const dvec3& pivot, const dvec3& axis, double degrees);

struct Framing {
  double aspect = 1;
  double fill = 0.9;  // the share of the picture's width or height that the model takes
  dvec3 pivot{0};
  bool keeps_pivot_central = false;
  std::optional<dvec3> turning_axis;  // if set, the model fits from all round this axis through the pivot
  std::optional<size_t> clip;         // it fits throughout this
};

/// Moves a camera with a vertical angle or an orthographic view, without turning it, until the model just fits.
Camera frame_model(const Model& model, const Camera& camera, const Framing& framing, ThreadPool& pool);

}  // namespace svetlo
