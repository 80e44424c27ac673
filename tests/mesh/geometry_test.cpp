#include <numeric>
#include <random>

#include "io/mesh/normals.h"
#include "io/mesh/polygons.h"
#include "io/mesh/strokes.h"
#include "mesh_test.h"

namespace svetlo {
namespace {

std::vector<Corner> corners_in(const Primitive& primitive) {
  std::vector<Corner> corners;
  append_corners(primitive, dmat4(1), corners);
  return corners;
}

double covered_area(const std::vector<dvec3>& polygon) {
  const std::vector<uint32_t> indices = mesh::triangulate(polygon);
  EXPECT_EQ(indices.size(), 3 * (polygon.size() - 2));
  std::vector<Corner> corners;
  corners.reserve(indices.size());
  for (const uint32_t index : indices) corners.push_back({polygon.at(index)});
  return area_of(corners);
}

TEST(Polygons, RandomStarsAreCoveredExactlyInAnyPlane) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit(0.05, 1);
  for (int round = 0; round < 200; ++round) {
    const size_t count = round == 0 ? 3000 : 4 + random() % 40;
    const dvec3 x = glm::normalize(dvec3{unit(random), unit(random), unit(random)} - 0.5);
    const dvec3 y = glm::normalize(glm::cross(x, dvec3{unit(random), unit(random), unit(random)} - 0.5));
    const double step = 2 * kPi / count;
    std::vector<dvec3> polygon;
    polygon.reserve(count);
    for (size_t i = 0; i < count; ++i)
      polygon.push_back(unit(random) * (x * std::cos(step * i) + y * std::sin(step * i)));
    double area = 0;
    for (size_t i = 0; i < count; ++i) area += glm::length(glm::cross(polygon[i], polygon[(i + 1) % count])) / 2;
    EXPECT_NEAR(covered_area(polygon), area, 1e-9) << round;
  }
}

TEST(Polygons, AHoleReachedThroughASlitStaysOpenFromAnyFirstCorner) {
  std::vector<dvec3> frame{{0, 0, 0}, {2, 0, 0}, {4, 0, 0}, {4, 4, 0}, {0, 4, 0}, {0, 0, 0},
                           {1, 1, 0}, {1, 3, 0}, {3, 3, 0}, {3, 1, 0}, {1, 1, 0}};
  for (size_t turn = 0; turn < frame.size(); ++turn) {
    EXPECT_EQ(covered_area(frame), 12) << turn;
    std::ranges::rotate(frame, frame.begin() + 1);
  }
}

TEST(Polygons, ATangleStillGetsItsTriangles) {
  std::mt19937 random(2);
  std::vector<dvec3> tangle(200);
  for (dvec3& corner : tangle) corner = dvec3{random() % 50, random() % 50, 0};
  EXPECT_GT(covered_area(tangle), 0);
}

/// About the Z axis, with a lid at z = 1 that shares the side's vertices.
Primitive lidded_tube(uint32_t sides) {
  Primitive tube;
  for (uint32_t i = 0; i < sides; ++i) {
    const vec2 rim(std::cos(2 * kPi * i / sides), std::sin(2 * kPi * i / sides));
    tube.positions.insert(tube.positions.end(), {{rim, 0}, {rim, 1}});
    const uint32_t a = 2 * i;
    const uint32_t b = 2 * ((i + 1) % sides);
    tube.indices.insert(tube.indices.end(), {a, b, b + 1, a, b + 1, a + 1, a + 1, b + 1, 2 * sides});
  }
  tube.positions.emplace_back(0, 0, 1);
  return tube;
}

TEST(Normals, ACylinderIsRoundWithASharpRim) {
  ThreadPool pool(1);
  Primitive tube = lidded_tube(32);
  mesh::add_normals(tube, std::array{mesh::kSmoothToCreases}, pool);
  EXPECT_THAT(tube.positions, SizeIs(3 * 32 + 1));
  const std::vector<Corner> corners = corners_in(tube);
  for (size_t i = 0; i < corners.size(); ++i) {
    const vec3 expected = i % 9 >= 6 ? vec3(0, 0, 1) : vec3(vec2(corners[i].position), 0);
    EXPECT_TRUE(is_close(corners[i].normal, expected, 0.04)) << i;  // a face's own is 0.098 away
  }
}

TEST(Normals, TheyDoNotDependOnTheScale) {
  ThreadPool pool(1);
  std::vector<std::vector<vec3>> normals;
  for (const float scale : {1.0F, 0x1p-24F, 0x1p28F}) {
    Primitive tube = lidded_tube(32);
    for (vec3& position : tube.positions) position *= scale;
    mesh::add_normals(tube, std::array{mesh::kSmoothToCreases}, pool);
    normals.push_back(tube.normals);
    EXPECT_TRUE(normals.back() == normals.front()) << scale;
  }
}

TEST(Normals, TheyDoNotDependOnTheThreads) {
  std::array<Primitive, 2> tubes{lidded_tube(40'000), lidded_tube(40'000)};
  for (int i = 0; i < 2; ++i) {
    ThreadPool pool(1 + 2 * i);
    mesh::add_normals(tubes[i], std::array{mesh::kSmoothToCreases}, pool);
  }
  EXPECT_TRUE(corners_in(tubes[0]) == corners_in(tubes[1]));
}

Primitive grid_of_points(int side, float spacing) {
  Primitive points;
  for (int i = 0; i < side * side; ++i) points.positions.push_back(vec3(i % side, i / side, 0) * spacing);
  points.indices.resize(points.positions.size());
  std::iota(points.indices.begin(), points.indices.end(), 0U);
  return points;
}

TEST(Strokes, APointIsAClosedSolidWithTheSurfaceOfItsSphere) {
  ThreadPool pool(2);
  for (const int side : {1, 101, 317}) {
    Primitive solids = solid_points(grid_of_points(side, 1), 0.5F, pool);
    solids.indices.resize(solids.indices.size() / side / side);
    const std::vector<Corner> corners = corners_in(solids);
    EXPECT_NEAR(area_of(corners), kPi / 4, 1e-5) << side;
    dvec3 total(0);
    for (size_t i = 0; i < corners.size(); i += 3) {
      total += area_at(corners, i);
      EXPECT_GT(glm::dot(area_at(corners, i), corners[i].position), 0);
    }
    EXPECT_TRUE(is_close(total, dvec3(0)));
  }
}

TEST(Strokes, ARodCarriesTheAttributesOfItsEnds) {
  ThreadPool pool(1);
  const Primitive line{.positions = {{9, 9, 9}, {0, 0, 0}, {0, 2, 0}},
                       .colors = {vec4(0), vec4(0.25F), vec4(1)},
                       .indices = {1, 2},
                       .targets = {{.positions = {vec3(0), vec3(1), vec3(2)}}},
                       .influences_per_vertex = 2,
                       .influences = {{0, 1}, {0, 0}, {1, 1}, {2, 0}, {3, 1}, {4, 0}}};
  const Primitive rod = solid_lines(line, 0.1F, pool);
  for (size_t i = 0; i < rod.positions.size(); ++i) {
    const bool is_top = rod.positions[i].y == 2;
    EXPECT_EQ(rod.colors.at(i), vec4(is_top ? 1 : 0.25F));
    EXPECT_EQ(rod.targets.at(0).positions.at(i), vec3(is_top ? 2 : 1));
    EXPECT_EQ(rod.influences.at(2 * i + 1).joint, is_top ? 4 : 2);
  }
  const std::vector<Corner> corners = corners_in(rod);
  EXPECT_NEAR(area_of(std::span(corners).first(18)), 2 * kPi * 0.1, 1e-6);
  for (size_t i = 0; i < corners.size(); i += 3)
    EXPECT_GT(glm::dot(area_at(corners, i), corners[i].position - dvec3(0, 1, 0)), 0);
}

TEST(Strokes, TheDefaultWidthFollowsTheSpacingAtAnyScale) {
  ThreadPool pool(2);
  for (const float spacing : {1e-6F, 1.0F, 1e6F}) {
    EXPECT_NEAR(default_point_width(grid_of_points(200, spacing), 283 * spacing, pool) / spacing, 1.75 * std::sqrt(2),
                1e-3);
    EXPECT_NEAR(default_point_width(grid_of_points(2, spacing), 1.2 * spacing, pool) / spacing, 0.02, 1e-6);
  }
  EXPECT_GT(default_point_width(grid_of_points(1, 1), 0, pool), 0);
}

}  // namespace
}  // namespace svetlo
