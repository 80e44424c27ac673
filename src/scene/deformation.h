// Morph targets and linear blend skinning.
#pragma once

#include <array>
#include <vector>

#include "scene/model.h"

namespace svetlo {

/// How one node bends its mesh.
struct Deformation {
  std::vector<float> weights;  // for each morph target
  /// Empty without a skin. After those of its joints comes one for primitives that name none.
  std::vector<glm::mat4> joints;

  bool operator==(const Deformation&) const = default;
};

/// As many vertices as stay in the first cache while every target is added to them.
struct VertexRun {
  static constexpr uint32_t kLength = 256;

  std::array<vec3, kLength> positions;
  std::array<vec3, kLength> normals;
  std::array<vec4, kLength> tangents;
  std::array<std::array<vec2, kLength>, 2> uvs;
  std::array<vec4, kLength> colors;
};

/// Fills the attributes that the primitive has, for at most a run's length of vertices. Throws `Error` if one is thrown
/// out of all range.
void deform(const Primitive& primitive, const Deformation& deformation, Range vertices, VertexRun& run);
void deform_positions(const Primitive& primitive, const Deformation& deformation, Range vertices, VertexRun& run);

}  // namespace svetlo
