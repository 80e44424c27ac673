#include "scene/deformation.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/fail.h"

namespace svetlo {
namespace {

// Squares of areas must fit a float.
constexpr float kMaxCoordinate = 1e9F;

using Quad = float __attribute__((vector_size(16)));
using Columns = std::array<Quad, 4>;

vec3 narrowed(Quad v) { return {v[0], v[1], v[2]}; }
Quad turn(const Columns& m, const vec3& v) { return m[0] * v.x + m[1] * v.y + m[2] * v.z; }
float dot(Quad a, Quad b) { return glm::dot(narrowed(a), narrowed(b)); }

Quad cross(Quad a, Quad b) {
  const auto rolled = [](Quad v) { return __builtin_shufflevector(v, v, 1, 2, 0, 3); };
  return rolled(a * rolled(b) - rolled(a) * b);
}

vec3 unit_or_zero(const vec3& v) {
  const float square = glm::dot(v, v);
  return square > 1e-36F && square < kInfinity ? v * (1 / std::sqrt(square)) : vec3(0);
}

// Returns whether any target took part.
template <class Value, class Select>
bool morph(const Primitive& primitive, const Deformation& deformation, Range vertices, const Select& select,
           std::array<Value, VertexRun::kLength>& run) {
  if (select(primitive).empty()) return false;
  std::copy_n(&select(primitive)[vertices.first], vertices.count, run.begin());
  bool is_morphed = false;
  for (size_t target = 0; target < std::min(primitive.targets.size(), deformation.weights.size()); ++target) {
    const float weight = deformation.weights[target];
    const std::vector<Value>& changes = select(primitive.targets[target]);
    if (weight == 0 || changes.empty()) continue;
    is_morphed = true;
    const auto* change = reinterpret_cast<const float*>(&changes[vertices.first]);
    auto* sum = reinterpret_cast<float*>(run.data());
    for (size_t i = 0; i < size_t{vertices.count} * Value::length(); ++i) sum[i] += change[i] * weight;
  }
  return is_morphed;
}

Columns blend_joints(const Primitive& primitive, const Deformation& deformation, size_t vertex) {
  Columns sum{};
  const size_t count = primitive.influences_per_vertex;
  if (count == 0) std::memcpy(sum.data(), &deformation.joints.back(), sizeof sum);
  for (const Influence& influence : std::span(primitive.influences).subspan(vertex * count, count)) {
    for (int column = 0; column < 4; ++column) {
      Quad joint;
      std::memcpy(&joint, &deformation.joints[influence.joint][column], sizeof joint);
      sum[column] += joint * influence.weight;
    }
  }
  return sum;
}

void skin(const Primitive& primitive, const Deformation& deformation, Range vertices, bool with_directions,
          VertexRun& run) {
  const bool has_normals = with_directions && !primitive.normals.empty();
  const bool has_tangents = with_directions && !primitive.tangents.empty();
  for (uint32_t i = 0; i < vertices.count; ++i) {
    const Columns m = blend_joints(primitive, deformation, vertices.first + i);
    run.positions[i] = narrowed(turn(m, run.positions[i]) + m[3]);
    if (!has_normals && !has_tangents) continue;
    // The cofactors are the inverse transpose without the division.
    const Columns cofactors{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
    const float mirror = std::copysign(1.0F, dot(m[0], cofactors[0]));
    if (has_normals) run.normals[i] = narrowed(turn(cofactors, run.normals[i]) * mirror);
    if (has_tangents) run.tangents[i] = {narrowed(turn(m, run.tangents[i])), run.tangents[i].w * mirror};
  }
}

void place(const Primitive& primitive, const Deformation& deformation, Range vertices, bool with_directions,
           VertexRun& run) {
  morph(primitive, deformation, vertices, [](const auto& v) -> const auto& { return v.positions; }, run.positions);
  if (!deformation.joints.empty()) skin(primitive, deformation, vertices, with_directions, run);
  int lost = 0;
  for (const float value : std::span(reinterpret_cast<const float*>(run.positions.data()), size_t{3} * vertices.count))
    lost += std::abs(value) <= kMaxCoordinate ? 0 : 1;
  if (lost > 0)
    fail(ErrorKind::kLimit, "a skin or morph target puts a vertex more than {:g} units out", kMaxCoordinate);
}

}  // namespace

void deform_positions(const Primitive& primitive, const Deformation& deformation, Range vertices, VertexRun& run) {
  place(primitive, deformation, vertices, false, run);
}

void deform(const Primitive& primitive, const Deformation& deformation, Range vertices, VertexRun& run) {
  const auto morph_attribute = [&](const auto& select, auto& values) {
    return morph(primitive, deformation, vertices, select, values);
  };
  morph_attribute([](const auto& v) -> const auto& { return v.normals; }, run.normals);
  morph_attribute([](const auto& v) -> const auto& { return v.tangents; }, run.tangents);
  for (const size_t set : {0, 1}) {
    if (!morph_attribute([&](const auto& v) -> const auto& { return v.uvs[set]; }, run.uvs[set])) continue;
    for (vec2& uv : std::span(run.uvs[set]).first(vertices.count))
      uv = glm::all(glm::lessThan(glm::abs(uv), vec2(kInfinity))) ? uv : vec2(0);
  }
  if (morph_attribute([](const auto& v) -> const auto& { return v.colors; }, run.colors)) {
    for (vec4& color : std::span(run.colors).first(vertices.count)) color = glm::clamp(color, 0.0F, 1.0F);
  }
  place(primitive, deformation, vertices, true, run);
  for (vec3& normal : std::span(run.normals).first(primitive.normals.empty() ? 0 : vertices.count))
    normal = unit_or_zero(normal);
  for (vec4& tangent : std::span(run.tangents).first(primitive.tangents.empty() ? 0 : vertices.count))
    tangent = {unit_or_zero(tangent), tangent.w};
}

}  // namespace svetlo
