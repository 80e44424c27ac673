#include <algorithm>

#include "scene/bounds.h"
#include "support.h"
#include "svetlo/job.h"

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

TEST_F(GltfScene, AnotherIsChosenByNameOrIndex) {
  fields["nodes"] = R"([{"name": "a", "mesh": 0}, {"name": "b", "mesh": 0}])";
  fields["scenes"] = R"([{"name": "day", "nodes": [1]}, {"nodes": [0]}])";
  fields["scene"] = "1";
  EXPECT_THAT(read().scenes, ElementsAre("day", ""));
  for (const char* key : {"day", "0"}) {
    loading.scene = key;
    EXPECT_THAT(names_of(read().instances), ElementsAre("b"));
  }
  loading.scene = "night";
  expect_error([&] { read(); }, ErrorKind::kUsage, "there is no scene 'night'");
}

TEST_F(GltfScene, SeveralRootsKeepTheirPlacesInOneBox) {
  fields["nodes"] =
      R"([{"mesh": 0, "translation": [-4, 0, 0]}, {"mesh": 0, "translation": [2, 0, 9], "scale": [2, 2, 2]}])";
  fields["scenes"] = R"([{"nodes": [0, 1]}])";
  ThreadPool pool(1);
  const DBox box = model_bounds(read(), pool);
  EXPECT_EQ(box.min, dvec3(-4, 0, 0));
  EXPECT_EQ(box.max, dvec3(4, 2, 9));
}

TEST_F(GltfScene, CopiesOfAMeshAreTransformedWithinTheirNodeAndItsChildrenAreNotCopied) {
  add_accessor<int8_t>("VEC4", kInt8, {0, 0, 0, 127, 0, 0, 90, 90, 0, 0, 127, 0}, R"("normalized": true,)");
  add_accessor<float>("VEC3", kFloat, {1, 1, 1, 2, 1, 1, -3, 1, 1});
  fields["extensionsRequired"] = R"(["EXT_mesh_gpu_instancing"])";
  fields["nodes"] = R"([{"name": "tree", "mesh": 0, "scale": [10, 10, 10], "children": [1], "extensions":
      {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "ROTATION": 1, "SCALE": 2}}}}, {"name": "nest", "mesh": 0}])";
  const Model model = read();
  ASSERT_THAT(names_of(model.instances), ElementsAre("tree[0]", "tree[1]", "tree[2]", "nest"));
  EXPECT_EQ(model.meshes.size(), 1);
  for (size_t index = 0; const dvec3 tip : {dvec3(10, 0, 0), dvec3(10, 20, 0), dvec3(30, 10, 0), dvec3(10, 0, 0)})
    EXPECT_TRUE(is_close(transform_point(model.instances[index++].world_from_mesh, {1, 0, 0}), tip));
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

/// From above, onto x and y from -4 to 4.
class GltfPictures : public GltfTest {
 protected:
  GltfPictures() {
    shot.camera = Camera::look_at({0, 0, 10}, {0, 0, 0}, {0, 1, 0});
    shot.camera.projection = Camera::Projection::kOrthographic;
    shot.camera.extent = 8;
    shot.size = {32, 32};
    shot.aovs = {Aov::kHdr, Aov::kNormal};
    shot.stage.environment = Environment::uniform({0, 0, 0});
    shot.settings.set("samples", "4");
    shot.settings.set("bounces", "0");
  }

  void render() { frame = Renderer("cpu", 1).render(Scene::load(put("model.glb", glb()), 1), shot); }

  template <class T>
  [[nodiscard]] T at(Aov aov, double x, double y) const {
    return frame[aov].view<T>()[static_cast<int>(16 - 4 * y) * 32 + static_cast<int>(16 + 4 * x)];
  }

  Shot shot;
  Frame frame;
};

TEST_F(GltfPictures, AMeshUnderAMirroredParentShowsItsFrontAndCastsItsShadow) {
  fields["nodes"] =
      R"([{"mesh": 0, "translation": [1, 1, 1], "scale": [2, 2, 2]}, {"scale": [-1, 1, 1], "children": [2]},
      {"mesh": 0, "translation": [1, 1, 1], "scale": [2, 2, 2]}, {"mesh": 0, "translation": [-9, -9, 0], "scale": [40, 40, 1]}])";
  shot.stage.sun = Sun{.direction = {0, 3, 1}};
  for (const char* pipeline : {"hybrid", "whitted", "path"}) {
    shot.settings.set("pipeline", pipeline);
    render();
    const float lit = at<vec4>(Aov::kHdr, 0, -1.5).r;
    EXPECT_GT(lit, 0.1) << pipeline;
    for (const double x : {-1.5, 1.5}) {
      EXPECT_NEAR(at<vec4>(Aov::kHdr, x, 1.5).r, lit, lit / 10) << pipeline;
      EXPECT_LT(at<vec4>(Aov::kHdr, x, -1.5).r, lit / 10) << pipeline;
    }
  }
}

TEST_F(GltfPictures, FacesThatShareVerticesAndHaveNoNormalsAreFlatAndLit) {
  add_accessor<float>("VEC3", kFloat, {0, -4, 3, 0, 4, 3, -4, 0, 0, 4, 0, 0});
  add_accessor<uint8_t>("SCALAR", kUint8, {0, 1, 2, 1, 0, 3});
  set_primitive(R"({"attributes": {"POSITION": 1}, "indices": 2})");
  shot.stage.sun = Sun{.direction = {0, 0, 1}};
  render();
  for (const double x : {-2.9, -0.1, 0.1, 2.9}) {
    EXPECT_TRUE(is_close(at<vec3>(Aov::kNormal, x, 0), vec3(std::copysign(0.6, x), 0, 0.8), 1e-3));
    EXPECT_GT(at<vec4>(Aov::kHdr, x, 0).r, 0.1);
  }
}

TEST_F(GltfPictures, AGreyTextureOfSixteenBitsIsGreyAndSrgb) {
  put("grey.png", make_png({.color_type = 0, .bit_depth = 16, .rows = {128, 128}}));
  fields["images"] = R"([{"uri": "grey.png"}])";
  fields["textures"] = R"([{"source": 0}])";
  fields["materials"] =
      R"([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "extensions": {"KHR_materials_unlit": {}}}])";
  fields["nodes"] = R"([{"mesh": 0, "scale": [4, 4, 4]}])";
  set_primitive(R"({"attributes": {"POSITION": 0}, "material": 0})");
  render();
  EXPECT_TRUE(is_close(at<vec4>(Aov::kHdr, 1, 1), vec4(0.2159, 0.2159, 0.2159, 1), 0.003));
}

}  // namespace
}  // namespace svetlo
