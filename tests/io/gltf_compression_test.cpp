#include <draco/compression/encode.h>
#include <meshoptimizer.h>

#include <numeric>
#include <set>

#include "io/file.h"
#include "io/image.h"
#include "io/ktx.h"
#include "machine.h"
#include "scene/bounds.h"
#include "support.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

using Corner = std::array<float, 7>;

/// Compression may reorder vertices, triangles and the corners of each, but keeps the winding.
std::multiset<std::array<Corner, 3>> triangles_of(const Primitive& primitive) {
  std::multiset<std::array<Corner, 3>> triangles;
  for (size_t first = 0; first < primitive.indices.size(); first += 3) {
    std::array<Corner, 3> corners{};
    for (int i = 0; i < 3; ++i) {
      const vec3 p = primitive.positions.at(primitive.indices[first + i]);
      const vec4 c = primitive.colors.at(primitive.indices[first + i]);
      corners[i] = {p.x, p.y, p.z, c.r, c.g, c.b, c.a};
    }
    std::ranges::rotate(corners, std::ranges::min_element(corners));
    triangles.insert(corners);
  }
  return triangles;
}

/// A bumpy, coloured grid.
class GltfCompression : public GltfTest {
 protected:
  static constexpr uint32_t kSide = 6;

  GltfCompression() {
    for (uint32_t vertex = 0; vertex < kSide * kSide; ++vertex) {
      grid.positions.emplace_back(vertex % kSide, vertex / kSide, vertex * vertex % 7);
      colors.emplace_back(vertex * 7, 255 - vertex, 51, 255);
      grid.colors.push_back(vec4(colors.back()) / 255.0F);
      if (vertex % kSide == 0 || vertex < kSide) continue;
      grid.indices.insert(grid.indices.end(),
                          {vertex, vertex - 1, vertex - kSide, vertex - 1, vertex - kSide - 1, vertex - kSide});
    }
    // As compressors leave them: with no data of their own.
    add_accessor(R"({"type": "VEC3", "componentType": 5126, "count": 36})");
    add_accessor(R"({"type": "VEC4", "componentType": 5121, "normalized": true, "count": 36})");
    add_accessor(R"({"type": "SCALAR", "componentType": 5125, "count": 150})");
  }

  std::string encode_draco(bool has_faces, int speed = 3) const {
    draco::Mesh mesh;
    mesh.set_num_points(grid.positions.size());
    const auto add = [&](draco::GeometryAttribute::Type kind, draco::DataType type, const auto& values) {
      draco::GeometryAttribute attribute;
      attribute.Init(kind, nullptr, values[0].length(), type, false, sizeof(values[0]), 0);
      draco::PointAttribute* added = mesh.attribute(mesh.AddAttribute(attribute, true, values.size()));
      for (uint32_t i = 0; i < values.size(); ++i) added->SetAttributeValue(draco::AttributeValueIndex(i), &values[i]);
    };
    add(draco::GeometryAttribute::COLOR, draco::DT_UINT8, colors);
    add(draco::GeometryAttribute::POSITION, draco::DT_FLOAT32, grid.positions);
    const auto corner = [&](size_t index) { return draco::PointIndex(grid.indices[index]); };
    for (size_t i = 0; i < grid.indices.size(); i += 3) mesh.AddFace({corner(i), corner(i + 1), corner(i + 2)});
    mesh.AddMetadata(std::make_unique<draco::GeometryMetadata>());
    draco::Encoder encoder;
    encoder.SetSpeedOptions(speed, speed);
    draco::EncoderBuffer out;
    EXPECT_TRUE(
        (has_faces ? encoder.EncodeMeshToBuffer(mesh, &out) : encoder.EncodePointCloudToBuffer(mesh, &out)).ok());
    return {out.data(), out.size()};
  }

  void set_draco(std::string_view data, int mode = 4, int color_id = 0) {
    fields["extensionsRequired"] = R"(["KHR_draco_mesh_compression"])";
    set_primitive(fmt::format(R"({{"attributes": {{"POSITION": 1, "COLOR_0": 2}}, "indices": 3, "mode": {},
        "extensions": {{"KHR_draco_mesh_compression": {{"bufferView": {}, "attributes": {{"POSITION": 1, "COLOR_0": {}}}}}}}}})",
                              mode, add_view(data), color_id));
  }

  template <class Element>
  static std::string encode_vertices(const std::vector<Element>& values) {
    std::vector<uint8_t> out(meshopt_encodeVertexBufferBound(values.size(), sizeof(Element)));
    meshopt_encodeVertexVersion(0);
    out.resize(meshopt_encodeVertexBuffer(out.data(), out.size(), values.data(), values.size(), sizeof(Element)));
    return raw(out);
  }

  /// Returns the JSON of a view whose own buffer, the second, is the fallback.
  std::string meshopt_view(std::string_view data, std::string_view mode, size_t stride, size_t count,
                           std::string_view filter = "NONE") {
    buffer += data;
    return fmt::format(R"({{"buffer": 1, "byteLength": {}, "extensions": {{"{}": {{"buffer": 0, "byteOffset": {},
        "byteLength": {}, "mode": "{}", "byteStride": {}, "count": {}, "filter": "{}"}}}}}})",
                       stride * count, extension, buffer.size() - data.size(), data.size(), mode, stride, count,
                       filter);
  }

  void set_meshopt(const std::string& position_view, const std::string& color_view, std::string_view index_mode) {
    std::vector<uint8_t> out(meshopt_encodeIndexBufferBound(grid.indices.size(), grid.positions.size()));
    out.resize(index_mode == "TRIANGLES"
                   ? meshopt_encodeIndexBuffer(out.data(), out.size(), grid.indices.data(), grid.indices.size())
                   : meshopt_encodeIndexSequence(out.data(), out.size(), grid.indices.data(), grid.indices.size()));
    fields["bufferViews"] =
        fmt::format("[{}, {}, {}]", position_view, color_view, meshopt_view(raw(out), index_mode, 4, 150));
    fields["accessors"] = R"([{"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 36},
        {"bufferView": 1, "type": "VEC4", "componentType": 5121, "normalized": true, "count": 36},
        {"bufferView": 2, "type": "SCALAR", "componentType": 5125, "count": 150}])";
    fields["buffers"] = fmt::format(R"([{{"byteLength": {}}}, {{{} "byteLength": 432}}])", buffer.size(), fallback);
    fields["extensionsRequired"] = fmt::format(R"(["{}"])", extension);
    set_primitive(R"({"attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2})");
  }

  std::string plain_positions() { return meshopt_view(encode_vertices(grid.positions), "ATTRIBUTES", 12, 36); }
  std::string plain_colors() { return meshopt_view(encode_vertices(colors), "ATTRIBUTES", 4, 36); }

  void expect_sound_or_refused(const std::string& file) {
    for (const Mesh& mesh : read(put("mutant.glb", file)).meshes) {
      for (const Primitive& primitive : mesh.primitives)
        EXPECT_LT(std::ranges::max(primitive.indices), primitive.positions.size());
    }
  }

  Primitive grid;
  std::vector<glm::u8vec4> colors;
  std::string extension = "EXT_meshopt_compression";
  std::string fallback;
};

TEST_F(GltfCompression, DracoGivesTheSameTriangles) {
  for (const int speed : {3, 10}) {  // its two codings of connectivity
    set_draco(encode_draco(true, speed), speed == 3 ? 4 : 5);
    EXPECT_EQ(triangles_of(read_primitive()), triangles_of(grid));
  }
}

TEST_F(GltfCompression, DracoMayHoldPoints) {
  set_draco(encode_draco(false), 0);
  const Primitive primitive = read_primitive();
  EXPECT_EQ(primitive.positions.size() % 36, 0);
  const vec3 sum = std::reduce(primitive.positions.begin(), primitive.positions.end());
  EXPECT_TRUE(is_close(vec2(sum) / static_cast<float>(primitive.positions.size()), vec2(2.5), 1e-4));
}

TEST_F(GltfCompression, BadDracoIsNamed) {
  const auto expect_fault = [&](std::string_view words) { expect_error([&] { read(); }, ErrorKind::kBadInput, words); };
  const std::string data = encode_draco(true);
  set_draco(data.substr(0, data.size() / 2));
  expect_fault("primitives[0].extensions.KHR_draco_mesh_compression: the compressed data is damaged");
  set_draco(data, 4, 9);
  expect_fault("attributes.COLOR_0: the compressed data has no attribute 9");
  set_draco(encode_draco(false));
  expect_fault("the compressed data has no triangles");
  set_draco(encode_draco(false, 10).replace(14, 4, raw<uint32_t>({2'000'000'000})), 0);  // the number of points
  expect_fault("the compressed data has a damaged header");
}

TEST_F(GltfCompression, CorruptDracoGivesAnErrorOrASoundModel) {
  set_draco(encode_draco(true));
  expect_survives_mutation(glb(), 600, [&](const std::string& mutant) { expect_sound_or_refused(mutant); });
}

TEST_F(GltfCompression, MeshoptGivesTheSameTriangles) {
  set_meshopt(plain_positions(), plain_colors(), "TRIANGLES");
  EXPECT_EQ(triangles_of(read_primitive()), triangles_of(grid));
  expect_survives_mutation(glb(), 600, [&](const std::string& mutant) { expect_sound_or_refused(mutant); });

  extension = "KHR_meshopt_compression";
  std::vector<glm::uvec3> filtered;  // four times each number, under the exponent -2
  filtered.reserve(36);
  for (const vec3& position : grid.positions) filtered.push_back(glm::uvec3(4.0F * position) | 0xFE000000U);
  set_meshopt(meshopt_view(encode_vertices(filtered), "ATTRIBUTES", 12, 36, "EXPONENTIAL"), plain_colors(), "INDICES");
  EXPECT_EQ(triangles_of(read_primitive()), triangles_of(grid));
}

TEST_F(GltfCompression, MeshoptColoursAreScaledByTheirAlpha) {
  // Of four bits: luma 8, orange -3 and green 2 are 3, 10 and 9 fifteenths, and the alpha 101 is 1011.
  const std::vector<glm::u8vec4> filtered(36, {8, -3, 2, 0b1101});
  set_meshopt(plain_positions(), meshopt_view(encode_vertices(filtered), "ATTRIBUTES", 4, 36, "COLOR"), "INDICES");
  EXPECT_TRUE(is_close(read_primitive().colors.at(0), vec4(3, 10, 9, 11) / 15.0F));
}

TEST_F(GltfCompression, MeshoptThatCannotBeDecodedNeedsItsFallback) {
  std::string data = encode_vertices(grid.positions);
  data[0] = '\xA1';
  set_meshopt(meshopt_view(data, "ATTRIBUTES", 12, 36), plain_colors(), "TRIANGLES");
  expect_error([&] { read(); }, ErrorKind::kBadInput,
               MESHOPTIMIZER_VERSION < 230 ? "EXT_meshopt_compression: this data needs meshoptimizer 0.23" : "damaged");
  put("plain.bin", raw(grid.positions));
  fallback = R"("uri": "plain.bin",)";
  set_meshopt(meshopt_view(data, "ATTRIBUTES", 12, 36), plain_colors(), "TRIANGLES");
  EXPECT_EQ(triangles_of(read_primitive()), triangles_of(grid));
}

TEST_F(GltfCompression, BadMeshoptIsNamedAndAllocatesNothing) {
  const std::string data = encode_vertices(grid.positions);
  for (const auto& [view, words] :
       {std::pair(meshopt_view(data, "ATTRIBUTES", 12, size_t{1} << 40), "count: "),
        std::pair(meshopt_view(data, "ATTRIBUTES", 6, 36), "byteStride: 6 does not suit the mode ATTRIBUTES"),
        std::pair(meshopt_view(data, "TRIANGLES", 4, 35), "count: 35 indices are not whole triangles"),
        std::pair(meshopt_view(data, "ATTRIBUTES", 12, 36, "QUATERNION"), "filter: QUATERNION is not a filter")}) {
    set_meshopt(view, plain_colors(), "INDICES");
    expect_error([&] { read(); }, ErrorKind::kBadInput, fmt::format("EXT_meshopt_compression.{}", words));
  }
}

class SampleTwins : public GltfTest {
 protected:
  void SetUp() override {
    if (!fs::exists(samples)) GTEST_SKIP() << "skipped: there are no sample models in " << samples;
  }
  const fs::path samples = data_folder() / "gltf/khronos";
};

TEST_F(SampleTwins, CompressedOnesHaveThePlainOnesShape) {
  ThreadPool pool(1);
  const std::vector<dvec3> directions{{1, 0, 0}, {0, -1, 0}, {0, 0, 1}, {-0.6, 0.8, 0}, {0, 0.6, -0.8}};
  for (const auto& [name, kind] : {std::pair("Box", "Draco"), std::pair("Duck", "Draco"),
                                   std::pair("Duck", "Quantized"), std::pair("CesiumMan", "Draco"),
                                   std::pair("RiggedSimple", "Draco"), std::pair("MorphPrimitivesTest", "Draco")}) {
    const Model plain = read(samples / fmt::format("{0}/glTF-Binary/{0}.glb", name));
    const Model packed = read(samples / fmt::format("{0}/glTF-{1}/{0}.gltf", name, kind));
    const double size = glm::length(model_bounds(plain, pool).extent());
    EXPECT_THAT(model_support(packed, directions, pool),
                testing::Pointwise(testing::DoubleNear(size / 500), model_support(plain, directions, pool)))
        << name << " " << kind;
  }
}

TEST_F(SampleTwins, EachMeshoptModeAndFilterMatchesItsFallback) {
  const fs::path path = samples / "MeshoptCubeTest/glTF/MeshoptCubeTest.gltf";
  std::string text = contents_of(path);
  for (size_t at = 0; (at = text.find("KHR_meshopt", at)) != std::string::npos;) text.replace(at, 3, "OFF");
  fs::copy(path.parent_path(), folder);
  const Model plain = read(put("plain.gltf", text));
  const Model packed = read(path);
  ASSERT_EQ(packed.meshes.size(), plain.meshes.size());
  for (size_t mesh = 0; mesh < plain.meshes.size(); ++mesh) {
    const Primitive& expected = plain.meshes[mesh].primitives.at(0);
    const Primitive& actual = packed.meshes[mesh].primitives.at(0);
    ASSERT_EQ(actual.positions, expected.positions);
    for (size_t i = 0; i < expected.normals.size(); ++i)
      EXPECT_TRUE(is_close(actual.normals[i], expected.normals[i], 0.01));
    for (size_t i = 0; i < expected.colors.size(); ++i)
      EXPECT_TRUE(is_close(actual.colors[i], expected.colors[i], 0.005));
  }
}

TEST_F(SampleTwins, BasisTexturesAreTranscoded) {
  if (!ktx_obstacle().empty()) GTEST_SKIP() << "skipped: " << ktx_obstacle();
  const Model model = read(samples / "AnisotropyBarnLamp/glTF-KTX2-Basisu/AnisotropyBarnLamp.gltf");
  EXPECT_THAT(model.warnings, IsEmpty());
  const std::vector<uint8_t> pixels =
      decode_pixels(model.images.at(model.materials.at(0).normal_texture.value().image));
  dvec3 sum(0);
  for (size_t i = 0; i < pixels.size(); i += 4) sum += dvec3(pixels[i], pixels[i + 1], pixels[i + 2]);
  EXPECT_TRUE(is_close(sum * (4.0 / pixels.size()), dvec3(128, 128, 255), 6));
}

TEST_F(SampleTwins, DamagedBasisDataIsAnError) {
  if (!ktx_obstacle().empty()) GTEST_SKIP() << "skipped: " << ktx_obstacle();
  std::string file = contents_of(samples / "AnisotropyBarnLamp/glTF-KTX2-Basisu/AnisotropyBarnLamp_basecolor.ktx2");
  std::fill(file.begin() + std::ssize(file) / 2, file.end(), '\xFF');
  const SourceImage image = open_image(read_file(put("bad.ktx2", file)), "here");
  expect_error([&] { decode_pixels(image); }, ErrorKind::kBadInput, "here: damaged or unsupported KTX2");
}

}  // namespace
}  // namespace svetlo
