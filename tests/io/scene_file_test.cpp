#include "support.h"
#include "svetlo/reports.h"

namespace svetlo {
namespace {

class SceneFile : public GltfTest {
 protected:
  /// A triangle in a textured "wood" and again in "steel", a spot light and a camera.
  SceneFile() {
    put("parts/wood.png", make_png({}));
    fields["images"] = R"([{"uri": "wood.png"}])";
    fields["textures"] = R"([{"source": 0}])";
    fields["materials"] = R"([{"name": "wood", "pbrMetallicRoughness": {"roughnessFactor": 0.75,
        "baseColorTexture": {"index": 0}}}, {"name": "steel", "pbrMetallicRoughness": {"roughnessFactor": 0.25}}])";
    fields["meshes"] = R"([{"primitives": [{"attributes": {"POSITION": 0}, "material": 0},
        {"attributes": {"POSITION": 0}, "material": 1}]}])";
    fields["cameras"] = R"([{"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 1}}])";
    fields["extensions"] = R"({"KHR_lights_punctual": {"lights": [{"type": "spot", "intensity": 3}]}})";
    fields["nodes"] = R"([{"name": "seat", "mesh": 0, "camera": 0, "translation": [0, 0, 1],
        "extensions": {"KHR_lights_punctual": {"light": 0}}}])";
    put("parts/chair.glb", glb());
  }

  Scene load(std::string_view text) const { return Scene::load(put("room.toml", text), 1, loading); }
  Model contents(std::string_view text) const { return *load(text).model(); }

  static const Material& material_of(const Model& model, size_t instance, size_t primitive = 0) {
    return model.materials.at(model.instances.at(instance).materials.at(primitive));
  }
};

TEST_F(SceneFile, AModelIsScaledTurnedAndMovedWithItsLightsAndCameras) {
  const Model model = contents(R"([[model]]
      file = "parts/chair.glb"
      position = [10, 20, 30]
      rotation = [90, 90, 0]
      scale = [2, 3, 4]
      label = 4294967295
      visible_to_rays = false)");
  const Instance& instance = model.instances.at(0);
  EXPECT_EQ(instance.name, "chair/seat");
  EXPECT_EQ(instance.label, UINT32_MAX);
  EXPECT_EQ(instance.ray_mask, kCameraRays);
  EXPECT_TRUE(is_close(transform_point(instance.world_from_mesh, {1, 1, 0}), {13, 16, 28}));
  EXPECT_TRUE(is_close(model.lights.at(0).position, {10, 16, 30}));
  EXPECT_TRUE(is_close(model.lights.at(0).direction, {0, 1, 0}));
  EXPECT_EQ(model.lights.at(0).intensity, vec3(3));
  EXPECT_TRUE(is_close(to_glm(model.cameras.at(0).forward), {0, 1, 0}));
  EXPECT_NEAR(model.cameras.at(0).extent, 6, 1e-9);
}

TEST_F(SceneFile, AFileIsReadOnceAndItsUsesDifferOnlyInTheKeysGiven) {
  put("parts/stool.glb", glb());
  const Model model = contents(R"(
      model = [{file = "parts/chair.glb"}, {file = "./parts/../parts/chair.glb"},
               {file = "parts/chair.glb", material = "red", materials.steel = {base_color = 0.5, ior = 2}},
               {file = "parts/chair.glb", materials.steel.opacity = 0.5}, {file = "parts/stool.glb"}]
      material.red = {base_color = [1, 0, 0], metallic = 0})");
  std::vector<uint32_t> meshes(model.instances.size());
  std::ranges::transform(model.instances, meshes.begin(), &Instance::mesh);
  EXPECT_THAT(meshes, ElementsAre(0, 0, 0, 1, 2));
  EXPECT_EQ(model.instances[0].materials, model.instances[1].materials);
  EXPECT_EQ(model.lights.size(), 5);

  EXPECT_EQ(material_of(model, 0).base_color, vec4(1));
  const Material& wood = material_of(model, 2, 0);
  EXPECT_EQ(wood.base_color, vec4(1, 0, 0, 1));
  EXPECT_EQ(wood.base_color_texture.value().image, 0);
  EXPECT_THAT((std::array{wood.metallic, wood.roughness, wood.ior}), ElementsAre(0, 0.75, 1.5));
  const Material& steel = material_of(model, 2, 1);
  EXPECT_EQ(steel.base_color, vec4(0.5, 0.5, 0.5, 1));
  EXPECT_THAT((std::array{steel.metallic, steel.roughness, steel.ior}), ElementsAre(0, 0.25, 2));

  const Primitive& blended = model.meshes[1].primitives.at(1);
  EXPECT_EQ(model.materials.at(blended.material).alpha_mode, AlphaMode::kBlend);
  EXPECT_EQ(blended.positions, model.meshes[0].primitives.at(1).positions);
  EXPECT_EQ(model.images.size(), 2);
  EXPECT_EQ(material_of(model, 4).base_color_texture.value().image, 1);
}

TEST_F(SceneFile, EachMaterialKeySetsItsFactor) {
  const Material m = material_of(contents(R"([[box]]
      [box.material]
      metallic = 0.01
      roughness = 0.02
      specular = 0.03
      transmission = 0.04
      diffuse_transmission = 0.05
      clearcoat = 0.06
      clearcoat_roughness = 0.07
      sheen_roughness = 0.08
      iridescence = 0.09
      anisotropy = 0.1
      opacity = 0.11
      alpha_cutoff = 0.12
      occlusion_strength = 0.13
      ior = 2
      thickness = 3
      attenuation_distance = 4
      dispersion = 5
      clearcoat_normal_scale = 6
      iridescence_ior = 7
      iridescence_min_thickness = 8
      iridescence_max_thickness = 9
      normal_scale = 10
      anisotropy_rotation = 90
      base_color = "#FF8000"
      emission = [1, 20, 300]
      specular_color = 2
      attenuation_color = 0.25
      diffuse_transmission_color = 0.5
      sheen_color = 0.75
      alpha_mode = "mask"
      double_sided = true
      unlit = true)"),
                                 0);
  EXPECT_THAT((std::array{m.metallic, m.roughness, m.specular, m.transmission.weight, m.diffuse_transmission.weight,
                          m.clearcoat.weight, m.clearcoat.roughness, m.sheen.roughness, m.iridescence.weight,
                          m.anisotropy.strength, m.base_color.a, m.alpha_cutoff, m.occlusion_strength}),
              ElementsAre(0.01F, 0.02F, 0.03F, 0.04F, 0.05F, 0.06F, 0.07F, 0.08F, 0.09F, 0.1F, 0.11F, 0.12F, 0.13F));
  EXPECT_THAT((std::array{m.ior, m.volume.thickness, m.volume.attenuation_distance, m.volume.dispersion,
                          m.clearcoat.normal_scale, m.iridescence.ior, m.iridescence.min_thickness,
                          m.iridescence.max_thickness, m.normal_scale}),
              ElementsAre(2, 3, 4, 5, 6, 7, 8, 9, 10));
  EXPECT_THAT((std::array{m.emission, m.specular_color, m.volume.attenuation_color, m.diffuse_transmission.color,
                          m.sheen.color}),
              ElementsAre(vec3(1, 20, 300), vec3(2), vec3(0.25), vec3(0.5), vec3(0.75)));
  EXPECT_TRUE(is_close(vec3(m.base_color), {1, 0.21586, 0}, 1e-5));
  EXPECT_FLOAT_EQ(m.anisotropy.rotation, kPi / 2);
  EXPECT_EQ(m.alpha_mode, AlphaMode::kMask);
  EXPECT_TRUE(m.double_sided && m.unlit);
}

TEST_F(SceneFile, ShapesFollowTheFilesOrderAndGlassOnesAreSolid) {
  const Model model = contents(R"(material.glass.transmission = 1
      plane = [{material = "glass", size = [2, 6], normal = [0, 2, 0]}]
      box = [{material = "glass", size = [2, 4, 6], position = [1, 0, 0]}]
      sphere = [{material = "glass", radius = 3}, {material = {transmission = 1, thickness = 0}}, {}])");
  const auto primitive = [&](size_t i) { return model.meshes.at(model.instances.at(i).mesh).primitives.at(0); };
  const auto corner = [&](size_t i) { return transform_point(model.instances.at(i).world_from_mesh, {1, 1, 0}); };
  EXPECT_EQ(primitive(0).exact, ExactShape::kPlane);
  EXPECT_EQ(corner(0), dvec3(1, 0, -3));
  EXPECT_TRUE(material_of(model, 0).double_sided);
  EXPECT_EQ(material_of(model, 0).volume.thickness, 0);

  const Primitive box = primitive(1);
  ASSERT_EQ(box.indices.size(), 36);
  for (size_t i = 0; i < 36; i += 3) {
    const auto at = [&](size_t k) { return box.positions[box.indices[i + k]]; };
    EXPECT_EQ(glm::cross(at(1) - at(0), at(2) - at(0)), 4.0F * box.normals[box.indices[i]]);
    EXPECT_EQ(glm::dot(at(0), box.normals[box.indices[i]]), 1);
  }
  EXPECT_EQ(corner(1), dvec3(2, 2, 0));
  EXPECT_GT(material_of(model, 1).volume.thickness, 0);

  EXPECT_EQ(primitive(2).exact, ExactShape::kSphere);
  EXPECT_EQ(corner(2), dvec3(3, 3, 0));
  EXPECT_GT(material_of(model, 2).volume.thickness, 0);
  EXPECT_EQ(material_of(model, 3).volume.thickness, 0);
  EXPECT_EQ(material_of(model, 4).metallic, 0);
}

TEST_F(SceneFile, AThousandSpheresOfAThousandColoursAreOneMesh) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += fmt::format("[[sphere]]\nmaterial.base_color = {}\n", i / 1000.0);
  const Model model = contents(text);
  EXPECT_EQ(model.meshes.size(), 1);
  EXPECT_EQ(material_of(model, 500).base_color, vec4(0.5, 0.5, 0.5, 1));
}

TEST_F(SceneFile, AnEndlessPlaneLiesUnderTheRestAndCountsInNoBounds) {
  const Scene scene = load("plane = [{position = [0, -1, 0]}]\nbox = [{position = [500, 0, 0], size = 2}]");
  EXPECT_EQ(scene.info().bounds.value().min, (Vector{499, -1, -1}));
  EXPECT_EQ(scene.info().bounds.value().max, (Vector{501, 1, 1}));
  const Instance& plane = scene.model()->instances.at(0);
  EXPECT_EQ(plane.world_from_mesh[3], dvec4(500, -1, 0, 1));
  EXPECT_GT(plane.world_from_mesh[0].x, 2e4);
  EXPECT_FALSE(load("[[plane]]").info().bounds);
}

TEST_F(SceneFile, LightsShineFromTheirPositionTowardsTheirTarget) {
  const std::vector<Light> lights = contents(R"(light = [
      {type = "sun", position = [0, 0, 9], angle = 2},
      {type = "point", position = [0, 0, 0], color = [1, 0.5, 0], intensity = 8, range = 7},
      {type = "spot", position = [1, 0, 0], target = [2, 0, 0], inner_angle = 10, outer_angle = 20},
      {type = "rect", position = [0, 2.5, 0], size = [1, 0.5], intensity = 40}])")
                                        .lights;
  ASSERT_EQ(lights.size(), 4);
  EXPECT_EQ(lights[0].type, Light::Type::kSun);
  EXPECT_EQ(lights[0].direction, dvec3(0, 0, -1));
  EXPECT_EQ(lights[0].intensity, vec3(5));
  EXPECT_EQ(lights[0].sun_diameter, glm::radians(2.0));
  EXPECT_EQ(lights[1].intensity, vec3(8, 4, 0));
  EXPECT_EQ(lights[1].range, 7);
  EXPECT_EQ(lights[2].direction, dvec3(1, 0, 0));
  EXPECT_TRUE(is_close(dvec2(lights[2].inner_cone, lights[2].outer_cone), glm::radians(dvec2(10, 20))));
  EXPECT_EQ(lights[3].type, Light::Type::kRectangle);
  EXPECT_EQ(lights[3].direction, dvec3(0, -1, 0));
  EXPECT_EQ(lights[3].right, dvec3(1, 0, 0));
  EXPECT_EQ(lights[3].size, dvec2(1, 0.5));
}

TEST_F(SceneFile, TheDefaultShotHasTheFilesCameraStageAndSettings) {
  const Shot shot = default_shot(load(R"(
      camera = {eye = [1, 2, 3], target = [1, 2, 0], fov = 50, size = [64, 48]}
      environment = {source = [1, 2, 3], intensity = 2, rotation = 30, background = "#010203", ground = true}
      [settings]
      ao = "off"
      "ao.radius" = 0.25
      textures.anisotropy = 4
      seed = 4294967295)"));
  EXPECT_EQ(shot.camera.eye, (Vector{1, 2, 3}));
  EXPECT_EQ(shot.camera.extent, 50);
  EXPECT_EQ(shot.size, (Size{64, 48}));
  EXPECT_EQ(shot.stage.environment_intensity, 2);
  EXPECT_EQ(shot.stage.environment_rotation, 30);
  EXPECT_THAT(shot.stage.background.color, ElementsAre(1, 2, 3));
  EXPECT_TRUE(shot.stage.ground);
  EXPECT_EQ(shot.settings.ao, Settings::Ao::kOff);
  EXPECT_EQ(shot.settings.ao_radius, 0.25);
  EXPECT_EQ(shot.settings.anisotropy, 4);
  EXPECT_EQ(shot.settings.seed, UINT32_MAX);
}

TEST_F(SceneFile, AModelsCameraIsUsedOnlyIfNamed) {
  const std::string chair = "model = [{file = 'parts/chair.glb'}]\n";
  EXPECT_EQ(default_shot(load(chair)).camera.name, "");
  EXPECT_EQ(default_shot(load(chair + "camera.camera = 0")).camera.name, "seat");
}

TEST_F(SceneFile, AModelsUpAxisIsTurnedToYBeforeItIsScaled) {
  for (const char* axis : {"x", "-X", "+y", "-y", "Z", "-z"}) {
    const Model model =
        contents(fmt::format("[[model]]\nfile = 'parts/chair.glb'\nscale = [1, 2, 1]\nup = '{}'", axis));
    const dmat3 turn(model.instances.at(0).world_from_mesh);
    EXPECT_EQ(turn * to_glm(parse_axis(axis, "")), dvec3(0, 2, 0)) << axis;
    EXPECT_EQ(glm::determinant(turn), 2) << axis;
    EXPECT_EQ(model.up, dvec3(0, 1, 0));
  }
  EXPECT_EQ(parse_axis("-Z", ""), (Vector{0, 0, -1}));
  expect_error([&] { load("[[model]]\nfile = 'parts/chair.glb'\nup = 'w'"); }, ErrorKind::kBadInput,
               "room.toml:3: model.up: the axis must be x, y or z");
}

TEST_F(SceneFile, TheWholeScenesUpAxisTurnsNothing) {
  loading.model_up = {0, 0, 1};
  const Scene scene = load("[[model]]\nfile = 'parts/chair.glb'");
  EXPECT_EQ(dmat3(scene.model()->instances.at(0).world_from_mesh), dmat3(1));
  EXPECT_THAT(to_json(scene.info()), HasSubstr(R"("up": "+z")"));
}

TEST_F(SceneFile, EachModelChoosesItsSceneAndVariant) {
  fields["extensions"] = R"({"KHR_materials_variants": {"variants": [{"name": "cold"}]}})";
  fields["nodes"] = R"([{"name": "a", "mesh": 0}, {"name": "b", "mesh": 0}])";
  fields["scenes"] = R"([{"nodes": [0]}, {"name": "other", "nodes": [1]}])";
  set_primitive(R"({"attributes": {"POSITION": 0}, "material": 0,
      "extensions": {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}})");
  const SceneInfo info = Scene::load(put("parts/m.glb", glb()), 1).info();
  EXPECT_THAT(to_text(info), HasSubstr("1  other\nvariants   1\n        0  cold\n"));
  EXPECT_THAT(to_json(info), HasSubstr(R"({"index": 0, "name": "cold"})"));

  const std::string text = R"(model = [{file = "parts/m.glb"}, {file = "parts/m.glb", scene = 1},
                                       {file = "parts/m.glb", variant = "cold"}])";
  const Model model = contents(text);
  EXPECT_EQ(model.instances.at(1).name, "m/b");
  EXPECT_EQ(material_of(model, 1).name, "wood");
  EXPECT_EQ(model.instances.at(2).name, "m/a");
  EXPECT_EQ(material_of(model, 2).name, "steel");
  loading.variant = "cold";
  expect_error([&] { load(text); }, ErrorKind::kUsage, "give each [[model]] its own `variant` key");
}

TEST_F(SceneFile, AModelKeepsToItsOwnFolderOrTheAssetRoot) {
  fields["images"] = R"([{"uri": "../parts/wood.png"}])";
  put("upload/chair.glb", glb());
  constexpr std::string_view kText = "[[model]]\nfile = 'upload/chair.glb'";
  EXPECT_THAT(load(kText).warnings(),
              ElementsAre(HasSubstr("upload/chair.glb: leaving out texture '../parts/wood.png'")));
  loading.strict = true;
  expect_error([&] { load(kText); }, ErrorKind::kBadInput, "--asset-root");
  loading.asset_root = folder;
  EXPECT_EQ(contents(kText).images.size(), 1);
}

TEST_F(SceneFile, MayBeSavedOnWindowsInAnyLetterCase) {
  put("Mé parts/chair.glb", glb());
  put("Mé parts/wood.png", make_png({}));
  const Scene clean = load(
      "[material.Oak]\nroughness = 0.125\n[[model]]\nfile = 'Mé parts/chair.glb'\nmaterials.wood = 'Oak'\n"
      "[[light]]\ntype = 'point'\nposition = [1, 2, 3]\n[settings]\nsamples = 3\n");
  const Scene untidy =
      Scene::load(put("Ma Pièce.TOML",
                      "\xEF\xBB\xBF[Material.Oak]\r\nRoughness = 0.125\r\n[[MODEL]]\r\nFile = 'MÉ PARTS\\Chair.GLB'\r\n"
                      "Materials.WOOD = 'oak'\r\n[[Light]]\r\nType = 'Point'\r\nPosition = [1, 2, "
                      "3]\r\n[Settings]\r\nSamples = 3\r\n"),
                  1);
  EXPECT_EQ(to_json(untidy.info()), to_json(clean.info()));
  EXPECT_EQ(material_of(*untidy.model(), 0).roughness, 0.125);
  EXPECT_EQ(untidy.setup().settings.get("samples"), "3");
  expect_error([&] { load("[[box]]\n[[Box]]"); }, ErrorKind::kBadInput, "box: is also given in another letter case");
}

TEST_F(SceneFile, AFaultNamesItsLineAndCause) {
  put("broken.glb", "glTF");
  const std::string chair = "[[model]]\nfile = 'parts/chair.glb'\n";
  const std::vector<std::pair<std::string, const char*>> cases{
      {"\n[[spheres]]", "2: spheres: there is no key 'spheres'; did you mean 'sphere'?"},
      {"[[box]]\n\n[[box]]\npositon = 1", "4: box.positon: there is no key 'positon'; did you mean 'position'?"},
      {"[[model]]\nflie = 'a.glb'", "2: model.flie: there is no key 'flie'; did you mean 'file'?"},
      {"[material.unused]\ncolor = 1", "2: material.unused.color: there is no key 'color'; did you mean 'base_color'?"},
      {"[[box]]\n[[model]]", "2: model: needs 'file'"},
      {"[sphere]", "1: sphere: must be a list of tables, each headed [[sphere]]"},
      {"[[material]]", "1: material: must be tables, each headed [material.NAME]"},
      {"[[camera]]", "1: camera: must be a table"},
      {"[[sphere]]\nradius = '1'", "2: sphere.radius: must be a number"},
      {"[[sphere]]\nradius = 0", "2: sphere.radius: must be from"},
      {"[[sphere]]\nposition = [0,\nnan, 0]", "3: sphere.position: must be from -1e+12 to 1e+12, not nan"},
      {"[[sphere]]\nposition = [0, 0]", "2: sphere.position: must be an array of 3 numbers"},
      {"[[sphere]]\nlabel = 1.5", "2: sphere.label: must be a whole number"},
      {"[[sphere]]\nvisible_to_rays = 0", "2: sphere.visible_to_rays: must be true or false"},
      {"[[plane]]\nnormal = [0, 0, 0]", "2: plane.normal: must not be zero"},
      {"[[box]]\nmaterial.base_color = [255, 0, 0]", "2: box.material.base_color: must be from 0 to 1, not 255"},
      {"[[box]]\nmaterial.base_color = 'red'", "2: box.material.base_color: must be [R, G, B]"},
      {"[material.gold]\n[[box]]\nmaterial = 'glod'",
       "3: box.material: there is no material 'glod'; did you mean 'gold'?"},
      {"[[box]]\nmaterial = 'gold'", "2: box.material: there is no material 'gold'"},
      {"[[model]]\nfile = 'absent.glb'", "2: model.file: there is no file"},
      {"[[model]]\nfile = 'broken.glb'", "2: model.file: "},
      {"[[model]]\nfile = 'room.toml'", "2: model.file: must be a model"},
      {chair + "scale = [1, 0, 1]", "3: model.scale: must not be 0"},
      {chair + "materials.woof = {}",
       "3: model.materials.woof: there is no material in the model called 'woof'; did you mean 'wood'?"},
      {"[[light]]\ntpye = 'sun'", "2: light.tpye: there is no key 'tpye'; did you mean 'type'?"},
      {"[[light]]\ntype = 'rectangle'", "2: light.type: there is no type 'rectangle'; did you mean 'rect'?"},
      {"[[light]]\ntype = 'sun'", "1: light: needs 'position'"},
      {"[[light]]\ntype = 'point'\nsize = 1", "3: light.size: there is no key 'size'"},
      {"[[light]]\ntype = 'spot'\nposition = [0, 0, 0]", "3: light.position: is the same point as the target"},
      {"[camera]\norbit = [0, 0]\neye = [1, 1, 1]", "3: camera.eye: eye and orbit both place the camera"},
      {"[camera]\nfov = 180", "2: camera.fov: fov must be between"},
      {"[camera]\ncamera = 0", "2: camera.camera: the scene has no camera '0'"},
      {"[camera]\nsize = [0, 4]", "2: camera.size: must be from 1 to 16384"},
      {"[environment]\nsource = 'skye'", "2: environment.source: there is no file"},
      {"[environment]\nbackground = 'red'", "2: environment.background: the background cannot be 'red'"},
      {"[settings]\nao.raduis = 1",
       "2: settings.ao.raduis: there is no setting 'ao.raduis'; did you mean 'ao.radius'?"},
      {"[settings]\nexposure = nan", "2: settings.exposure: exposure: 'nan' is not a number"},
      {"[settings]\nao.radius = 1\n'ao.radius' = 2", "3: settings.ao.radius: is given twice"},
      {"# nothing", " the scene file is empty"},
      {"\n[[box]\n", "2: not valid TOML"},
  };
  for (const auto& fault : cases) {
    expect_error([&] { load(fault.first); }, ErrorKind::kBadInput, std::string("room.toml:") + fault.second);
  }
  expect_error([&] { load("[settings]\nao = 'off'\nao.radius = 1"); }, ErrorKind::kBadInput, "needs quotes");
}

TEST_F(SceneFile, SurvivesMutation) {
  expect_survives_mutation(contents_of(SVETLO_EXAMPLES_DIR "/shapes.toml"), 300,
                           [&](const std::string& text) { load(text); });
}

}  // namespace
}  // namespace svetlo
