// Exporters overshoot the ranges of factors by rounding, so these clamp and do not reject.
#pragma once

#include <algorithm>

#include "io/json.h"

namespace svetlo::gltf {

/// Bounds the factors that glTF leaves open, so that the product of two is still a finite `float`.
inline constexpr double kHugeFactor = 1e18;

inline float read_factor(const Json& field, double fallback, double low = 0, double high = 1) {
  return static_cast<float>(std::clamp(field.number_or(fallback), low, high));
}

template <int N>
glm::vec<N, float> read_factors(const Json& field, double fallback, double low = 0, double high = 1) {
  return glm::clamp(field.vector_or(glm::vec<N, double>(fallback)), low, high);
}

}  // namespace svetlo::gltf
