#include <algorithm>
#include <cmath>

#include "support.h"

namespace svetlo {
namespace {

class GltfFaults : public GltfTest {
 protected:
  void expect_fault(std::string_view message, ErrorKind kind = ErrorKind::kBadInput) {
    expect_error([&] { read(); }, kind, fmt::format("model.glb: {}", message));
  }

  /// Tries the model with one top-level field replaced.
  void expect_fault_with(const std::string& key, const std::string& value, std::string_view message) {
    const auto original = fields;
    fields[key] = value;
    expect_fault(message);
    fields = original;
  }

  void expect_accessor_fault(std::string_view members, std::string_view message) {
    // Of two members with one key, the first counts.
    expect_fault_with(
        "accessors",
        fmt::format(R"([{{{}, "bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 3}}])", members),
        message);
  }
};

TEST_F(GltfFaults, TopLevelFields) {
  expect_fault_with("asset", "{}", "asset.version: is missing");
  expect_fault_with("asset", R"({"version": "1.0"})", "asset.version: only glTF 2 is read");
  expect_fault_with("extensionsRequired", R"(["EXT_lights_ies"])",
                    "extensionsRequired: EXT_lights_ies is not supported; export the model again without it");
  expect_fault_with("extensionsRequired", R"(["EXT_texture_avif"])",
                    "extensionsRequired: EXT_texture_avif is not supported; export the model again with PNG");
  expect_fault_with("scenes", R"([{"nodes": [4]}])", "scenes[0].nodes[0]: index 4 is past the 1 nodes");
  expect_fault_with("scenes", R"([{"nodes": [0, 0]}])", "nodes[0]: is in the scene twice");
}

TEST_F(GltfFaults, Nodes) {
  expect_fault_with("nodes", "{}", "nodes: must be an array");
  expect_fault_with("nodes", R"([{"mesh": "0"}])", "nodes[0].mesh: must be a number");
  expect_fault_with("nodes", R"([{"mesh": -1}])", "nodes[0].mesh: must be a whole number");
  expect_fault_with("nodes", R"([{"mesh": 0.5}])", "nodes[0].mesh: must be a whole number");
  expect_fault_with("nodes", R"([{"camera": 0}])", "nodes[0].camera: index 0 is past the 0 cameras");
  expect_fault_with("nodes", R"([{"children": [1]}, {"children": [0]}])", "nodes[0]: is its own ancestor");
  expect_fault_with("nodes", R"([{"children": [2]}, {"children": [2]}, {}])",
                    "nodes[1].children[0]: node 2 is already a child of node 0");
  expect_fault_with("nodes", R"([{"scale": [1, 1]}])", "nodes[0].scale: must have 3 numbers, not 2");
  expect_fault_with("nodes", R"([{"scale": [1e30, 1, 1], "children": [1]}, {"scale": [1e30, 1, 1]}])",
                    "nodes[1]: its transform overflows");
  expect_fault_with("nodes", R"([{"matrix": [1,0,0,5, 0,1,0,0, 0,0,1,0, 0,0,0,1]}])",
                    "nodes[0].matrix: the bottom row");
}

TEST_F(GltfFaults, CamerasLightsAndMaterials) {
  expect_fault_with("materials", R"([{"alphaMode": "CLEAR"}])",
                    "materials[0].alphaMode: must be OPAQUE, MASK or BLEND");
  expect_fault_with("materials", R"([{"doubleSided": 1}])", "materials[0].doubleSided: must be true or false");
  expect_fault_with("materials", R"([{"normalTexture": {}}])", "materials[0].normalTexture.index: is missing");
  fields["nodes"] = R"([{"camera": 0}])";
  expect_fault_with("cameras", R"([{"type": "perspective", "perspective": {"yfov": 40}}])",
                    "cameras[0].perspective.yfov: must be below pi");
  expect_fault_with("cameras", R"([{"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 0}}])",
                    "cameras[0].orthographic: xmag and ymag");
  fields["nodes"] = R"([{"extensions": {"KHR_lights_punctual": {"light": 0}}}])";
  expect_fault_with("extensions", R"({"KHR_lights_punctual": {"lights": [{"type": "area"}]}})",
                    "extensions.KHR_lights_punctual.lights[0].type: must be directional, point or spot");
}

TEST_F(GltfFaults, BuffersAndAccessors) {
  expect_fault_with("buffers", R"([{"byteLength": 37}])", "buffers[0].byteLength: is 37, but there are 36 bytes");
  expect_fault_with("bufferViews", R"([{"buffer": 0, "byteOffset": 4, "byteLength": 36}])",
                    "bufferViews[0]: bytes 4 to 40");
  expect_fault_with("bufferViews", R"([{"buffer": 0, "byteLength": 36, "byteStride": 8}])",
                    "bufferViews[0].byteStride: 8 is less than an element's 12 bytes");
  expect_fault_with("bufferViews", R"([{"buffer": 0, "byteLength": 36, "byteStride": 9007199254740992}])",
                    "accessors[0]: 3 elements");
  expect_accessor_fault(R"("count": 4)",
                        "accessors[0]: 4 elements from byte 0 do not fit the 36 bytes of bufferViews[0]");
  expect_accessor_fault(R"("count": 18446744073709551615)", "accessors[0].count: must be a whole number");
  expect_accessor_fault(R"("byteOffset": 40)", "accessors[0]: 3 elements from byte 40");
  expect_accessor_fault(R"("componentType": 5124)", "accessors[0].componentType: 5124 is not a component type");
  expect_accessor_fault(R"("type": "MAT4")",
                        "meshes[0].primitives[0].attributes.POSITION: accessors[0] is MAT4, not VEC3");
  expect_accessor_fault(R"("sparse": {"count": 4})", "accessors[0].sparse.count: 4 is more than the accessor's 3");
  add_view(raw<uint8_t>({3}));
  expect_accessor_fault(
      R"("sparse": {"count": 1, "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 0}})",
      "accessors[0].sparse.indices: index 3 is past the 3 elements");
}

TEST_F(GltfFaults, Primitives) {
  add_accessor<uint8_t>("SCALAR", kUint8, {0, 1, 99});
  add_accessor<float>("SCALAR", kFloat, {0, 1, 2});
  add_accessor<float>("VEC2", kFloat, {0, 0});
  add_accessor<float>("VEC2", kFloat, {0, 0, 0, NAN, 0, 0});
  for (const auto& [primitive, message] : std::map<std::string, std::string>{
           {R"({"attributes": {"POSITION": 0}, "indices": 1})", "indices: index 99 is past the 3 vertices"},
           {R"({"attributes": {"POSITION": 0}, "indices": 2})", "indices: indices must be unsigned integers"},
           {R"({"attributes": {"POSITION": 0, "TEXCOORD_0": 3}})",
            "attributes.TEXCOORD_0: has 1 elements, but POSITION has 3"},
           {R"({"attributes": {"POSITION": 0, "TEXCOORD_0": 4}})",
            "attributes.TEXCOORD_0: accessors[4] holds a number that is not finite"},
           {R"({"attributes": {"POSITION": 0}, "material": 0})", "material: index 0 is past the 0 materials"},
           {R"({"attributes": {"POSITION": 0}, "mode": 7})", "mode: 7 is not a primitive mode"},
           {"{}", "attributes: is missing"}}) {
    set_primitive(R"({"attributes": {"POSITION": 0}},)" + primitive);
    expect_fault("meshes[0].primitives[1]." + message);
  }
}

TEST_F(GltfFaults, AbsurdCountsAreLimitsAndAllocateNothing) {
  fields["accessors"] = R"([{"type": "VEC3", "componentType": 5126, "count": 4000000000}])";
  expect_fault("accessors[0].count: 4000000000 elements with no buffer view", ErrorKind::kLimit);
  fields["accessors"] = R"([{"type": "VEC3", "componentType": 5126, "count": 16000000}])";
  set_primitive(fmt::format("{}", fmt::join(std::vector<std::string>(100, R"({"attributes": {"POSITION": 0}})"), ",")));
  expect_fault("meshes: there are more than 268435456 triangles", ErrorKind::kLimit);
}

TEST_F(GltfFaults, CorruptionGivesAnErrorOrASoundModel) {
  add_accessor<uint16_t>("SCALAR", kUint16, {0, 1, 2, 1});
  add_view(make_png({}));
  add_accessor(R"({"type": "VEC3", "componentType": 5126, "count": 3, "sparse": {"count": 2,
      "indices": {"bufferView": 1, "componentType": 5123}, "values": {"bufferView": 0, "byteOffset": 12}}})");
  set_primitive(
      R"({"attributes": {"POSITION": 0, "NORMAL": 2, "COLOR_0": 0}, "indices": 1, "mode": 5, "material": 0})");
  fields["materials"] = R"([{"normalTexture": {"index": 0, "texCoord": 1}}])";
  fields["textures"] = R"([{"source": 0}])";
  fields["images"] = R"([{"bufferView": 2}])";
  fields["cameras"] = R"([{"type": "perspective", "perspective": {"yfov": 1}}])";
  fields["nodes"] = R"([{"children": [1, 2]}, {"mesh": 0, "rotation": [0, 0, 0, 1]}, {"camera": 0}])";

  expect_survives_mutation(glb(), 3000, [&](const std::string& mutant) {
    const Model model = read(put("mutant.glb", mutant));
    for (const SourceImage& image : model.images) decode_pixels(image);
    for (const Mesh& mesh : model.meshes) {
      for (const Primitive& primitive : mesh.primitives) {
        EXPECT_LT(std::ranges::max(primitive.indices), primitive.positions.size());
        EXPECT_LT(primitive.material, model.materials.size());
      }
    }
  });
}

TEST_F(GltfFaults, CopiesOfAMesh) {
  add_accessor<float>("VEC3", kFloat, {1, 1, 1});
  add_accessor(R"({"type": "VEC3", "componentType": 5126, "count": 16000000})");
  const auto with = [](std::string_view attributes) {
    return fmt::format(R"([{{"mesh": 0, "extensions": {{"EXT_mesh_gpu_instancing": {{"attributes": {}}}}}}}])",
                       attributes);
  };
  const std::string field = "nodes[0].extensions.EXT_mesh_gpu_instancing.attributes.SCALE: ";
  expect_fault_with("nodes", with(R"({"TRANSLATION": 0, "SCALE": 1})"), field + "has 1 elements, not 3");
  fields["nodes"] = with(R"({"SCALE": 2})");
  expect_fault(field + "there are more than 4194304 instances", ErrorKind::kLimit);
}

}  // namespace
}  // namespace svetlo
