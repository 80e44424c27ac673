#include <locale>
#include <random>
#include <set>

#include "mesh_test.h"

namespace svetlo {
namespace {

const std::string kSquare = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
const std::string kFold = "v 0 0 0\nv 0 1 0\nv -1 0 -1\nv 1 0 -1\n";  // two faces at right angles

class ObjTest : public MeshTest {
 protected:
  Model read_with(std::string_view material) {
    put("a.mtl", fmt::format("newmtl m\n{}\n", material));
    return read("a.obj", "mtllib a.mtl\nusemtl m\n" + kSquare + "vt 0 0\nf 1/1 2/1 3/1");
  }
  Material material(std::string_view statements) { return read_with(statements).materials.at(0); }
  void put_picture(const std::string& name, std::vector<uint8_t> rgb) {
    put(name, make_png({.size = {static_cast<int>(rgb.size() / 3), 1}, .rows = std::move(rgb)}));
  }
};

TEST_F(ObjTest, CornersKeepTheirOwnValues) {
  const auto found =
      corners("a.obj", kSquare + "vt 0 0.25\nvt 1\nvn 0 0 2\nvn 0 1 0\nf 1/1/1 2/2/1 3/1/1\nf -4/-1/-1 -2//2 -1/1/2\n");
  ASSERT_THAT(found, SizeIs(6));
  EXPECT_EQ(found[0], (Corner{{0, 0, 0}, {0, 0, 1}, {0, 0.75F}}));
  EXPECT_EQ(found[1], (Corner{{1, 0, 0}, {0, 0, 1}, {1, 1}}));
  EXPECT_EQ(found[3], (Corner{{0, 0, 0}, {0, 1, 0}, {1, 1}}));
  EXPECT_EQ(found[5], (Corner{{0, 1, 0}, {0, 1, 0}, {0, 0.75F}}));
}

TEST_F(ObjTest, EverySpellingGivesTheSameMesh) {
  const std::string plain = kSquare + "f 1 2 3 4\n";
  const auto expected = corners("a.obj", plain);
  std::string crlf = "\xEF\xBB\xBF";
  std::string cr;
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char letter : plain) {
    crlf += letter == '\n' ? "\r\n" : std::string{letter};
    cr += letter == '\n' ? '\r' : letter;
    little += {letter, 0};
    big += {0, letter};
  }
  const std::string careless =
      "# C:\\\n\tv 0 -0 0e5 1\nv +1. .0 0 # no\nv 1 \\\r\n1 0\n\nv  0 10E-1 0\nvn 1.#QNAN nan -1.#IND\nf 1/1 "
      "2/2\\\n3/3 4/4";
  for (const std::string& text : {crlf, cr, little, big, careless}) EXPECT_EQ(corners("Čaj 1.OBJ", text), expected);
}

TEST_F(ObjTest, ADecimalCommaLocaleChangesNothing) {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
  const auto found = corners("a.obj", "v 0.5 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
  std::locale::global(before);
  EXPECT_EQ(found.at(0).position.x, 0.5);
}

TEST_F(ObjTest, AConcaveFaceIsCoveredExactlyAndKeepsItsUvs) {
  std::string text;
  for (const char* place : {"3 3", "2 3", "2 1", "1 1", "1 3", "0 3", "0 0", "3 0"})
    text += fmt::format("v {0} 0\nvt {0}\n", place);
  const auto found = corners("u.obj", text + "vt 9 9\nf 1/1 2/2 3/3 4/4 5/5 6/6 7/7 8/8");
  EXPECT_EQ(area_of(found), 7);
  for (const Corner& corner : found) EXPECT_EQ(corner.uv, vec2(corner.position.x, 1 - corner.position.y));
}

TEST_F(ObjTest, SurveyCoordinatesAreExactDespiteAStrayVertex) {
  std::string text = "v 0 0 0\n";
  for (int i = 0; i < 9; ++i) text += fmt::format("v 500000.0{} 4700000.00{} 12\n", i, i * i % 7);
  const auto found = corners("a.obj", text + "f 2 3 5");
  EXPECT_TRUE(is_close(found.at(1).position, dvec3(500000.01, 4700000.001, 12), 1e-8));
  EXPECT_TRUE(is_close(found.at(2).position, dvec3(500000.03, 4700000.002, 12), 1e-8));
}

TEST_F(ObjTest, SmoothingGroupsRuleOverTheCreaseAngle) {
  const auto ridge = [&](const char* first, const char* second) {
    return corners("a.obj", fmt::format("{}{}\nf 1 2 3\n{}\nf 1 4 2", kFold, first, second)).at(0).normal;
  };
  const vec3 own = glm::normalize(vec3(-1, 0, 1));
  EXPECT_TRUE(is_close(ridge("", ""), own));
  EXPECT_TRUE(is_close(ridge("s 1", ""), vec3(0, 0, 1)));
  EXPECT_TRUE(is_close(ridge("s 1", "s 2"), own));
  EXPECT_EQ(ridge("s off", ""), vec3(0));
}

TEST_F(ObjTest, ReversedTwinsAreBothKeptWithTheirOwnNormals) {
  const auto found = corners("a.obj", kSquare + "s 1\nf 1 2 3\nf 3 2 1");
  ASSERT_THAT(found, SizeIs(6));
  EXPECT_EQ(found[0].normal, vec3(0, 0, 1));
  EXPECT_EQ(found[5].normal, vec3(0, 0, -1));
}

TEST_F(ObjTest, APolygonGetsTheSameTrianglesFromAnyCornerAndInReverse) {
  std::vector<std::vector<glm::ivec3>> polygons{
      {{0, 0, 0}, {1, 0, 0}, {1, 1, 1}, {0, 1, 0}},
      {{0, 0, 0}, {2, 0, 0}, {3, 2, 0}, {1, 3, 0}, {-1, 2, 0}},
      {{0, 0, 0}, {4, 0, 0}, {4, 4, 0}, {0, 4, 0}, {0, 0, 0}, {1, 1, 0}, {1, 3, 0}, {3, 3, 0}, {3, 1, 0}, {1, 1, 0}}};
  std::mt19937 random(3);
  for (int round = 0; round < 40; ++round) {
    for (glm::ivec3& corner : polygons.emplace_back(4 + round % 7))
      corner = glm::ivec3{random() % 4, random() % 4, random() % 2};
  }
  using Point = std::array<double, 3>;
  const auto triangles_of = [&](const std::vector<glm::ivec3>& polygon, bool is_reversed) {
    std::string text;
    std::string face = "f";
    for (size_t i = 0; i < polygon.size(); ++i) {
      text += fmt::format("v {0} {1} {2}\nvt {0} {1}\n", polygon[i].x, polygon[i].y, polygon[i].z);
      face += fmt::format(" {0}/{0}", is_reversed ? polygon.size() - i : i + 1);
    }
    std::vector<Point> points;
    for (const Corner& corner : corners("a.obj", text + face)) {
      EXPECT_EQ(corner.uv, vec2(corner.position.x, 1 - corner.position.y));
      points.push_back({corner.position.x, corner.position.y, corner.position.z});
    }
    if (is_reversed) std::ranges::reverse(points);
    std::multiset<std::array<Point, 3>> triangles;  // from each of their corners
    for (size_t i = 0; i < points.size(); ++i)
      triangles.insert({points[i], points[i - i % 3 + (i + 1) % 3], points[i - i % 3 + (i + 2) % 3]});
    return triangles;
  };
  for (std::vector<glm::ivec3>& polygon : polygons) {
    const auto expected = triangles_of(polygon, false);
    for (size_t turn = 0; turn < polygon.size(); ++turn) {
      std::ranges::rotate(polygon, polygon.begin() + 1);
      EXPECT_EQ(triangles_of(polygon, false), expected);
      EXPECT_EQ(triangles_of(polygon, true), expected);
    }
  }
}

TEST_F(ObjTest, ObjectsOrElseGroupsAreInstances) {
  EXPECT_THAT(names_of(read("a.obj", kSquare + "f 1 2 3\ng left arm\nf 1 2 3\ng b\ng c\nf 1 2 4\ng left arm\nf 2 3 4")),
              ElementsAre("a", "left arm", "c"));
  EXPECT_THAT(names_of(read("a.obj", kSquare + "o x\ng 1\nf 1 2 3\ng 2\nf 1 2 4\no y\nf 2 3 4")),
              ElementsAre("x", "y"));
}

TEST_F(ObjTest, StateAndRelativeIndicesCarryAcrossALongFile) {
  constexpr int kCount = 20'000;
  std::string text;
  for (int i = 0; i < kCount; ++i) {
    if (i % 7000 == 0) text += fmt::format("o part{0}\nusemtl m{0}\n", i / 7000);
    text += fmt::format("v {0} 0 0\nv {0} 1 0\nv {0} 0 1\nvt {0} 0\nf -3/-1 \\\n-2/-1 -1/-1\n", i);
  }
  const Model model = read("a.obj", text);
  EXPECT_THAT(names_of(model), ElementsAre("part0", "part1", "part2"));
  EXPECT_EQ(model.materials.at(model.meshes.at(2).primitives.at(0).material).name, "m2");
  const auto found = corners_of(model);
  ASSERT_THAT(found, SizeIs(3 * kCount));
  for (int i = 0; i < 3 * kCount; ++i)
    ASSERT_TRUE(found[i].position.x == found[i].uv.x && static_cast<int>(found[i].uv.x) == i / 3) << i;
  expect_refusal("a.obj", text + "f 1 2 x", fmt::format("a.obj: line {}: 'x' is not a number", 6 * kCount + 7));
}

TEST_F(ObjTest, VertexColoursAreSrgbAndReplaceTheGrey) {
  for (const char* color : {"1 0.5019608 0", "255 128 0"}) {
    const Model model = read("a.obj", fmt::format("v 0 0 0 {0}\nv 1 0 0 {0}\nv 0 1 0\nf 1 2 3", color));
    EXPECT_TRUE(is_close(corners_of(model).at(0).color, vec4(1, 0.21586, 0, 1), 1e-5));
    EXPECT_EQ(corners_of(model).at(2).color, vec4(0.5F, 0.5F, 0.5F, 1));
    EXPECT_EQ(model.materials.at(0).base_color, vec4(1));
  }
}

TEST_F(ObjTest, PointsAndLinesBecomeSolids) {
  EXPECT_THAT(corners("a.obj", kSquare), SizeIs(4 * 60));
  EXPECT_THAT(corners("a.obj", kSquare + "p 1\nl 1 2 3\nf 1 2 3"), SizeIs(60 + 2 * 24 + 3));
}

TEST_F(ObjTest, FacesAtVerticesThatAreNotFiniteAreLeftOut) {
  const Model model = read("a.obj", kSquare + "v nan 0 0\no a\nf 1 2 5\no b\nf 1 2 3\nl 1 5");
  EXPECT_THAT(names_of(model), ElementsAre("b"));
  EXPECT_THAT(corners_of(model), SizeIs(3));
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("not finite")));
}

TEST_F(ObjTest, FaultsAreNamed) {
  expect_refusal("a.obj", kSquare + "f 1 2 5", "line 5: index 5 is not among the 4 vertices");
  expect_refusal("a.obj", kSquare + "f 0 1 2", "index 0");
  expect_refusal("a.obj", "v 1,5 0 0", "'1,5' is not a number");
  expect_refusal("a.obj", "v 1 2\n", "a number is missing");
  expect_refusal("a.obj", "hello", "nothing to draw");
  expect_robust(
      "a.obj",
      kSquare +
          "v 2 2 2 1 0 0\nvt 0 1\nvn 0 0 1\ng a\ns 1\nf 1/1/1 2/1/1 3/1/1 5/1/1 4/1/1\ns 2\nf -1 -2 -3\nl 1 2\np 3\n",
      1000);
}

TEST_F(ObjTest, TheDefaultMaterialIsAGreyDielectricSeenFromBothSides) {
  const Material grey = read("a.obj", kSquare + "f 1 2 3").materials.at(0);
  EXPECT_TRUE(grey.double_sided && grey.metallic == 0 && grey.base_color == vec4(0.5F, 0.5F, 0.5F, 1));
}

TEST_F(ObjTest, NamesMayHoldSpacesAndBackslashesOrBeAList) {
  put("my lib.mtl",
      "\xEF\xBB\xBFnewmtl red #1\r\nKd 0 0 0\r\nMAP_KD -s 2 3 -o 0.5 0.25 0 -clamp on  .\\Maps\\old wood.png \r\n");
  put_picture("maps/old wood.png", {1, 2, 3});
  const std::string faces = kSquare + "vt 0 0\nusemtl red #1\nf 1/1 2/1 3/1";
  const Model model = read("a.obj", "mtllib my lib.mtl\n" + faces);
  EXPECT_THAT(model.warnings, IsEmpty());
  EXPECT_THAT(model.source_files, SizeIs(3));
  EXPECT_THAT(decode_pixels(model.images.at(0)), ElementsAre(1, 2, 3, 255));
  const Material& wood = model.materials.at(0);
  EXPECT_EQ(wood.base_color, vec4(1));
  EXPECT_EQ(wood.base_color_texture.value().mapping, (UvMapping{0, {2, 0, 0.5F}, {0, 3, -2.25F}}));
  EXPECT_EQ(wood.base_color_texture.value().sampler.wrap_v, Wrap::kClamp);

  put("one.mtl", "newmtl other");
  put("two.mtl", "newmtl red #1\nKd 1 0 0");
  EXPECT_EQ(read("a.obj", "mtllib one.mtl two.mtl\n" + faces).materials.at(0).base_color, vec4(1, 0, 0, 1));
}

TEST_F(ObjTest, AMissingFileIsAWarningOrUnderStrictAnError) {
  const Model model = read_with("Kd 1 0 0\nmap_Kd gone.png");
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("gone.png")));
  EXPECT_EQ(model.materials.at(0).base_color, vec4(1, 0, 0, 1));
  const std::string renamed = "mtllib old.mtl\nusemtl m\n" + kSquare + "f 1 2 3";
  EXPECT_EQ(read("a.obj", renamed).materials.at(0).base_color, vec4(1, 0, 0, 1));
  EXPECT_THAT(read("sub/b.obj", "mtllib ../a.mtl\n" + kSquare).warnings, ElementsAre(HasSubstr("--asset-root")));
  options.strict = true;
  expect_refusal("a.obj", renamed, "old.mtl");
}

TEST_F(ObjTest, DissolveWinsAndALoneTrOfOneIsOpaque) {
  EXPECT_EQ(material("d 0.25\nTr 0.25").base_color.w, 0.25F);
  EXPECT_EQ(material("Tr 0.25").base_color.w, 0.75F);
  EXPECT_EQ(material("Tr 0.25").alpha_mode, AlphaMode::kBlend);
  EXPECT_THAT(read_with("Tr 1\nd 1").warnings, IsEmpty());
  const Model scan = read_with("Tr 1");
  EXPECT_EQ(scan.materials.at(0).alpha_mode, AlphaMode::kOpaque);
  EXPECT_THAT(scan.warnings, ElementsAre(HasSubstr("Tr 1")));
}

TEST_F(ObjTest, ADissolveOfZeroIsOpaqueUnlessItIsGlass) {
  const Model model = read_with("Kd 1 0 0\nd 0");
  EXPECT_EQ(model.materials.at(0).base_color, vec4(1, 0, 0, 1));
  EXPECT_EQ(model.materials.at(0).alpha_mode, AlphaMode::kOpaque);
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("opacity of 0")));
  const Model glass = read_with("Kd 1 1 1\nd 0\nillum 7");
  EXPECT_EQ(glass.materials.at(0).transmission.weight, 1);
  EXPECT_THAT(glass.warnings, IsEmpty());
}

TEST_F(ObjTest, MaterialsMayHaveDecimalCommas) {
  options.strict = true;
  EXPECT_EQ(material("Kd 0,8 0,1 1 # red\nd 0,5\nKa what\nvendor x").base_color, vec4(0.8F, 0.1F, 1, 0.5F));
  put_picture("t.png", {1, 2, 3});
  EXPECT_EQ(material("bump -bm 0,25 t.png").normal_scale, 0.25F);
}

TEST_F(ObjTest, AValueThatIsNotUnderstoodIsAWarningOrUnderStrictAnError) {
  for (const std::string line :
       {"Kd red", "Kd 1 0", "Kd 1 x 0", "Kd 1,0,0", "Kd nan 0 0", "Ns", "d half", "illum 11"}) {
    options.strict = false;
    const Model model = read_with("Kd 0 1 0\n" + line);
    EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("line 3 of material file 'a.mtl'"))) << line;
    EXPECT_EQ(model.materials.at(0).base_color, vec4(0, 1, 0, 1)) << line;
    options.strict = true;
    expect_error([&] { read_with(line); }, ErrorKind::kBadInput, "line 2 of material file 'a.mtl'");
  }
}

TEST_F(ObjTest, TexturesAreFoundDespiteCommentsAndOtherSpellings) {
  options.strict = true;
  put_picture("t.png", {1, 0, 0});
  put_picture("t.png #2.png", {2, 0, 0});
  put_picture("h\u00F6lz\u20AC.png", {3, 0, 0});
  put_picture("\u00E9/a\u0308.png", {4, 0, 0});
  const auto red_of = [&](const std::string& name) {
    return decode_pixels(read_with("map_Kd " + name).images.at(0)).at(0);
  };
  EXPECT_EQ(red_of("t.png # diffuse #1"), 1);
  EXPECT_EQ(red_of("\"t.png\"\t#diffuse"), 1);
  EXPECT_EQ(red_of("t.png #2.png"), 2);
  EXPECT_EQ(red_of("t.png #2.png # diffuse"), 2);
  EXPECT_EQ(red_of("h\xF6lz\x80.png"), 3);
  EXPECT_EQ(red_of("HO\u0308LZ\u20AC.png"), 3);
  EXPECT_EQ(red_of("e\u0301/\u00E4.png"), 4);
  expect_error([&] { red_of("t.png\x81"); }, ErrorKind::kBadInput, "no such file");
}

TEST_F(ObjTest, FactorsBecomeTheirPhysicalLikeness) {
  EXPECT_FLOAT_EQ(material("Ns 30").roughness, 0.5F);
  EXPECT_EQ(material("Ks 0 0 0").specular, 0);
  EXPECT_EQ(material("Kd 0 0 0\nKs 0.9 0.8 0.7\nillum 5").specular_color, vec3(0.9F, 0.8F, 0.7F));
  EXPECT_EQ(material("Kd 0 0 0\nNi 1.33\nillum 7").transmission.weight, 1);
  const Material paint = material("Ns 900\nPr 0.75\nPm 1\nPc 0.5\nKe 3 2 -1\nKd 7");
  EXPECT_EQ(vec3(paint.roughness, paint.metallic, paint.clearcoat.weight), vec3(0.75F, 1, 0.5F));
  EXPECT_EQ(paint.emission, vec3(3, 2, 0));
  EXPECT_EQ(paint.base_color, vec4(1));
}

TEST_F(ObjTest, MapsOfOneNumberArePackedAsGltfHasThem) {
  put_picture("color.png", {1, 2, 3, 4, 5, 6});
  put_picture("grey.png", {70, 70, 70});
  const Model model = read_with("map_Kd color.png\nmap_d grey.png\nmap_Pr grey.png\nmap_Pm -imfchan r color.png");
  const Material& packed = model.materials.at(0);
  EXPECT_EQ(packed.alpha_mode, AlphaMode::kBlend);
  EXPECT_THAT(decode_pixels(model.images.at(packed.base_color_texture.value().image)),
              ElementsAre(1, 2, 3, 70, 4, 5, 6, 70));
  EXPECT_THAT(decode_pixels(model.images.at(packed.metallic_roughness_texture.value().image)),
              ElementsAre(255, 70, 1, 255));
}

TEST_F(ObjTest, ABumpMapIsNormalsOrHeights) {
  put_picture("normals.png", {100, 128, 250});
  EXPECT_THAT(decode_pixels(read_with("map_Bump -bm 2 normals.png").images.at(0)), ElementsAre(100, 128, 250, 255));
  std::vector<uint8_t> ramp(3 * 256);
  for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = i / 3 < 100 ? 0 : 255;
  put_picture("step.png", ramp);
  const std::vector<uint8_t> pixels = decode_pixels(read_with("bump step.png").images.at(0));
  EXPECT_THAT(std::vector(&pixels[200], &pixels[203]), ElementsAre(128, 128, 255));
  EXPECT_THAT(std::vector(&pixels[400], &pixels[403]),
              ElementsAre(70, 128, 242));  // a slope of a half, up to the right
}

}  // namespace
}  // namespace svetlo
