#include "scene/bounds.h"
#include "support.h"

namespace svetlo {
namespace {

using GltfMeshes = GltfTest;

TEST_F(GltfMeshes, BarePositionsGetIndicesAndTheDefaultMaterial) {
  fields["materials"] = "[{}]";
  const Model model = read();
  const Primitive& primitive = model.meshes.at(0).primitives.at(0);
  EXPECT_THAT(primitive.positions, ElementsAre(vec3(0), vec3(1, 0, 0), vec3(0, 1, 0)));
  EXPECT_THAT(primitive.indices, ElementsAre(0, 1, 2));
  EXPECT_THAT(primitive.normals, IsEmpty());
  EXPECT_EQ(primitive.material, 1);
  EXPECT_EQ(model.materials.size(), 2);
  EXPECT_THAT(model.warnings, IsEmpty());
}

TEST_F(GltfMeshes, IndicesOfEveryWidth) {
  for (const int indices : {add_accessor<uint8_t>("SCALAR", kUint8, {2, 0, 1}),
                            add_accessor<uint16_t>("SCALAR", kUint16, {2, 0, 1}),  // both at odd offsets
                            add_accessor<uint32_t>("SCALAR", kUint32, {2, 0, 1, 1})}) {
    set_primitive(fmt::format(R"({{"attributes": {{"POSITION": 0}}, "indices": {}}})", indices));
    EXPECT_THAT(read_primitive().indices, ElementsAre(2, 0, 1));
  }
}

TEST_F(GltfMeshes, StripsAndFansKeepTheirWinding) {
  add_accessor<float>("VEC3", kFloat, std::vector<float>(15));
  set_primitive(R"({"attributes": {"POSITION": 1}, "mode": 5})");
  EXPECT_THAT(read_primitive().indices, ElementsAre(0, 1, 2, 1, 3, 2, 2, 3, 4));
  set_primitive(R"({"attributes": {"POSITION": 1}, "mode": 6})");
  EXPECT_THAT(read_primitive().indices, ElementsAre(1, 2, 0, 2, 3, 0, 3, 4, 0));
}

TEST_F(GltfMeshes, APrimitiveTakesOnlyItsStretchOfSharedVertices) {
  add_accessor<uint8_t>("VEC3", kUint8, {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4});
  add_accessor<uint8_t>("SCALAR", kUint8, {3, 1, 2});
  set_primitive(R"({"attributes": {"POSITION": 1}, "indices": 2})");
  EXPECT_THAT(read_primitive().positions, ElementsAre(vec3(1), vec3(2), vec3(3)));
  EXPECT_THAT(read_primitive().indices, ElementsAre(2, 0, 1));
}

TEST_F(GltfMeshes, InterleavedAttributes) {
  add_view(raw<float>({1, 2, 3, .1F, .2F, 4, 5, 6, .3F, .4F, 7, 8, 9, .5F, .6F}), R"("byteStride": 20,)");
  add_accessor(R"({"bufferView": 1, "type": "VEC3", "componentType": 5126, "count": 3})");
  add_accessor(R"({"bufferView": 1, "byteOffset": 12, "type": "VEC2", "componentType": 5126, "count": 3})");
  set_primitive(R"({"attributes": {"POSITION": 1, "TEXCOORD_1": 2}})");
  const Primitive primitive = read_primitive();
  EXPECT_EQ(primitive.positions.at(2), vec3(7, 8, 9));
  EXPECT_THAT(primitive.uvs[0], IsEmpty());
  EXPECT_THAT(primitive.uvs[1], ElementsAre(vec2(.1F, .2F), vec2(.3F, .4F), vec2(.5F, .6F)));
}

TEST_F(GltfMeshes, QuantisedAttributes) {
  fields["extensionsRequired"] = R"(["KHR_mesh_quantization"])";
  add_accessor<int16_t>("VEC3", kInt16, {32767, -32767, -32768, 0, 0, 0, 0, 0, 0}, R"("normalized": true,)");
  add_accessor<int8_t>("VEC3", kInt8, {-128, 0, 0, 0, 127, 0, 0, 0, 0}, R"("normalized": true,)");
  add_accessor<uint16_t>("VEC2", kUint16, {1000, 2, 0, 0, 0, 0});
  set_primitive(R"({"attributes": {"POSITION": 1, "NORMAL": 2, "TEXCOORD_0": 3}})");
  const Primitive primitive = read_primitive();
  EXPECT_EQ(primitive.positions.at(0), vec3(1, -1, -1));
  EXPECT_THAT(primitive.normals, ElementsAre(vec3(-1, 0, 0), vec3(0, 1, 0), vec3(0)));
  EXPECT_EQ(primitive.uvs[0].at(0), vec2(1000, 2));
}

TEST_F(GltfMeshes, ColoursOfThreeOrFourComponents) {
  add_accessor<uint8_t>("VEC3", kUint8, {255, 51, 0, 0, 0, 0, 0, 0, 0});
  add_accessor<float>("VEC4", kFloat, {1.01F, 0.5F, -0.01F, 0.25F, 0, 0, 0, 0, 0, 0, 0, 0});
  set_primitive(R"({"attributes": {"POSITION": 0, "COLOR_0": 1}})");
  EXPECT_EQ(read_primitive().colors.at(0), vec4(1, 0.2F, 0, 1));
  set_primitive(R"({"attributes": {"POSITION": 0, "COLOR_0": 2}})");
  EXPECT_EQ(read_primitive().colors.at(0), vec4(1, 0.5F, 0, 0.25F));
}

TEST_F(GltfMeshes, SparseValuesReplaceStoredOnesOrZeros) {
  add_view(raw<uint8_t>({2}));
  add_view(raw<float>({7, 8, 9}));
  add_view(raw<uint8_t>({255, 51, 0}));
  add_accessor(R"({"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 3, "sparse": {"count": 1,
      "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 2}}})");
  add_accessor(R"({"type": "VEC3", "componentType": 5121, "normalized": true, "count": 3, "sparse": {"count": 1,
      "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 3}}})");
  set_primitive(R"({"attributes": {"POSITION": 1, "COLOR_0": 2}})");
  const Primitive primitive = read_primitive();
  EXPECT_THAT(primitive.positions, ElementsAre(vec3(0), vec3(1, 0, 0), vec3(7, 8, 9)));
  EXPECT_THAT(primitive.colors, ElementsAre(vec4(0, 0, 0, 1), vec4(0, 0, 0, 1), vec4(1, 0.2F, 0, 1)));
}

TEST_F(GltfMeshes, NormalsAndTangentsAreNormalisedAndTangentsNeedNormals) {
  add_accessor<float>("VEC3", kFloat, {0, 0, 2, 0, 3e30F, 0, 1e-30F, 0, 0});
  add_accessor<float>("VEC4", kFloat, {3, 0, 0, -0.9F, 1, 0, 0, 0, 0, 1, 0, 1});
  set_primitive(R"({"attributes": {"POSITION": 0, "NORMAL": 1, "TANGENT": 2}})");
  EXPECT_THAT(read_primitive().normals, ElementsAre(vec3(0, 0, 1), vec3(0, 1, 0), vec3(1, 0, 0)));
  EXPECT_THAT(read_primitive().tangents, ElementsAre(vec4(1, 0, 0, -1), vec4(1, 0, 0, 1), vec4(0, 1, 0, 1)));
  set_primitive(R"({"attributes": {"POSITION": 0, "TANGENT": 2}})");
  EXPECT_THAT(read_primitive().tangents, IsEmpty());
}

TEST_F(GltfMeshes, QuantisedPositionsHaveTheBoundsOfTheirValuesAndNotOfTheirMinAndMax) {
  add_accessor<uint16_t>("VEC3", kUint16, {0, 0, 0, 65535, 0, 0, 0, 13107, 0},
                         R"("normalized": true, "min": [0, 0, 0], "max": [65535, 13107, 0],)");
  set_primitive(R"({"attributes": {"POSITION": 1}})");
  fields["nodes"] = R"([{"mesh": 0, "scale": [5, 5, 5], "translation": [1, 0, 0]}])";
  ThreadPool pool(1);
  EXPECT_TRUE(is_close(model_bounds(read(), pool).max, dvec3(6, 1, 0)));
}

TEST_F(GltfMeshes, PointsAndLinesBecomeSolidsRoundWhatTheirModeJoins) {
  add_accessor<float>("VEC3", kFloat, {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0});
  // Whether a ray down -Z meets a triangle.
  const auto covers = [](const Primitive& primitive, vec2 point) {
    for (size_t first = 0; first < primitive.indices.size(); first += 3) {
      const auto is_left_of = [&](int edge) {
        const vec2 from = vec2(primitive.positions[primitive.indices[first + edge]]) - point;
        const vec2 to = vec2(primitive.positions[primitive.indices[first + (edge + 1) % 3]]) - point;
        return from.x * to.y > from.y * to.x;
      };
      if (is_left_of(0) && is_left_of(1) && is_left_of(2)) return true;
    }
    return false;
  };
  for (int mode = 0; const std::string_view sides : {"....", "#.#.", "####", "###."}) {
    set_primitive(fmt::format(R"({{"attributes": {{"POSITION": 1}}, "mode": {}}})", mode));
    const Primitive primitive = read_primitive();
    std::string found;
    for (const vec2 middle : {vec2(0.5, 0), vec2(1, 0.5), vec2(0.5, 1), vec2(0, 0.5)})
      found += covers(primitive, middle + 1e-4F) ? '#' : '.';
    EXPECT_EQ(found, sides) << mode;
    EXPECT_TRUE(covers(primitive, vec2(0.9998F, 0.9999F))) << mode;
    EXPECT_FALSE(covers(primitive, vec2(0.5))) << mode;
    ++mode;
  }
}

TEST_F(GltfMeshes, LinesAreAsWideInTheSceneWhateverTheirNodesScale) {
  add_accessor<float>("VEC3", kFloat, {0, 0, 0, 1000, 0, 0});
  fields["meshes"] = R"([{"primitives": [{"attributes": {"POSITION": 0}, "mode": 1}]},
                         {"primitives": [{"attributes": {"POSITION": 1}, "mode": 1}]}])";
  fields["nodes"] = R"([{"mesh": 0}, {"mesh": 1, "scale": [0.001, 0.001, 0.001]}])";
  const Model model = read();
  const auto radius = [&](int mesh) { return glm::length(model.meshes.at(mesh).primitives.at(0).positions.at(0)); };
  EXPECT_GT(radius(0), 0);
  EXPECT_NEAR(radius(1) / radius(0), 1000, 0.1);
}

}  // namespace
}  // namespace svetlo
