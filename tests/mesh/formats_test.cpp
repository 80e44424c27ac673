// PLY, STL, OFF and 3MF, and the choice of a reader.
#include <libdeflate.h>

#include <random>
#include <set>

#include "io/mesh/words.h"
#include "machine.h"
#include "mesh_test.h"

namespace svetlo {
namespace {

class PlyTest : public MeshTest {};
class StlTest : public MeshTest {};
class OffTest : public MeshTest {};
class ThreeMfTest : public MeshTest {};
class ModelFileTest : public MeshTest {};

constexpr std::array kEncodings{"ascii", "binary_little_endian", "binary_big_endian"};
const std::string kXyz = "property float x\nproperty float y\nproperty float z\n";
const std::string kIndices = "property list uchar int vertex_indices\n";
const std::string kRgb = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
const std::string kFacet =
    "facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n";

struct PlyWriter {
  PlyWriter(std::string_view format, std::string_view header)
      : encoding(format), text(fmt::format("ply\nformat {} 1.0\n{}end_header\n", format, header)) {}

  template <class... T>
  PlyWriter& row(T... values) {
    const auto add = [&](auto value) {
      std::string bytes = raw(std::vector{value});
      if (encoding == "binary_big_endian") std::ranges::reverse(bytes);
      text += encoding == "ascii" ? fmt::format("{} ", value) : bytes;
    };
    (add(values), ...);
    if (encoding == "ascii") text += '\n';
    return *this;
  }

  std::string_view encoding;
  std::string text;
};

std::string text_ply(const std::string& header, std::string_view rows) {
  return PlyWriter("ascii", header).text.append(rows);
}

std::string binary_stl(std::string header, const std::vector<vec3>& points, uint16_t spare = 0) {
  header.resize(80, ' ');
  header += raw(std::vector{static_cast<uint32_t>(points.size() / 3)});
  for (size_t i = 0; i < points.size(); i += 3)
    header += raw(std::vector{vec3(0), points[i], points[i + 1], points[i + 2]}) + raw(std::vector{spare});
  return header;
}

std::vector<vec3> positions_of(const std::vector<Corner>& corners) {
  std::vector<vec3> positions;
  positions.reserve(corners.size());
  for (const Corner& corner : corners) positions.emplace_back(corner.position);
  return positions;
}

/// With enough triangles to be read in several pieces.
struct RandomMesh {
  RandomMesh() {
    std::mt19937 random(1);
    for (vec3& point : points) point = vec3{random() % 2001, random() % 2001, random() % 2001} / 7.0F - 140.0F;
    for (int& index : indices) corners.push_back(points[index = static_cast<int>(random() % points.size())]);
  }
  std::vector<vec3> points = std::vector<vec3>(10'000);
  std::vector<int> indices = std::vector<int>(60'000);
  std::vector<vec3> corners;
};

TEST(Words, NumbersAreTheNearestDoubles) {
  std::mt19937 random(3);
  const auto digits = [&] { return fmt::format("{:010}", random()).substr(random() % 10); };
  for (int round = 0; round < 20'000; ++round) {
    const std::string whole = digits();
    const std::string word =
        fmt::format("{}{}.{}{}", round % 2 == 0 ? "-" : "", whole, digits(), round % 7 == 0 ? "e-3" : "");
    const std::string text = fmt::format("{0} {1} {1}/{2}", word, whole, std::string(round % 9, '\xB1'));
    double expected = 0;
    std::from_chars(word.data(), word.data() + word.size(), expected);
    mesh::Words words(text);
    ASSERT_EQ(words.number(), expected) << text;
    ASSERT_EQ(words.count(), std::stoull(whole)) << text;
    ASSERT_TRUE(words.has_word() && words.digits() == std::stoll(whole) && words.take('/')) << text;
  }
}

TEST_F(PlyTest, EveryEncodingGivesTheTrianglesThatWereWritten) {
  const RandomMesh mesh;
  for (const char* encoding : kEncodings) {
    for (const bool has_ragged_list : {false, true}) {
      PlyWriter ply(encoding, fmt::format("element camera 1\nproperty short k\nelement vertex 10000\nproperty char "
                                          "flag\n{}element face 20000\n{}property list ushort double extra\n",
                                          kXyz, kIndices));
      ply.row(int16_t{-3});
      for (const vec3& point : mesh.points) ply.row(int8_t{-1}, point.x, point.y, point.z);
      for (const int* i = mesh.indices.data(); i != mesh.indices.data() + mesh.indices.size(); i += 3) {
        has_ragged_list&& i[0] % 5 == 0 ? ply.row(uint8_t{3}, i[0], i[1], i[2], uint16_t{1}, 0.5)
                                        : ply.row(uint8_t{3}, i[0], i[1], i[2], uint16_t{0});
      }
      EXPECT_TRUE(positions_of(corners("a.ply", ply.text)) == mesh.corners) << encoding << has_ragged_list;
    }
  }
}

TEST_F(PlyTest, TheHeaderEndsWithExactlyOneLineEnding) {
  for (const std::string ending : {"\n", "\r\n", "\r"}) {
    std::string file;
    for (const char letter :
         PlyWriter(
             kEncodings[1],
             "element vertex 3\nproperty uchar x\nproperty uchar y\nproperty uchar z\nelement face 1\n" + kIndices)
             .text)
      file += letter == '\n' ? ending : std::string{letter};
    file += raw<uint8_t>({10, 0, 0, 0, 13, 0, 0, 0, 1, 3}) + raw<int>({0, 1, 2});
    EXPECT_THAT(positions_of(corners("a.ply", file)), ElementsAre(vec3(10, 0, 0), vec3(0, 13, 0), vec3(0, 0, 1)));
  }
}

TEST_F(PlyTest, ColoursAreSrgbAsBytesOrFloatsOnVerticesOrFaces) {
  const std::string vertices = "element vertex 3\n" + kXyz;
  const std::string face = "element face 1\n" + kIndices;
  const std::string floats = "property float red\nproperty float green\nproperty float blue\nproperty float alpha\n";
  const std::array files{
      text_ply(vertices + kRgb + face, "0 0 0 255 128 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2"),
      text_ply(vertices + floats + face, "0 0 0 1 .5019608 0 0\n1 0 0 0 0 0 0\n0 1 0 0 0 0 0\n3 0 1 2"),
      text_ply(vertices + face + kRgb, "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 128 0")};
  for (const std::string& file : files) {
    EXPECT_TRUE(is_close(corners("a.ply", file).at(0).color, vec4(1, 0.21586, 0, 1), 1e-5)) << file;
  }
  const auto two = corners("a.ply", text_ply(vertices + "element face 2\n" + kIndices + kRgb,
                                             "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 0 0\n3 0 1 2 0 0 255"));
  EXPECT_EQ(two.at(0).color, vec4(1, 0, 0, 1));
  EXPECT_EQ(two.at(3).color, vec4(0, 0, 1, 1));
}

TEST_F(PlyTest, FacesChooseAmongTheTextureFiles) {
  put("one.png", make_png({}));
  put("two b.png", make_png({.rows = {1, 2, 3}}));
  const Model model =
      read("a.ply",
           text_ply("comment TextureFile one.png\ncomment TextureFile two b.png\nelement vertex 3\n" + kXyz + kRgb +
                        "element face 1\n" + kIndices + "property list uchar float texcoord\nproperty int texnumber\n",
                    "0 0 0 9 9 9\n1 0 0 9 9 9\n0 1 0 9 9 9\n3 0 1 2 6 0 0 1 0 0.5 0.25 1\n"));
  EXPECT_THAT(decode_pixels(model.images.at(model.materials.at(0).base_color_texture.value().image)),
              ElementsAre(1, 2, 3, 255));
  EXPECT_EQ(corners_of(model).at(2), (Corner{{0, 1, 0}, {0, 0, 1}, {0.5F, 0.75F}}));
}

TEST_F(PlyTest, StripsEdgesAndRowsThatIgnoreLinesAreRead) {
  const std::string square = "element vertex 4\n" + kXyz;
  const auto strip = corners("a.ply", text_ply(square + "element tristrips 1\nproperty list int int vertex_indices\n",
                                               "0 0 0 1 0 0 0 1 0 1\n1 0 8 0 1 2 3 -1 0 1 2"));
  ASSERT_THAT(strip, SizeIs(9));
  for (size_t i = 0; i < 9; i += 3) EXPECT_EQ(area_at(strip, i), dvec3(0, 0, 0.5));
  EXPECT_THAT(corners("a.ply", text_ply(square + "element edge 1\nproperty int vertex1\nproperty int vertex2\n",
                                        "0 0 0\n\n1 0 0\n0 1 0\n1 1 0\n0 3\n\n")),
              SizeIs(24));
}

TEST_F(PlyTest, ASurveyedCloudIsExactAndKeepsItsColours) {
  PlyWriter ply(kEncodings[1], "element vertex 3\nproperty double x\nproperty double y\nproperty double z\n" + kRgb);
  for (const double x : {4.7e6 + 0.01, 4.7e6 + 0.02, std::nan("")})
    ply.row(x, 5e5, 0.0, uint8_t{255}, uint8_t{0}, static_cast<uint8_t>(x > 4.7e6 + 0.015));
  const Model model = read("a.ply", ply.text);
  const auto found = corners_of(model);
  ASSERT_THAT(found, SizeIs(120));
  dvec3 sum(0);
  for (const Corner& corner : std::span(found).first(60)) sum += corner.position;
  EXPECT_TRUE(is_close(sum / 60.0, dvec3(4.7e6 + 0.01, 5e5, 0), 1e-7));
  EXPECT_EQ(found[0].color, vec4(1, 0, 0, 1));
  EXPECT_TRUE(model.materials.at(0).unlit);
}

TEST_F(PlyTest, FaultsAreNamed) {
  expect_refusal("a.ply", text_ply("element vertex 4000000000\n" + kXyz, "0 0 0"), "cut short");
  expect_refusal("a.ply", text_ply("element vertex 1\nproperty real x\n", "0"), "line 4: 'real' is not a type");
  expect_refusal("a.ply", "ply\nformat ascii 1.0\n", "no end_header");
  const std::string header = "element vertex 3\n" + kXyz + "element face 2\n" + kIndices;
  for (const char* encoding : kEncodings) {
    PlyWriter ply(encoding, header);
    ply.row(0.0F, 0.0F, 0.0F).row(1.0F, 0.0F, 0.0F).row(0.0F, 1.0F, 0.0F).row(uint8_t{3}, 0, 1, 2);
    expect_refusal("a.ply", ply.text, "cut short");
    expect_refusal("a.ply", PlyWriter(ply).row(uint8_t{3}, 0, 1, 3).text,
                   "face 1: index 3 is not among the 3 vertices");
    expect_robust("a.ply", ply.row(uint8_t{3}, 2, 1, 0).text);
  }
}

TEST_F(StlTest, BothEncodingsGiveTheTrianglesThatWereWritten) {
  const RandomMesh mesh;
  std::string text = "solid\r\n";
  for (size_t i = 0; i < mesh.corners.size(); ++i) {
    const vec3& point = mesh.corners[i];
    text += fmt::format("{}  VERTEX {} {} {}\r\n{}", i % 3 == 0 ? " FACET NORMAL 0 0 0\r\nOUTER LOOP\r\n" : "", point.x,
                        point.y, point.z, i % 3 == 2 ? "ENDLOOP\r\nENDFACET\r\n" : "");
  }
  EXPECT_TRUE(positions_of(corners("a.stl", text + "ENDSOLID")) == mesh.corners);
  EXPECT_TRUE(positions_of(corners("a.stl", binary_stl("solid made by a CAD program", mesh.corners))) == mesh.corners);
  EXPECT_TRUE(positions_of(corners("a.stl", binary_stl("solid with a tail", mesh.corners) + "\r\n")) == mesh.corners);
}

TEST_F(StlTest, FacetsAreFlatWhateverTheirNormalsAndSolidsAreInstances) {
  const Model model =
      read("a.stl", "solid left part\n" + kFacet + "endsolid\nsolid empty\nendsolid\nsolid\n" + kFacet + "endsolid");
  EXPECT_THAT(names_of(model), ElementsAre("left part", "a"));
  EXPECT_THAT(model.meshes.at(0).primitives.at(0).normals, IsEmpty());
  EXPECT_THAT(model.warnings, IsEmpty());
}

TEST_F(StlTest, BothKindsOfFacetColourAreRead) {
  const std::vector<vec3> triangle{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
  const std::string magics = "COLOR=" + raw<uint8_t>({0, 255, 0, 255});
  EXPECT_EQ(corners("a.stl", binary_stl("", triangle, 0x801F)).at(0).color, vec4(0, 0, 1, 1));
  EXPECT_EQ(corners("a.stl", binary_stl(magics, triangle, 0x001F)).at(0).color, vec4(1, 0, 0, 1));
  EXPECT_EQ(corners("a.stl", binary_stl(magics, triangle, 0x8000)).at(0).color, vec4(0, 1, 0, 1));
  EXPECT_THAT(read("a.stl", binary_stl("", triangle, 0x2020)).meshes.at(0).primitives.at(0).colors, IsEmpty());
}

TEST_F(StlTest, FaultsAreNamed) {
  const std::string two = binary_stl("solid", {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 0}, {1, 0, 0}, {0, 0, 1}});
  expect_refusal("a.stl", two.substr(0, 150), "holds 1 of its 2 triangles");
  expect_refusal("a.stl", "solid\n" + kFacet.substr(0, 43), "cut short");
  EXPECT_THAT(read("a.stl", "solid\n" + kFacet).warnings, ElementsAre(HasSubstr("endsolid")));
  expect_robust("a.stl", two);
  expect_robust("a.stl", "solid\n" + kFacet + "endsolid");
}

TEST_F(OffTest, ALongFileGivesTheTrianglesAndColoursThatWereWritten) {
  const RandomMesh mesh;
  std::string text = "# made by hand\nOFF10000 20000 0\n\n";
  for (const vec3& point : mesh.points) text += fmt::format("{} {} {}\n", point.x, point.y, point.z);
  for (size_t i = 0; i < mesh.indices.size(); i += 3)
    text +=
        fmt::format("3 {} {}\n", fmt::join(std::span(&mesh.indices[i], 3), " "), i % 7 == 0 ? "255 0 0" : "0 0 255");
  const auto found = corners("a.off", text);
  EXPECT_TRUE(positions_of(found) == mesh.corners);
  for (size_t i = 0; i < found.size(); i += 3)
    ASSERT_EQ(found[i].color, i % 7 == 0 ? vec4(1, 0, 0, 1) : vec4(0, 0, 1, 1));
}

TEST_F(OffTest, FacesHaveAnyNumberOfCornersAndVerticesTheirAttributes) {
  std::string text = "STCNOFF\n12 1 0\n";
  for (int i = 0; i < 12; ++i)
    text += fmt::format("{} {} 0 0 3 0 0 1 0 1 0.5 0.25\n", std::cos(i * kPi / 6), std::sin(i * kPi / 6));
  const auto found = corners("a.off", text + "12 0 1 2 3 4 5 6 7 8 9 10 11");
  EXPECT_NEAR(area_of(found), 3, 1e-6);
  EXPECT_EQ(found.at(0), (Corner{{1, 0, 0}, {0, 1, 0}, {0.5F, 0.75F}, {0, 1, 0, 1}}));
}

TEST_F(OffTest, FaultsAreNamed) {
  const std::string vertices = "OFF\n3 1 0\n0 0 0\n2 0 0\n2 1 0\n";
  expect_refusal("a.off", "OFF\n2000000000 2000000000 0\n0 0 0\n", "cut short");
  expect_refusal("a.off", vertices + "3 0 1 3", "line 6: index 3 is not among the 3 vertices");
  expect_robust("a.off", vertices + "3 0 1 2 1 0 0\n");
}

std::string stored_zip(const std::map<std::string, std::string>& files) {
  const auto words = [](const auto&... values) { return raw<uint32_t>({static_cast<uint32_t>(values)...}); };
  std::string members;
  std::string directory;
  for (const auto& [name, bytes] : files) {
    const std::string common = raw<uint16_t>({20, 0, 0, 0, 0}) + words(libdeflate_crc32(0, bytes.data(), bytes.size()),
                                                                       bytes.size(), bytes.size(), name.size());
    directory += fmt::format("PK\1\2{}{}{}{}", raw<uint16_t>({20}), common,
                             raw<uint16_t>({0}) + words(0, 0, members.size()), name);
    members += fmt::format("PK\3\4{}{}{}", common, name, bytes);
  }
  return members + directory + "PK\5\6" + words(0, files.size() * 0x10001, directory.size(), members.size()) +
         raw<uint16_t>({0});
}

std::string package(std::string_view resources, std::string_view items, std::map<std::string, std::string> files = {}) {
  files["_rels/.rels"] = R"(<Relationships><Relationship Target="/3D/Root.model" Type="x/3dmodel"/></Relationships>)";
  files["3D/root.model"] = fmt::format(
      "\xEF\xBB\xBF<?xml version='1.0'?><model><!-- <item> --><resources>{}</resources><build>{}</build></model>",
      resources, items);
  return stored_zip(files);
}

std::string object_with(std::string_view attributes, std::initializer_list<std::string_view> triangles) {
  std::string text = fmt::format(
      R"(<object {}><mesh><vertices><vertex x="0" y="0" z="0"/><vertex z='0' y = "0" x="1"/><vertex x="0" y="1" z="0"/></vertices><triangles>)",
      attributes);
  for (const std::string_view properties : triangles)
    text += fmt::format(R"(<triangle v1="0" v2="1" v3="2" {}/>)", properties);
  return text + "</triangles></mesh></object>";
}

TEST_F(ThreeMfTest, ASlicersProjectPlacesObjectsFromOtherParts) {
  std::string file = package(
      R"(<object id="1" name="nut &amp; bolt"><components><component p:path="/3D/a.model" objectid="1" transform="0 2 0 -2 0 0 0 0 2 0 0 4"/><component p:path="/3D/a.model" objectid="2"/></components></object>)",
      R"(<item objectid="1"/><item objectid="1" transform="1 0 0 0 1 0 0 0 1 7 0 0"/>)",
      {{"3D/a.model", object_with(R"(id="1")", {""}) + object_with(R"(id="2" type="other")", {""})}});
  const Model model = read("a.3MF", file);
  EXPECT_EQ(model.up, dvec3(0, 0, 1));
  EXPECT_THAT(names_of(model), ElementsAre("nut & bolt", "nut & bolt"));
  EXPECT_THAT(model.meshes, SizeIs(1));
  EXPECT_EQ(corners_of(model).at(4).position, dvec3(7, 2, 4));

  const uint64_t directory = file.find("PK\1\2");
  file.resize(file.size() - 22);
  file += fmt::format(
      "PK\6\6{}PK\6\7{}PK\5\6{}{}",
      raw<uint64_t>({44}) + std::string(12, 0) + raw<uint64_t>({3, 3, file.size() - directory, directory}),
      raw<uint32_t>({0, static_cast<uint32_t>(file.size()), 0, 1}), std::string(16, '\xFF'), std::string(2, 0));
  EXPECT_EQ(corners("zip64.3mf", file), corners_of(model));
}

TEST_F(ThreeMfTest, TrianglesHaveTheirOwnMaterialsColoursAndTextures) {
  const std::string properties =
      R"(<basematerials id="1"><base name="a" displaycolor="#FF8000"/><base name="b" displaycolor="#00000033"/></basematerials>
<m:colorgroup id="2"><m:color color="#FF0000"/><m:color color="#0000FFFF"/></m:colorgroup>
<m:texture2d id="3" path="/3D/wood.png"/><m:texture2dgroup id="4" texid="3"><m:tex2coord u="0.5" v="0.25"/></m:texture2dgroup>)";
  const Model model = read(
      "a.3mf", package(properties + object_with(R"(id="5" pid="1" pindex="0")",
                                                {"", R"(p1="1")", R"(pid="2" p1="0" p3="1")", R"(pid="4" p1="0")"}),
                       R"(<item objectid="5"/>)", {{"3D/wood.png", make_png({.rows = {1, 2, 3}})}}));
  ASSERT_THAT(model.materials, SizeIs(4));
  EXPECT_TRUE(is_close(model.materials[0].base_color, vec4(1, 0.21586, 0, 1), 1e-5));
  EXPECT_EQ(model.materials[1].base_color, vec4(0, 0, 0, 0.2F));
  const auto found = corners_of(model);
  EXPECT_EQ(found.at(7).color, vec4(1, 0, 0, 1));
  EXPECT_EQ(found.at(8).color, vec4(0, 0, 1, 1));
  EXPECT_EQ(found.at(9).uv, vec2(0.5F, 0.75F));
  EXPECT_THAT(decode_pixels(model.images.at(model.materials[3].base_color_texture.value().image)),
              ElementsAre(1, 2, 3, 255));
  const std::string resources = properties + object_with(R"(id="5" pid="2")", {R"(p1="1")"});
  expect_survives_mutation(
      resources, 600, [&](const std::string& mutant) { corners("a.3mf", package(mutant, R"(<item objectid="5"/>)")); });
}

TEST_F(ThreeMfTest, FaultsAreNamed) {
  const std::string item = R"(<item objectid="0"/>)";
  expect_refusal("a.3mf", package("", item), "3d/root.model has no object 0");
  expect_refusal("a.3mf", package(R"(<object id="0"><component objectid="0"/>)", item), "its own components");
  std::string doubling = R"(<object id="40"/>)";
  for (int i = 0; i < 40; ++i)
    doubling += fmt::format(R"(<object id="{0}"><component objectid="{1}"/><component objectid="{1}"/>)", i, i + 1);
  expect_error([&] { read("a.3mf", package(doubling, item)); }, ErrorKind::kLimit, "more than 1000000 objects");
  expect_robust("a.3mf", package(object_with(R"(id="0")", {""}), item));
}

TEST_F(ModelFileTest, ContentsWinOverTheName) {
  EXPECT_THAT(corners("upload", "solid\n" + kFacet + "endsolid"), SizeIs(3));
  EXPECT_THAT(corners("a.obj", binary_stl("ply\n", {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}})), SizeIs(3));
  EXPECT_THAT(corners("a.stl", text_ply("element vertex 1\n" + kXyz, "0 0 0")), SizeIs(60));
  expect_refusal("a.blend", "BLENDER", "OBJ (.obj), PLY (.ply), STL (.stl)");
  expect_error([&] { read_model(folder / "gone.obj", options, pool); }, ErrorKind::kBadInput, "No such file");
}

TEST_F(ModelFileTest, UpIsGuessedOnlyIfAllowedAndMovesNoVertex) {
  const std::string stl = "solid\n" + kFacet + "endsolid";
  EXPECT_EQ(read("a.stl", stl).up, dvec3(0, 0, 1));
  EXPECT_EQ(corners("a.stl", stl).at(2).position, dvec3(0, 1, 0));
  EXPECT_EQ(read("a.obj", "v 0 0 0").up, dvec3(0, 1, 0));
  options.guesses_up = false;
  EXPECT_EQ(read("a.stl", stl).up, dvec3(0, 1, 0));
  options.model_up = {-1, 0, 0};
  EXPECT_EQ(read("a.stl", stl).up, dvec3(-1, 0, 0));
  EXPECT_EQ(read("a.gltf", R"({"asset": {"version": "2.0"}})").up, dvec3(-1, 0, 0));
}

TEST_F(ModelFileTest, RealFilesAreReadUnlessTheyAreDamaged) {
  if (!std::filesystem::exists(data_folder() / "meshes")) GTEST_SKIP() << "there is no " << data_folder() / "meshes";
  const std::set<std::filesystem::path> damaged{"number_formats.obj", "issue623.ply", "pond.0.ply"};
  const std::set<std::filesystem::path> extensions{".obj", ".ply", ".stl", ".STL"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data_folder() / "meshes")) {
    const std::filesystem::path& path = entry.path();
    if (damaged.contains(path.filename())) {
      expect_error([&] { read_model(path, options, pool); }, ErrorKind::kBadInput, path.string());
    } else if (extensions.contains(path.extension())) {
      EXPECT_GT(area_of(corners_of(read_model(path, options, pool))), 0) << path;
    }
  }
}

}  // namespace
}  // namespace svetlo
