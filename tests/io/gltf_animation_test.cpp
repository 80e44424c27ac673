#include <glm/gtc/matrix_transform.hpp>

#include "geometry/tangents.h"
#include "scene/bounds.h"
#include "scene/pose.h"
#include "support.h"
#include "svetlo/scene.h"

namespace svetlo {
namespace {

class GltfAnimation : public GltfTest {
 protected:
  void add_channel(std::string_view target, int output, std::string_view interpolation = "LINEAR",
                   const std::vector<float>& times = {1, 3}) {
    channels_.push_back(fmt::format(R"({{"sampler": {}, "target": {}}})", samplers_.size(), target));
    samplers_.push_back(fmt::format(R"({{"input": {}, "output": {}, "interpolation": "{}"}})",
                                    add_accessor("SCALAR", kFloat, times), output, interpolation));
    fields["animations"] = fmt::format(R"([{{"name": "go", "channels": [{}], "samplers": [{}]}}])",
                                       fmt::join(channels_, ","), fmt::join(samplers_, ","));
  }

  void clear_channels() { channels_ = samplers_ = {}; }

  static std::string node(int index, std::string_view path) {
    return fmt::format(R"({{"node": {}, "path": "{}"}})", index, path);
  }
  static std::string pointer(std::string_view path) {
    return fmt::format(R"({{"path": "pointer", "extensions": {{"KHR_animation_pointer": {{"pointer": "{}"}}}}}})",
                       path);
  }
  int floats(std::string_view type, const std::vector<float>& values) { return add_accessor(type, kFloat, values); }

  Pose pose_at(double time, std::optional<size_t> clip = 0) { return Pose(model = read(), clip, time); }
  dmat4 matrix_at(double time) { return pose_at(time).instances().at(0).world_from_mesh; }

  // The first instance's, in its own space.
  VertexRun deformed(const Pose& pose) const {
    VertexRun run;
    deform(model.meshes[0].primitives[0], pose.deformations().at(pose.instances()[0].deformation.value()), {0, 3}, run);
    return run;
  }

  // Vertex 0 follows joint 0, vertex 1 is shared through two sets, and vertex 2 follows joint 1.
  void add_skin() {
    const int joints = add_accessor<uint8_t>("VEC4", kUint8, {0, 9, 9, 9, 0, 0, 0, 0, 0, 0, 0, 0});
    const int weights =
        add_accessor<uint8_t>("VEC4", kUint8, {255, 0, 0, 0, 51, 0, 0, 0, 0, 0, 0, 0}, R"("normalized": true,)");
    const int more_joints = add_accessor<uint16_t>("VEC4", kUint16, {0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1});
    const int more_weights = floats("VEC4", {0, 0, 0, 0, 0, 0, 0.8F, 0, 0, 0, 0, 2});
    const int normals = floats("VEC3", {0, 0, 1, 0, 0, 1, 0.6F, 0, 0.8F});
    const int tangents = floats("VEC4", {1, 0, 0, 1, 1, 0, 0, 1, 0.8F, 0, -0.6F, -1});
    set_primitive(fmt::format(
        R"({{"attributes": {{"POSITION": 0, "JOINTS_0": {}, "WEIGHTS_0": {}, "JOINTS_1": {}, "WEIGHTS_1": {},
        "NORMAL": {}, "TANGENT": {}}}}})",
        joints, weights, more_joints, more_weights, normals, tangents));
    const int view = add_view(raw<glm::mat4>({glm::mat4(1), glm::translate(glm::mat4(1), {0, -1, 0})}));
    const int matrices =
        add_accessor(fmt::format(R"({{"bufferView": {}, "type": "MAT4", "componentType": 5126, "count": 2}})", view));
    fields["skins"] = fmt::format(R"([{{"joints": [1, 2], "inverseBindMatrices": {}}}])", matrices);
    fields["nodes"] =
        R"([{"mesh": 0, "skin": 0, "translation": [50, 0, 0]}, {"translation": [0, 0, 7], "children": [2]},
                          {"translation": [0, 2, 0], "scale": [3, 1, 1]}])";
  }

  // The first target is sparse and lifts vertex 1. The second moves all, and changes the colour but not its alpha.
  void add_targets() {
    const int place = add_view(raw<uint32_t>({1}));
    const int lift = add_view(raw<float>({0, 0, 4}));
    const int sparse =
        add_accessor(fmt::format(R"({{"type": "VEC3", "componentType": 5126, "count": 3, "sparse": {{"count": 1,
        "indices": {{"bufferView": {}, "componentType": 5125}}, "values": {{"bufferView": {}}}}}}})",
                                 place, lift));
    const int colors = floats("VEC4", std::vector(12, 0.5F));
    fields["meshes"] =
        fmt::format(R"([{{"weights": [0.5, 0], "primitives": [{{"attributes": {{"POSITION": 0, "COLOR_0": {}}},
        "targets": [{{"POSITION": {}}}, {{"POSITION": 0, "COLOR_0": 0}}]}}]}}])",
                    colors, sparse);
  }

  void expect_fault(std::string_view message) {
    expect_error([&] { read(); }, ErrorKind::kBadInput, message);
    clear_channels();
  }

  Model model;

 private:
  std::vector<std::string> channels_;
  std::vector<std::string> samplers_;
};

TEST_F(GltfAnimation, LinearKeysHoldBeforeAndAfter) {
  add_channel(node(0, "translation"), floats("VEC3", {2, 0, 0, 4, 8, 0}));
  EXPECT_EQ(matrix_at(-5)[3], dvec4(2, 0, 0, 1));
  EXPECT_EQ(matrix_at(1.5)[3], dvec4(2.5, 2, 0, 1));
  EXPECT_EQ(matrix_at(9)[3], dvec4(4, 8, 0, 1));
  EXPECT_EQ(pose_at(2, std::nullopt).instances()[0].world_from_mesh, dmat4(1));
}

TEST_F(GltfAnimation, AStepFallsOnItsFrameDespiteRounding) {
  add_channel(node(0, "scale"), floats("VEC3", {1, 1, 1, 2, 2, 2}), "STEP", {0, 0.1F});
  EXPECT_EQ(matrix_at(0.0999)[0].x, 1);
  EXPECT_EQ(matrix_at(0.1)[0].x, 2);
}

TEST_F(GltfAnimation, QuantisedRotationsTurnEvenlyAndTheShortWay) {
  // The second is 90 degrees about Z, negated.
  add_channel(node(0, "rotation"),
              add_accessor<int16_t>("VEC4", kInt16, {0, 0, 0, 32767, 0, 0, -23170, -23170}, R"("normalized": true,)"));
  for (const double share : {0.1, 0.25, 0.8})
    EXPECT_TRUE(is_close(matrix_at(1 + 2 * share)[0], dvec4(std::cos(share * kPi / 2), std::sin(share * kPi / 2), 0, 0),
                         1e-12));
}

TEST_F(GltfAnimation, CubicKeysReproduceACubic) {
  // x is t³ and y is t². The slopes before the first key and after the last play no part.
  add_channel(node(0, "translation"), floats("VEC3", {99, 99, 99, 1, 1, 0, 3, 2, 0, 27, 6, 0, 27, 9, 0, 99, 99, 99}),
              "CUBICSPLINE");
  add_channel(node(0, "rotation"),
              floats("VEC4", {0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0}), "CUBICSPLINE");
  for (const double t : {1.0, 1.3, 2.6, 3.0})
    EXPECT_TRUE(is_close(matrix_at(t)[3], dvec4(t * t * t, t * t, 0, 1), 1e-12));
  EXPECT_TRUE(is_close(matrix_at(2)[0], dvec4(0, 1, 0, 0), 1e-12));
}

TEST_F(GltfAnimation, ASkinAtRestFollowsItsJointsAndNotItsNode) {
  add_skin();
  for (const char* scenes : {"[]", R"([{"nodes": [0]}])"}) {  // the second leaves the joints out
    fields["scenes"] = scenes;
    const Pose pose = pose_at(0, std::nullopt);
    const dmat4& world = pose.instances()[0].world_from_mesh;
    const VertexRun run = deformed(pose);
    EXPECT_TRUE(is_close(transform_point(world, run.positions[0]), dvec3(0, 0, 7)));
    EXPECT_TRUE(is_close(transform_point(world, run.positions[1]), dvec3(0.2 + 0.8 * 3, 0.8, 7)));
    EXPECT_TRUE(is_close(transform_point(world, run.positions[2]), dvec3(0, 2, 7)));
    EXPECT_TRUE(is_close(run.normals[2], glm::normalize(vec3(0.2, 0, 0.8))));
    EXPECT_TRUE(is_close(run.tangents[2], vec4(glm::normalize(vec3(2.4, 0, -0.6)), -1)));
  }
}

TEST_F(GltfAnimation, BoundsArePosedAndCoverTheClip) {
  add_skin();
  add_channel(node(2, "translation"), floats("VEC3", {0, 2, 0, 0, 6, 0, 0, 2, 0}), "LINEAR", {0, 0.123F, 1});
  ThreadPool pool(2);
  EXPECT_TRUE(is_close(model_bounds(read(), pool).max, dvec3(2.6, 2, 7)));
  EXPECT_TRUE(is_close(model_bounds(read(), pool, 0).max, dvec3(2.6, 6, 7)));
}

TEST_F(GltfAnimation, MorphWeightsComeFromTheClipThenTheNodeThenTheMesh) {
  add_targets();
  EXPECT_EQ(deformed(pose_at(0, std::nullopt)).positions[1], vec3(1, 0, 2));
  add_channel(pointer("/meshes/0/weights/1"), floats("SCALAR", {0, 2}));
  EXPECT_EQ(deformed(pose_at(2)).positions[1], vec3(2, 0, 2));
  fields["nodes"] = R"([{"mesh": 0, "weights": [0, 0.25]}])";
  EXPECT_EQ(deformed(pose_at(2)).positions[1], vec3(1.25, 0, 0));
  EXPECT_EQ(deformed(pose_at(2)).colors[1], vec4(0.75, 0.5, 0.5, 0.5));
  add_channel(node(0, "weights"), floats("SCALAR", {0, 0, 1, 4}));
  EXPECT_EQ(deformed(pose_at(2)).positions[1], vec3(3, 0, 2));
  EXPECT_EQ(deformed(pose_at(2)).colors[1], vec4(1, 0.5, 0.5, 0.5));
}

TEST(MorphTangents, AreGeneratedForEachTargetAndKeepTheSkin) {
  // The target turns the triangle's u from +X to +Z.
  const Primitive flat{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}},
                       .uvs = {std::vector<vec2>{{0, 1}, {1, 1}, {0, 0}}},
                       .indices = {1, 2, 0},
                       .targets = {{.positions = {{0, 0, 0}, {-1, 0, 1}, {0, 0, 0}}}},
                       .influences_per_vertex = 1,
                       .influences = {{0, 1}, {1, 1}, {2, 1}}};
  const Primitive completed = with_tangents(flat, 0);
  VertexRun run;
  deform(completed, {{1}}, {0, 3}, run);
  for (int vertex = 0; vertex < 3; ++vertex) {
    EXPECT_TRUE(is_close(run.tangents[vertex], vec4(0, 0, 1, 1)));
    EXPECT_EQ(completed.influences.at(vertex).joint, flat.indices[vertex]);
  }
  EXPECT_THAT(completed.normals, IsEmpty());
}

TEST_F(GltfAnimation, PointersReachMaterials) {
  put("a.png", make_png({}));
  fields["images"] = R"([{"uri": "a.png"}])";
  fields["textures"] = R"([{"source": 0}])";
  fields["materials"] = R"([{}, {"emissiveFactor": [1, 0.5, 0], "emissiveTexture": {"index": 0, "texCoord": 1,
      "extensions": {"KHR_texture_transform": {"scale": [2, 3]}}}}])";
  add_channel(pointer("/materials/1/pbrMetallicRoughness/baseColorFactor"), floats("VEC4", {0, 0, 0, 0, 1, 0.5, 4, 1}));
  add_channel(pointer("/materials/1/extensions/KHR_materials_emissive_strength/emissiveStrength"),
              floats("SCALAR", {0, 8}));
  add_channel(pointer("/materials/1/extensions/KHR_materials_volume/attenuationColor"),
              floats("VEC3", {0, 0, 0, 1, 1, 1}));
  add_channel(pointer("/materials/1/emissiveTexture/extensions/KHR_texture_transform/offset"),
              floats("VEC2", {0, 0, 1, 2}));
  add_channel(pointer("/materials/1/extras/mood"), 0);
  const Material material = pose_at(2).materials()[1];
  EXPECT_EQ(material.base_color, vec4(0.5, 0.25, 1, 0.5));
  EXPECT_EQ(material.emission, vec3(4, 2, 0));
  EXPECT_EQ(material.volume.attenuation_color, vec3(0.5));
  const UvMapping& mapping = material.emission_texture->mapping;
  EXPECT_EQ(std::tuple(mapping.set, mapping.to_u, mapping.to_v), std::tuple(1, vec3(2, 0, 0.5), vec3(0, 3, 1)));
  EXPECT_EQ(textures_of(material).at(mapping.driver - 1), &material.emission_texture);
  EXPECT_THAT(model.warnings, ElementsAre("the animation of /materials/1/extras/mood is ignored"));
}

TEST_F(GltfAnimation, LightsAndCamerasFollowTheirNodesAndPointers) {
  fields["cameras"] = R"([{"type": "perspective", "perspective": {"yfov": 1}}])";
  fields["extensions"] = R"({"KHR_lights_punctual": {"lights": [{"type": "spot", "color": [1, 0, 0.5], "spot": {}}]}})";
  fields["nodes"] =
      R"([{"children": [1]}, {"camera": 0, "translation": [0, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}}])";
  add_channel(pointer("/nodes/0/rotation"), floats("VEC4", {0, 0, 0, 1, 0, 1, 0, 0}));
  add_channel(pointer("/cameras/0/perspective/yfov"), floats("SCALAR", {0.25, 0.75}));
  add_channel(pointer("/extensions/KHR_lights_punctual/lights/0/intensity"), floats("SCALAR", {0, 8}));
  add_channel(pointer("/extensions/KHR_lights_punctual/lights/0/spot/outerConeAngle"), floats("SCALAR", {0, 1}));
  const Pose pose = pose_at(2);
  EXPECT_TRUE(is_close(to_glm(pose.cameras()[0].eye), dvec3(1, 0, 0)));
  EXPECT_TRUE(is_close(to_glm(pose.cameras()[0].forward), dvec3(-1, 0, 0)));
  EXPECT_DOUBLE_EQ(pose.cameras()[0].extent, glm::degrees(0.5));
  EXPECT_TRUE(is_close(pose.lights()[0].position, dvec3(1, 0, 0)));
  EXPECT_TRUE(is_close(pose.lights()[0].direction, dvec3(-1, 0, 0)));
  EXPECT_EQ(pose.lights()[0].intensity, vec3(4, 0, 2));
  EXPECT_EQ(pose.lights()[0].outer_cone, 0.5);
}

TEST_F(GltfAnimation, CopiesOfAMeshFollowTheirNodeAndItsWeights) {
  add_targets();
  fields["nodes"] = R"([{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}},
                        {"mesh": 0}])";
  add_channel(node(0, "scale"), floats("VEC3", {1, 1, 1, 5, 5, 5}));
  add_channel(node(0, "weights"), floats("SCALAR", {0, 0, 1, 0.5F}));
  Pose pose = pose_at(1);
  EXPECT_THAT(pose.seek(2).instances, ElementsAre(0, 1, 2));
  EXPECT_EQ(pose.instances().at(2).world_from_mesh[3], dvec4(0, 3, 0, 1));
  EXPECT_THAT(pose.deformations().at(pose.instances()[2].deformation.value()).weights, ElementsAre(0.5, 0.25));
  EXPECT_THAT(pose.deformations().at(pose.instances().at(3).deformation.value()).weights, ElementsAre(0.5, 0));
}

TEST_F(GltfAnimation, ASkinUnderASmallArmatureIsBoundedWhereItIsPosed) {
  add_skin();
  fields["nodes"] = R"([{"mesh": 0, "skin": 0}, {"translation": [1000, 0, 0]}, {"translation": [1000, 1, 0]},
                        {"scale": [0.01, 0.01, 0.01], "children": [0, 1, 2]}])";
  ThreadPool pool(1);
  const DBox box = model_bounds(read(), pool);
  EXPECT_TRUE(is_close(box.min, dvec3(10, 0, 0)));
  EXPECT_TRUE(is_close(box.max, dvec3(10.01, 0.01, 0)));
}

TEST_F(GltfAnimation, AHiddenNodeHidesAllBelowIt) {
  fields["extensionsRequired"] = R"(["KHR_node_visibility", "KHR_animation_pointer"])";
  fields["extensions"] = R"({"KHR_lights_punctual": {"lights": [{"type": "point"}]}})";
  fields["nodes"] = R"([{"children": [1], "extensions": {"KHR_node_visibility": {"visible": false}}},
      {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": true}, "KHR_lights_punctual": {"light": 0}}}])";
  EXPECT_FALSE(read().instances[0].is_visible || read().lights[0].is_visible);
  add_channel(pointer("/nodes/0/extensions/KHR_node_visibility/visible"),
              add_accessor<uint8_t>("SCALAR", kUint8, {0, 7, 0, 0}), "STEP", {0, 1, 2, 3});
  Pose pose = pose_at(0.5);
  EXPECT_FALSE(pose.instances()[0].is_visible || pose.lights()[0].is_visible);
  EXPECT_TRUE(pose.seek(1.5).has_lights);
  EXPECT_TRUE(pose.instances()[0].is_visible && pose.lights()[0].is_visible);
  EXPECT_THAT(pose.seek(1.9).instances, IsEmpty());
}

TEST_F(GltfAnimation, KeysThatNeverChangeMoveNothing) {
  add_channel(node(0, "translation"), floats("VEC3", {2, 0, 0, 2, 0, 0}));
  EXPECT_EQ(matrix_at(0)[3].x, 2);
  EXPECT_FALSE(pose_at(0).instances()[0].moves);
}

TEST_F(GltfAnimation, ModelsInASceneFileShareClipsByNameOrKeepTheirOwn) {
  fields["materials"] = "[{}]";
  set_primitive(R"({"attributes": {"POSITION": 0}, "material": 0})");
  add_channel(node(0, "translation"), floats("VEC3", {0, 0, 0, 4, 0, 0}));
  add_channel(pointer("/materials/0/pbrMetallicRoughness/metallicFactor"), floats("SCALAR", {0, 1}));
  put("a.glb", glb());
  put("b.glb", glb());
  const Scene scene = Scene::load(put("room.toml", R"(sphere = [{}]
      model = [{file = "a.glb", position = [0, 1, 0]}, {file = "a.glb", scale = 3, material = {roughness = 0.25}},
               {file = "b.glb"}, {file = "b.glb", animation = "go"}])"));
  ASSERT_EQ(scene.info().clips.size(), 1);
  const auto places = [&](std::optional<size_t> clip) {
    const Pose pose(*scene.model(), clip, 2);
    std::vector<dvec3> origins;
    for (const PosedInstance& instance : pose.instances()) origins.emplace_back(instance.world_from_mesh[3]);
    return origins;
  };
  EXPECT_THAT(places(scene.find_clip("go")),
              ElementsAre(dvec3(0), dvec3(2, 1, 0), dvec3(6, 0, 0), dvec3(2, 0, 0), dvec3(2, 0, 0)));
  EXPECT_THAT(places(std::nullopt), ElementsAre(dvec3(0), dvec3(0, 1, 0), dvec3(0), dvec3(0), dvec3(2, 0, 0)));
  const Material changed = Pose(*scene.model(), 0, 2).materials()[scene.model()->instances[2].materials[0]];
  EXPECT_EQ(std::pair(changed.metallic, changed.roughness), std::pair(0.5F, 0.25F));
  expect_error([&] { Scene::load(put("room.toml", "[[model]]\nfile = 'a.glb'\nanimation = 'run'")); },
               ErrorKind::kBadInput, "room.toml:3: model.animation: there is no animation 'run'");
}

TEST_F(GltfAnimation, BadChannelsAreNamed) {
  const int two = floats("VEC3", {0, 0, 0, 1, 1, 1});
  add_channel(node(0, "scale"), two, "LINEAR", {2, 1});
  expect_fault("animations[0].samplers[0].input: times must increase, but 1 follows 2");
  add_channel(node(0, "scale"), two, "CUBICSPLINE");
  expect_fault("output: has 2 elements, but its 2 keys need 6");
  add_channel(node(0, "scale"), two, "BEZIER");
  expect_fault("interpolation: must be STEP, LINEAR or CUBICSPLINE, not BEZIER");
  add_channel(node(0, "rotation"), two);
  expect_fault("is VEC3, not VEC4");
  add_channel(node(3, "scale"), two);
  expect_fault("target.node: index 3 is past the 1 nodes");
  add_channel(pointer("/materials/0/alphaCutoff"), two);
  expect_fault("pointer: '0' is not the index of one of the 0 materials");
  add_channel(pointer("/nodes/0/extensions/KHR_node_visibility/visible"), floats("SCALAR", {0, 1}));
  expect_fault("must be STEP for a node's visibility");
  fields["nodes"] = R"([{"matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}])";
  add_channel(node(0, "scale"), two);
  expect_fault("node 0 has a matrix, so its scale cannot be animated");
}

TEST_F(GltfAnimation, BadSkinsAndTargetsAreNamed) {
  add_targets();
  fields["nodes"] = R"([{"mesh": 0, "weights": [1]}])";
  expect_fault("nodes[0].weights: must have 2 numbers, not 1");
  add_skin();
  const std::string skins = fields["skins"];
  fields["skins"] = R"([{"joints": [1]}])";
  expect_fault("nodes[0].skin: mesh 0 uses joint 1, but skins[0] has 1");
  fields["skins"] = std::string(skins).replace(skins.find("[1, 2]"), 6, "[1, 2, 0]");
  expect_fault("inverseBindMatrices: has 2 matrices for 3 joints");
  set_primitive(R"({"attributes": {"POSITION": 0, "JOINTS_0": 0}})");
  expect_fault("JOINTS_0 and WEIGHTS_0 go together");
}

TEST_F(GltfAnimation, CorruptFilesArePosedOrRefused) {
  add_skin();
  add_channel(node(2, "rotation"), floats("VEC4", {0, 0, 0, 1, 0, 1, 0, 0}));
  add_channel(pointer("/nodes/1/scale"), floats("VEC3", std::vector(18, 0.5F)), "CUBICSPLINE");
  ThreadPool pool(1);
  expect_survives_mutation(glb(), 2000, [&](const std::string& mutant) {
    const Model some = read(put("mutant.glb", mutant));
    const DBox bounds = model_bounds(some, pool, some.clips.empty() ? std::nullopt : std::optional<size_t>(0));
    EXPECT_TRUE(bounds.empty() || std::isfinite(glm::length(bounds.extent())));
  });
}

}  // namespace
}  // namespace svetlo
