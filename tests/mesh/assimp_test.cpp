#include "mesh_test.h"

namespace svetlo {
namespace {

class AssimpTest : public MeshTest {};

std::string collada(std::string_view texture) {
  return fmt::format(R"(<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>{}</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><lambert>
  <diffuse><texture texture="i" texcoord="UV"/></diffuse></lambert></technique></profile_COMMON></effect>
</library_effects>
<library_materials><material id="m" name="wood"><instance_effect url="#e"/></material></library_materials>
<library_lights><light id="l"><technique_common><point><color>1 1 1</color></point></technique_common></light>
</library_lights>
<library_geometries><geometry id="g"><mesh>
  <source id="s"><float_array id="a" count="18">2 1 0 1 1 0 1 2 0 0 2 0 0 0 0 2 0 0</float_array>
    <technique_common><accessor source="#a" count="6" stride="3">
      <param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
    </accessor></technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
  <polylist count="1" material="slot"><input semantic="VERTEX" source="#v" offset="0"/>
    <input semantic="TEXCOORD" source="#s" offset="0" set="0"/><vcount>6</vcount><p>0 1 2 3 4 5</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="table"><translate>0 0 5</translate>
  <node id="top"><scale>2 2 2</scale><instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="slot" target="#m"/></technique_common></bind_material></instance_geometry></node>
  <node id="lamp"><instance_light url="#l"/></node></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>)",
                     texture);
}

TEST_F(AssimpTest, ColladaKeepsItsCoordinatesAndDeclaresItsUp) {
  put("wood.png", make_png({.rows = {1, 2, 3}}));
  options.guesses_up = false;
  const Model model = read("Stůl 1.DAE", collada("wood.png"));
  EXPECT_EQ(model.up, dvec3(0, 0, 1));
  EXPECT_THAT(names_of(model), ElementsAre("top"));
  EXPECT_EQ(area_of(corners_of(model)), 12);
  for (const Corner& corner : corners_of(model)) {
    EXPECT_EQ(corner.position, dvec3(2 * corner.uv.x, 2 - 2 * corner.uv.y, 5));
  }
  EXPECT_THAT(decode_pixels(model.images.at(model.materials.at(0).base_color_texture.value().image)),
              ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("lights are left out")));
}

TEST_F(AssimpTest, TexturesOutsideTheFolderAreNotRead) {
  put("wood.png", make_png({}));
  const Model model = read("sub/a.dae", collada("../wood.png"));
  EXPECT_THAT(model.images, IsEmpty());
  EXPECT_THAT(model.warnings, testing::Contains(HasSubstr("--asset-root")));
}

std::string base64(std::string bytes) {
  bytes.resize(round_up<size_t>(bytes.size(), 3));
  std::string text;
  for (size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const unsigned pair = static_cast<uint8_t>(bytes[bit / 8]) << 8 | static_cast<uint8_t>(bytes[bit / 8 + 1]);
    text += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[pair >> (10 - bit % 8) & 63];
  }
  return text;
}

TEST_F(AssimpTest, FbxSharesMeshesAndHoldsItsTextures) {
  const std::string before = R"(; FBX 7.4.0 project file
FBXHeaderExtension: {
FBXVersion: 7400
}
GlobalSettings: {
Properties70: {
P: "UpAxis", "int", "Integer", "",2
P: "UpAxisSign", "int", "Integer", "",-1
}
}
Objects: {
Geometry: 1, "Geometry::", "Mesh" {
Vertices: *9 {
a: 0,0,0,1,0,0,0,1,0
}
PolygonVertexIndex: *3 {
a: 0,1,-3
}
LayerElementMaterial: 0 {
MappingInformationType: "AllSame"
ReferenceInformationType: "IndexToDirect"
Materials: *1 {
a: 0
}
}
Layer: 0 {
LayerElement: {
Type: "LayerElementMaterial"
TypedIndex: 0
}
}
}
Model: 2, "Model::here", "Mesh" {
}
Model: 3, "Model::there", "Mesh" {
Properties70: {
P: "Lcl Translation", "Lcl Translation", "", "A",7,0,0
}
}
Material: 4, "Material::wood", "" {
}
Texture: 5, "Texture::wood", "" {
RelativeFilename: "maps\wood.png"
}
Video: 6, "Video::wood", "Clip" {
RelativeFilename: "maps\wood.png"
Content: ")";
  const Model model = read("upload", before + base64(make_png({.rows = {1, 2, 3}})) + R"("
}
}
Connections: {
C: "OO",2,0
C: "OO",3,0
C: "OO",1,2
C: "OO",1,3
C: "OO",4,2
C: "OO",4,3
C: "OP",5,4, "DiffuseColor"
C: "OO",6,5
}
)");
  EXPECT_EQ(model.up, dvec3(0, 0, -1));
  EXPECT_THAT(names_of(model), ElementsAre("here", "there"));
  EXPECT_THAT(model.meshes, SizeIs(1));
  EXPECT_EQ(corners_of(model).at(4).position, dvec3(8, 0, 0));
  EXPECT_THAT(decode_pixels(model.images.at(0)), ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(model.warnings, IsEmpty());
}

TEST_F(AssimpTest, AFileThatAsksForAllTheMemoryIsRefused) {
  std::string huge = collada("wood.png");
  expect_refusal("a.dae", huge.replace(huge.find(R"(count="18")"), 10, R"(count="2000000000")"), "a.dae");
}

TEST_F(AssimpTest, NodesWithoutMeshesAreNothingToDraw) {
  std::string bare = collada("wood.png");
  const size_t first = bare.find("<instance_geometry");
  expect_refusal("a.dae", bare.erase(first, bare.find("</node>", first) - first), "nothing to draw");
}

TEST_F(AssimpTest, DamagedColladaNeverCrashes) { expect_robust("a.dae", collada("wood.png"), 60); }

}  // namespace
}  // namespace svetlo
