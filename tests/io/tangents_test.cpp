#include "geometry/tangents.h"

#include "support.h"

namespace svetlo {
namespace {

/// A square that faces +Z and shows its texture upright.
Primitive upright_square() {
  return {.positions = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}},
          .normals = std::vector(4, vec3(0, 0, 1)),
          .uvs = {{{{0, 1}, {1, 1}, {1, 0}, {0, 0}}}},
          .indices = {0, 1, 2, 0, 2, 3}};
}

vec3 bitangent_at(const Primitive& mesh, uint32_t vertex) {
  return glm::cross(mesh.normals[vertex], vec3(mesh.tangents[vertex])) * mesh.tangents[vertex].w;
}

TEST(Tangents, PointRightWithTheBitangentUpThePictureAtAnyScale) {
  for (const float scale : {1.0F, 1e-30F, 1e30F}) {
    Primitive square = upright_square();
    for (vec3& position : square.positions) position *= scale;
    const Primitive result = with_tangents(square, 0);
    EXPECT_EQ(result.indices, square.indices);
    for (uint32_t vertex = 0; vertex < 4; ++vertex) {
      EXPECT_TRUE(is_close(result.tangents.at(vertex), {1, 0, 0, 1}));
      EXPECT_TRUE(is_close(bitangent_at(result, vertex), {0, 1, 0}));
    }
  }
}

TEST(Tangents, FollowTheChosenSet) {
  Primitive square = upright_square();
  square.uvs[1] = {{0, 0}, {0, 1}, {1, 1}, {1, 0}};
  EXPECT_TRUE(is_close(with_tangents(square, 1).tangents.at(0), {0, 1, 0, 1}));
}

TEST(Tangents, SplitVerticesOnAMirrorSeam) {
  const Primitive wings{.positions = {{0, 0, 0}, {0, 1, 0}, {1, 0, 0}, {-1, 0, 0}},
                        .normals = std::vector(4, vec3(0, 0, 1)),
                        .uvs = {{{{0, 1}, {0, 0}, {1, 1}, {1, 1}}}},
                        .colors = {vec4(0), vec4(1), vec4(2), vec4(3)},
                        .indices = {0, 2, 1, 0, 1, 3}};
  const Primitive result = with_tangents(wings, 0);
  EXPECT_EQ(result.positions.size(), 6);
  for (size_t corner = 0; corner < 6; ++corner) {
    const uint32_t vertex = result.indices.at(corner);
    EXPECT_EQ(result.colors.at(vertex), wings.colors[wings.indices[corner]]);
    EXPECT_TRUE(is_close(result.tangents.at(vertex), corner < 3 ? vec4(1, 0, 0, 1) : vec4(-1, 0, 0, -1)));
    EXPECT_TRUE(is_close(bitangent_at(result, vertex), {0, 1, 0}));
  }
}

TEST(Tangents, AreWeightedByAngleAcrossEqualVertices) {
  // Vertices 0 and 3 are equal. A right angle there votes for +X, and half of one for +Y.
  const Primitive pair{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {-0.0F, 0, 0}, {0, 1, 0}, {-1, 1, 0}},
                       .normals = std::vector(6, vec3(0, 0, 1)),
                       .uvs = {{{{0, 0}, {1, 0}, {0, -1}, {0, 0}, {1, 0}, {1, -1}}}},
                       .indices = {0, 1, 2, 3, 4, 5}};
  const Primitive result = with_tangents(pair, 0);
  EXPECT_TRUE(is_close(vec3(result.tangents.at(0)), glm::normalize(vec3(2, 1, 0))));
  EXPECT_EQ(result.tangents.at(3), result.tangents.at(0));
}

TEST(Tangents, WithoutNormalsEachFaceGetsItsOwnVertices) {
  Primitive square = upright_square();
  square.normals.clear();
  const Primitive result = with_tangents(square, 0);
  EXPECT_THAT(result.indices, ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(result.normals, std::vector(6, vec3(0, 0, 1)));
  EXPECT_TRUE(is_close(result.tangents.at(5), {1, 0, 0, 1}));
}

TEST(Tangents, AreUnitAndAcrossTheNormalWhateverTheMapping) {
  Primitive square = upright_square();
  square.normals = {{0.6F, 0, 0.8F}, {1, 0, 0}, {0, 0, 0}, {0, 0, -1}};
  for (const std::vector<vec2>& uvs : {square.uvs[0], std::vector(4, vec2(0.5F)), std::vector<vec2>()}) {
    square.uvs[0] = uvs;
    const Primitive result = with_tangents(square, 0);
    ASSERT_EQ(result.tangents.size(), result.positions.size());
    for (size_t vertex = 0; vertex < result.tangents.size(); ++vertex) {
      EXPECT_NEAR(glm::length(vec3(result.tangents[vertex])), 1, 1e-6);
      EXPECT_NEAR(glm::dot(vec3(result.tangents[vertex]), result.normals[vertex]), 0, 1e-6);
    }
  }
}

}  // namespace
}  // namespace svetlo
