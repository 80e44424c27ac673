#include <algorithm>

#include "support.h"

namespace svetlo {
namespace {

using GltfScene = GltfTest;

template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& things) {
  std::vector<std::string> names(things.size());
  std::ranges::transform(things, names.begin(), &Named::name);
  return names;
}

TEST_F(GltfScene, InstancesComeDepthFirstAndShareTheirMesh) {
  fields["meshes"] = R"([{"primitives": "unused, so never read"}, {"name": "tri", "primitives": []}])";
  fields["nodes"] = R"([{"name": "a", "mesh": 1, "children": [3, 2]}, {"name": "d", "mesh": 1}, {"mesh": 1},
                        {"name": "b", "mesh": 1}])";
  const Model model = read();
  EXPECT_THAT(names_of(model.instances), ElementsAre("a", "b", "tri", "d"));
  EXPECT_THAT(names_of(model.meshes), ElementsAre("tri"));
  EXPECT_EQ(model.instances[3].mesh, 0);
}

TEST_F(GltfScene, TheDefaultSceneElseTheFirst) {
  fields["nodes"] = R"([{"name": "a", "mesh": 0}, {"name": "b", "mesh": 0}])";
  fields["scenes"] = R"([{"nodes": [1]}, {"nodes": [0]}])";
  EXPECT_THAT(names_of(read().instances), ElementsAre("b"));
  fields["scene"] = "1";
  EXPECT_THAT(names_of(read().instances), ElementsAre("a"));
}

TEST_F(GltfScene, TransformsComposeAndQuaternionsAreNormalised) {
  fields["nodes"] = R"([{"matrix": [-1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,4700000.25,1], "children": [1]},
                        {"mesh": 0, "translation": [1, 0, 0], "rotation": [0, 0, 3, 3], "scale": [2, 1, 1]}])";
  EXPECT_TRUE(is_close(transform_point(read().instances.at(0).world_from_mesh, {1, 0, 0}), {-1, 2, 4700000.25}));
}

TEST_F(GltfScene, AHierarchyMayBeVeryDeep) {
  constexpr int kDepth = 50000;
  std::string nodes = "[";
  for (int node = 1; node <= kDepth; ++node)
    nodes += fmt::format(R"({{"translation": [1,0,0], "children": [{}]}},)", node);
  fields["nodes"] = nodes + R"({"mesh": 0}])";
  EXPECT_EQ(read().instances.at(0).world_from_mesh[3].x, kDepth);
}

TEST_F(GltfScene, CamerasKeepTheFilesOrderAndIgnoreScale) {
  fields["cameras"] =
      R"([{"name": "lens", "type": "perspective", "perspective": {"yfov": 1, "znear": 0.1, "aspectRatio": 1.5}},
                          {"type": "orthographic", "orthographic": {"xmag": 4, "ymag": 2, "znear": 0}}])";
  fields["nodes"] = R"([{"name": "plan", "camera": 1},
                        {"camera": 0, "translation": [1, 2, 3], "rotation": [0, 1, 0, 1], "scale": [-2, 3, 4]},
                        {"name": "again", "camera": 0}])";
  const std::vector<Camera> cameras = read().cameras;
  ASSERT_THAT(names_of(cameras), ElementsAre("lens", "plan", "again"));
  EXPECT_EQ(cameras[0].eye, (Vector{1, 2, 3}));
  EXPECT_TRUE(is_close(to_glm(cameras[0].forward), {-1, 0, 0}));
  EXPECT_TRUE(is_close(to_glm(cameras[0].right), {0, 0, -1}));
  EXPECT_TRUE(is_close(to_glm(cameras[0].up), {0, 1, 0}));
  EXPECT_DOUBLE_EQ(cameras[0].extent, 180 / kPi);
  EXPECT_EQ(cameras[0].near, 0.1);
  EXPECT_EQ(cameras[0].aspect, 1.5);
  EXPECT_EQ(cameras[1].projection, Camera::Projection::kOrthographic);
  EXPECT_EQ(cameras[1].extent, 4);
  EXPECT_EQ(cameras[1].aspect, 2);
}

TEST_F(GltfScene, LightsIgnoreScale) {
  fields["extensions"] = R"({"KHR_lights_punctual": {"lights": [{"type": "directional"},
      {"type": "spot", "color": [1, 0.5, 0], "intensity": 10, "range": 7,
       "spot": {"innerConeAngle": 0.25, "outerConeAngle": 0.5}}]}})";
  fields["nodes"] = R"([{"translation": [0, 5, 0], "rotation": [-1, 0, 0, 1], "scale": [3, 3, 3],
                         "extensions": {"KHR_lights_punctual": {"light": 1}}},
                        {"extensions": {"KHR_lights_punctual": {"light": 0}}}])";
  const std::vector<Light> lights = read().lights;
  ASSERT_EQ(lights.size(), 2);
  EXPECT_EQ(lights[0].type, Light::Type::kSpot);
  EXPECT_EQ(lights[0].intensity, vec3(10, 5, 0));
  EXPECT_EQ(lights[0].position, dvec3(0, 5, 0));
  EXPECT_TRUE(is_close(lights[0].direction, {0, -1, 0}));
  EXPECT_EQ(lights[0].range, 7);
  EXPECT_EQ(lights[0].inner_cone, 0.25);
  EXPECT_EQ(lights[0].outer_cone, 0.5);
  EXPECT_EQ(lights[1].type, Light::Type::kSun);
  EXPECT_EQ(lights[1].intensity, vec3(1));
}

TEST_F(GltfScene, AClipLastsUntilItsLatestKey) {
  add_accessor<float>("SCALAR", kFloat, {0, 1.5F}, R"("max": [1.5],)");
  add_accessor<float>("SCALAR", kFloat, {0, 2.5F});
  fields["animations"] =
      R"([{"name": "walk", "samplers": [{"input": 1}]}, {"samplers": [{"input": 2}, {"input": 1}]}])";
  const std::vector<Clip> clips = read().clips;
  ASSERT_THAT(names_of(clips), ElementsAre("walk", ""));
  EXPECT_EQ(clips[0].seconds, 1.5);
  EXPECT_EQ(clips[1].seconds, 2.5);
}

TEST_F(GltfScene, WarnsOnceOfWhatThePictureWillNotShow) {
  fields["extensionsUsed"] = R"(["EXT_lights_ies", "KHR_xmp_json_ld", "KHR_materials_unlit"])";
  EXPECT_THAT(read().warnings, ElementsAre("EXT_lights_ies is ignored"));
}

}  // namespace
}  // namespace svetlo
