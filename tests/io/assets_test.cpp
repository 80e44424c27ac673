#include "io/assets.h"

#include <sys/stat.h>

#include "support.h"
#include "svetlo/job.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

class AssetFiles : public FolderTest {
 protected:
  AssetFiles() { put("model/model.obj", ""); }

  [[nodiscard]] Assets assets() const { return {folder / "model/model.obj", loading}; }
  [[nodiscard]] std::string read(std::string_view name, const fs::path& base = {}) const {
    return std::string(text_of(assets().read(name, base).bytes.span()));
  }
  void expect_refused(std::string_view name, std::string_view words) const {
    expect_error([&] { std::ignore = read(name); }, ErrorKind::kBadInput, words);
    EXPECT_FALSE(assets().has(name)) << name;
  }

  LoadOptions loading;
};

TEST_F(AssetFiles, AreFoundHoweverAnExporterSpellsThem) {
  const fs::path path = put("model/Old Maps/Été 5%.png", "it");
  for (const std::string& name : std::vector<std::string>{
           "Old Maps/Été 5%.png", R"(.\Old Maps\Été 5%.png)", "OLD MAPS/éTÉ 5%.PNG",
           "Old%20Maps/%C3%89t%c3%a9%205%25.png", "none/../Old Maps//Été 5%.png", "../model/Old Maps/Été 5%.png", path,
           "file://" + path.string(), R"(C:\Users\Me\old maps\Été 5%.png)", R"(\\server\share\Old Maps\Été 5%.png)"}) {
    EXPECT_EQ(read(name), "it") << name;
  }
}

TEST_F(AssetFiles, TheClosestSpellingWins) {
  for (const char* name : {"a.png", "A.png", "maps/a.png", "b%20c.png", "textures/d.png", "mtl/a.png"})
    put(fmt::format("model/{}", name), name);
  EXPECT_EQ(read("A.png"), "A.png");
  EXPECT_EQ(read("a.png"), "a.png");
  EXPECT_EQ(read("b%20c.png"), "b%20c.png");
  EXPECT_EQ(read("/home/me/maps/a.png"), "maps/a.png");
  EXPECT_EQ(read("D:/art/a.png"), "a.png");
  EXPECT_EQ(read("file:///D:/art/d.png"), "textures/d.png");
  const fs::path base = assets().read("mtl/a.png").path.parent_path();
  EXPECT_EQ(read("a.png", base), "mtl/a.png");
  EXPECT_EQ(read("maps/a.png", base), "maps/a.png");
  expect_refused("red/a.png", "'red/a.png': there is no such file");
}

TEST_F(AssetFiles, OutsideTheModelsFolderNeedAnAssetRoot) {
  const fs::path outside = put("model-2/secret", "secret");
  fs::create_symlink(put("model/inside", "inside"), folder / "model/near");
  fs::create_symlink(outside, folder / "model/far");
  fs::create_directory_symlink(outside.parent_path(), folder / "model/door");
  fs::create_symlink(folder / "nothing", folder / "model/dangling");
  EXPECT_EQ(read("near"), "inside");
  const std::vector<std::string> names{outside,
                                       "file://" + outside.string(),
                                       "../model-2/secret",
                                       R"(..\model-2\secret)",
                                       "%2E%2E%2Fmodel-2/secret",
                                       "far",
                                       "FAR",
                                       "door/secret"};
  for (const std::string& name : names) expect_refused(name, "--asset-root");
  // Whether these exist must not show.
  for (const char* name : {"../nothing", "door/nothing", "dangling"}) expect_refused(name, "--asset-root");

  loading.asset_root = folder / "model-2/";
  for (const std::string& name : names) EXPECT_EQ(read(name), "secret") << name;
  EXPECT_EQ(read("inside"), "inside");
  put("other", "other");
  expect_refused("../other", "--asset-root");
  loading.asset_root = folder / "nothing";
  expect_error([&] { std::ignore = assets(); }, ErrorKind::kUsage, "nothing is not a folder");
}

TEST_F(AssetFiles, AreOnlyRegularFiles) {
  put("model/a.png", "");
  ASSERT_EQ(mkfifo((folder / "model/pipe").c_str(), 0600), 0);
  fs::create_symlink("loop", folder / "model/loop");
  expect_refused("pipe", "not a regular file");
  expect_refused(".", "not a regular file");
  expect_refused("loop", "outside");
  expect_refused("a.png%00x", "not a file name");
  expect_refused("", "not a file name");
  expect_refused("\xFF\xFE.png", "no such file");
  expect_refused("https://textures.invalid/a.png", "nothing is fetched from the network");
}

/// A glowing, bumpy cut-out whose three textures are not there yet.
class FaultyTextures : public GltfTest {
 protected:
  FaultyTextures() {
    add_accessor<float>("VEC2", kFloat, {0, 0, 1, 0, 0, 1});
    set_primitive(R"({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0})");
    fields["images"] = R"([{"uri": "color.png"}, {"uri": "normal.png"}, {"uri": "glow.png"}])";
    fields["textures"] = R"([{"source": 0}, {"source": 1}, {"source": 2}])";
    fields["materials"] = R"([{"alphaMode": "MASK", "normalTexture": {"index": 1},
        "emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 2},
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 1], "baseColorTexture": {"index": 0}}}])";
  }

  /// The header is sound, so only decoding finds the damage.
  static std::string cut_png() {
    const std::string png = make_png({.size = {64, 1}, .color_type = 6, .rows = std::vector<uint8_t>(256, 7)});
    return png.substr(0, png.size() - 24);
  }

  [[nodiscard]] Scene load() const { return Scene::load(put("model.glb", glb()), 1, loading); }
};

TEST_F(FaultyTextures, AreLeftOutWithAWarningAndTheRestKeepTheirPlaces) {
  put("color.png", "not a picture");
  put("normal.png", make_png({.rows = {1, 2, 3}}));
  const Model model = read();
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("texture 'color.png': not a PNG"),
                                          "leaving out texture 'glow.png': there is no such file"));
  const Material& material = model.materials.at(0);
  EXPECT_FALSE(material.base_color_texture);
  EXPECT_FALSE(material.emission_texture);
  EXPECT_EQ(material.emission, vec3(0));
  ASSERT_EQ(model.images.size(), 1);
  EXPECT_THAT(decode_pixels(model.images.at(material.normal_texture.value().image)), ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(model.source_files, testing::IsSupersetOf({folder / "model.glb", fs::canonical(folder / "color.png")}));
}

TEST_F(FaultyTextures, InsideTheFileAreNamedByTheirPlace) {
  fields["images"] = R"([{"uri": "data:image/png;base64,**"}, {"bufferView": 0, "name": "bumps"}, {}])";
  EXPECT_THAT(read().warnings, ElementsAre(HasSubstr("'bumps (images[1])': not a PNG"),
                                           HasSubstr("'images[0]': the data is not valid base64"),
                                           HasSubstr("images[2].bufferView: is missing")));
}

TEST_F(FaultyTextures, FoundOnlyByDecodingGiveThePictureOfMissingOnes) {
  const auto render = [](const Scene& scene) {
    Shot shot = default_shot(scene);
    shot.size = {32, 32};
    shot.aovs = {Aov::kColor};
    const Frame frame = Renderer("cpu", 1).render(scene, shot);
    const auto* bytes = reinterpret_cast<const uint8_t*>(frame[Aov::kColor].pixels.get());
    return std::vector<int>(bytes, bytes + frame[Aov::kColor].byte_count());
  };
  const std::vector<int> expected = render(load());
  EXPECT_GT(std::ranges::count(expected, 255), 100);

  for (const char* name : {"color.png", "normal.png", "glow.png"}) put(name, cut_png());
  const Scene scene = load();
  EXPECT_THAT(scene.warnings(), IsEmpty());
  EXPECT_THAT(render(scene),
              testing::Pointwise(testing::DoubleNear(2), std::vector<double>(expected.begin(), expected.end())));
  EXPECT_THAT(scene.warnings(), ElementsAre(HasSubstr("model.glb: leaving out texture 'color.png': damaged PNG"),
                                            HasSubstr("'glow.png'"), HasSubstr("'normal.png'")));
}

TEST_F(FaultyTextures, AreErrorsAtOnceIfStrict) {
  loading.strict = true;
  for (const char* name : {"color.png", "normal.png"}) put(name, make_png({}));
  expect_error([&] { read(); }, ErrorKind::kBadInput, "model.glb: texture 'glow.png': there is no such file");
  put("glow.png", cut_png());
  expect_error([&] { read(); }, ErrorKind::kBadInput, "model.glb: texture 'glow.png': damaged PNG");
  put("glow.png", make_png({}));
  EXPECT_EQ(read().images.size(), 3);
}

}  // namespace
}  // namespace svetlo
