// Motion vectors, and what else a renderer is told of the way from one frame to the next.
#include "api/device_choice.h"
#include "api/prepared_scene.h"
#include "cpu/moving_bvh.h"
#include "geometry/posing.h"
#include "passes/visibility.h"
#include "puppet_show.h"

namespace svetlo {
namespace {

class Motion : public DeviceTest {
 protected:
  Motion() {
    shot.camera = Camera::look_at({0.5, 0.4, 4}, {0, 0, 0});
    shot.size = {40, 40};
    shot.aovs = {Aov::kDepth};
    shot.clip = 0;
  }

  void prepare(double time) {
    shot.time = time;
    prepared_.prepare(scene_, shot, [] {});
  }

  SceneChange begin_frame(double time) {
    prepare(time);
    return prepared_.begin_frame();
  }

  // Empty if no pass was added.
  std::vector<vec3> resolve() {
    const CameraView camera(shot.camera, shot.size, prepared_.resources().geometry());
    BufferSet buffers(*device_);
    const FrameContext context{{shot.settings, prepared_.resources()}, camera, buffers.add(camera.projections())};
    Graph graph(shot.size);
    const ImageId visibility =
        rasterize(graph, context, graph.add_raster_view(context.raster_view(Surfaces::kAll)), {0, 0});
    const ImageId motion = resolve_motion(graph, context, context.scene.motion(), {0, 0}, visibility);
    EXPECT_EQ(graph.passes().size(), motion ? 2 : 1);
    std::vector<vec3> ways(motion ? shot.size.width * shot.size.height : 0);
    if (motion) device_->read_back(graph, motion, ways.data());
    return ways;
  }

  // Finds the pixel's point by brute force, and then the point of the same weights in the earlier model.
  [[nodiscard]] dvec3 expected_way(const Model& now, const Model& earlier, int x, int y) const {
    const auto [origin, direction] = ray(x, y);
    double nearest = kInfinity;
    dvec3 way(0);
    for (size_t body = 0; body < now.instances.size(); ++body) {
      const std::vector<uint32_t>& indices = now.meshes[body].primitives[0].indices;
      for (size_t first = 0; first < indices.size(); first += 3) {
        const auto corners = [&](const Model& some) {
          dmat3 points;
          for (int i = 0; i < 3; ++i)
            points[i] = transform_point(some.instances[body].world_from_mesh,
                                        some.meshes[body].primitives[0].positions[indices[first + i]]);
          return points;
        };
        const dmat3 points = corners(now);
        const dvec3 hit =
            glm::inverse(dmat3(points[1] - points[0], points[2] - points[0], -direction)) * (origin - points[0]);
        if (!(hit.x >= 0 && hit.y >= 0 && hit.x + hit.y <= 1 && hit.z < nearest)) continue;
        nearest = hit.z;
        way = (corners(earlier) - points) * dvec3(1 - hit.x - hit.y, hit.x, hit.y);
      }
    }
    return way;
  }

  void expect_ways(double time, double earlier_time) {
    const std::vector<vec3> ways = resolve();
    ASSERT_FALSE(ways.empty());
    const Model now = show_.frozen(time);
    const Model earlier = show_.frozen(earlier_time);
    int wrong = 0;
    int moving = 0;
    for (int index = 0; index < std::ssize(ways); ++index) {
      const dvec3 expected = expected_way(now, earlier, index % shot.size.width, index / shot.size.width);
      wrong += glm::distance(dvec3(ways[index]), expected) <= (expected == dvec3(0) ? 0 : 1e-4) ? 0 : 1;
      moving += expected != dvec3(0) ? 1 : 0;
    }
    EXPECT_GT(moving, 150);
    EXPECT_LE(wrong, 2) << "the rasteriser snaps corners, which may move an outline over a pixel's centre";
  }

  ThreadPool pool_{2};
  std::unique_ptr<Device> device_ = make_device(GetParam(), pool_);
  PuppetShow show_{6};
  Scene scene_{std::make_shared<Model>(show_.animated())};
  PreparedScene prepared_{*device_, pool_};
};
TEST_ON_EACH_DEVICE(Motion);

TEST_P(Motion, LeadsToWhereEachPointWasInThePreviousFrame) {
  EXPECT_TRUE(begin_frame(0.2).is_replaced);
  EXPECT_TRUE(resolve().empty());
  const SceneChange change = begin_frame(0.3);
  EXPECT_TRUE(!change.is_replaced && change.has_moved && change.has_changed);
  expect_ways(0.3, 0.2);
  // Poses that no frame shows do not count.
  prepare(0);
  prepare(1);
  begin_frame(0.9);
  expect_ways(0.9, 0.3);
}

TEST_P(Motion, IsAbsentWhenNothingHasMoved) {
  begin_frame(0.5);
  begin_frame(1);
  for (const double time : {1.0, 1.5}) {
    const SceneChange change = begin_frame(time);
    EXPECT_FALSE(change.has_moved || change.has_changed);
    EXPECT_TRUE(resolve().empty());
  }
  prepare(0.4);
  EXPECT_FALSE(begin_frame(1).has_moved);
  EXPECT_TRUE(resolve().empty());
  shot.clip.reset();
  EXPECT_TRUE(begin_frame(0).is_replaced);
  EXPECT_FALSE(begin_frame(0.5).has_changed);
}

TEST(Posing, BoundsCoverTheClipAndClustersTheirVerticesAtAnyTime) {
  const PuppetShow show(7);
  const Model model = show.animated();
  ThreadPool pool(2);
  const Geometry first = build_geometry(Pose(model, 0, 0), pool);
  for (const double time : {0.37, 1.0}) {
    const Geometry geometry = build_geometry(Pose(model, 0, time), pool);
    EXPECT_TRUE(geometry.bounds.min == first.bounds.min && geometry.bounds.max == first.bounds.max);
    const PlacedMesh& puppet = geometry.instances[PuppetShow::kPuppet];
    for (const Cluster& cluster : geometry.clusters_of(geometry.shapes[geometry.part_shapes[puppet.parts.first]])) {
      for (uint32_t triangle = cluster.first_triangle; triangle < cluster.first_triangle + cluster.triangle_count;
           ++triangle) {
        const dvec3 a = geometry.corner(triangle, 0);
        const dvec3 point = transform_point(puppet.render_from_mesh, a);
        ASSERT_LT(glm::distance(point, glm::clamp(point, geometry.bounds.min, geometry.bounds.max)), 1e-4);
        ASSERT_LE(largest(glm::abs(vec3(a) - cluster.centre) - cluster.half_extent), 0);
        const dvec3 normal =
            glm::cross(dvec3(geometry.corner(triangle, 1)) - a, dvec3(geometry.corner(triangle, 2)) - a);
        if (cluster.cone_sine == 1) continue;
        ASSERT_GE(glm::dot(normal, dvec3(cluster.cone_axis)),
                  glm::length(normal) * std::sqrt(1 - cluster.cone_sine * cluster.cone_sine));
      }
    }
  }
}

TEST(Posing, ATreeIsRefittedUntilItHasDecayed) {
  Random random(9);
  Primitive sheet = make_surface({40, 40}, [](double u, double v) { return dvec3(u, v, 0); });
  MorphTarget& crumpling = sheet.targets.emplace_back();
  for (const vec3& position : sheet.positions)
    crumpling.positions.emplace_back(random.point(0.5) + 0.5 - dvec3(position));
  Model model{.clips = {{"", 1}},
              .rigs = {{.values = {0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0},
                        .nodes = {{.weights = {11, 1}}},
                        .takes = {{0, 1, {{.values = {11, 1}, .times = {0, 1}, .keys = {0, 1}}}}},
                        .instance_nodes = {0},
                        .placings = {Placing()}}}};
  add(model, sheet, {});
  ThreadPool pool(2);
  Pose pose(model, 0);
  Geometry geometry = build_geometry(pose, pool);
  MovingBvh tree(geometry, {}, pool);
  const auto builds_after = [&](double time, bool may_refit) {
    deform_meshes(geometry, pose, meshes_bent_by(geometry, pose.seek(time).deformations), pool);
    tree.update(geometry, may_refit, pool);
    return tree.build_count();
  };
  EXPECT_EQ(builds_after(0.001, true), 1);
  EXPECT_EQ(builds_after(0.002, true), 1);
  EXPECT_EQ(builds_after(0.9, true), 2);
  EXPECT_EQ(builds_after(0.901, true), 2);
  EXPECT_EQ(builds_after(0.901, false), 3);
  EXPECT_EQ(builds_after(0.901, false), 3);
}

}  // namespace
}  // namespace svetlo
