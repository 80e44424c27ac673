#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>

#include <cmath>
#include <random>
#include <set>

#include "io/cryptomatte.h"
#include "io/environment_file.h"
#include "io/json.h"
#include "io/picture_file.h"
#include "support.h"
#include "svetlo/file_options.h"

namespace svetlo {
namespace {

class Exr : public FolderTest {
 protected:
  /// One row of half floats, in a data window away from the origin.
  void write_halves(const std::vector<Imf::Rgba>& row, Imf::RgbaChannels channels) {
    const Imath::Box2i window({0, -3}, {static_cast<int>(row.size()) - 1, -3});
    Imf::RgbaOutputFile file(path.c_str(), window, window, channels);
    file.setFrameBuffer(row.data(), 1, 0);
    file.writePixels(1);
  }

  /// Each channel's type and first value.
  std::map<std::string, std::pair<Imf::PixelType, double>> read_channels() {
    Imf::InputFile file(path.c_str());
    std::map<std::string, std::pair<Imf::PixelType, double>> channels;
    for (auto entry = file.header().channels().begin(); entry != file.header().channels().end(); ++entry) {
      const bool is_integer = entry.channel().type == Imf::UINT;
      uint32_t bits = 0;
      Imf::FrameBuffer slices;
      slices.insert(entry.name(),
                    Imf::Slice(is_integer ? Imf::UINT : Imf::FLOAT, reinterpret_cast<char*>(&bits), sizeof(bits)));
      file.setFrameBuffer(slices);
      file.readPixels(0);
      channels[entry.name()] = {entry.channel().type, is_integer ? bits : double{std::bit_cast<float>(bits)}};
    }
    return channels;
  }

  std::string channel_names() {
    std::string names;
    for (const auto& [name, channel] : read_channels()) names += name + " ";
    return names;
  }

  [[nodiscard]] Imf::Header header() const { return Imf::InputFile(path.c_str()).header(); }

  static Layer zeros(Aov aov, Size size = {1, 1}) {
    return make_layer(aov, size, std::vector<uint8_t>(Layer{aov, size}.byte_count()));
  }

  const std::filesystem::path path = folder / "picture.exr";
  const Layer color = make_layer<uint8_t>(Aov::kColor, {1, 1}, {255, 188, 0, 51});
};

TEST_F(Exr, EveryOutputHasItsChannelsAndKeepsItsBits) {
  Frame{{color, make_layer<float>(Aov::kHdr, {1, 1}, {1e6F, 0.1F, 0.2F, 0.5F}),
         make_layer<float>(Aov::kDepth, {1, 1}, {10.001F}), make_layer<float>(Aov::kNormal, {1, 1}, {0.6F, 0, -0.8F}),
         make_layer<uint32_t>(Aov::kInstance, {1, 1}, {16777217})}}
      .save(path);
  auto channels = read_channels();
  EXPECT_EQ(channels.size(), 13);
  EXPECT_EQ(channels["R"], std::pair(Imf::FLOAT, 1e6));
  EXPECT_EQ(channels["A"], std::pair(Imf::FLOAT, 0.5));
  EXPECT_EQ(channels["Z"], std::pair(Imf::FLOAT, double{10.001F}));
  EXPECT_EQ(channels["normal.Z"], std::pair(Imf::FLOAT, double{-0.8F}));
  EXPECT_EQ(channels["instance"], std::pair(Imf::UINT, 16777217.0));
  EXPECT_EQ(channels["color.B"], std::pair(Imf::HALF, 0.0));
}

TEST_F(Exr, OpenExrReadsBackAnyMixOfRunsAndNoise) {
  std::mt19937 random(1);
  for (int round = 0; round < 80; ++round) {
    const Size size{static_cast<int>(1 + random() % (1 + 4 * round)), 3};
    std::vector<uint32_t> bits;
    for (bool is_noise = round % 2 == 0; std::ssize(bits) < 4 * size.width * size.height;) {
      is_noise ^= random() % (1 + 20 * round) == 0;
      bits.push_back(is_noise ? random() : round % 3 * 0x11111111);
    }
    const Layer layer = make_layer(Aov::kHdr, size, bits);
    Frame{{layer}}.save(path);
    ASSERT_TRUE(std::ranges::equal(std::as_bytes(read_picture(path, PictureKind::kLinear).pixels.span()),
                                   layer.view<std::byte>()));
  }
  Frame{{zeros(Aov::kHdr, {256, 16})}}.save(path);
  EXPECT_LT(std::filesystem::file_size(path), 3000);
}

TEST_F(Exr, LabelsAreLayersBesideTheTopOne) {
  Frame frame;
  for (const AovInfo& info : all_aovs()) {
    if (info.channels <= 4) frame.layers.push_back(zeros(info.aov));
  }
  frame.save(path);
  EXPECT_EQ(channel_names(),
            "A B G R Z albedo.B albedo.G albedo.R backward_flow.X backward_flow.Y camera_normal.X camera_normal.Y "
            "camera_normal.Z color.A color.B color.G color.R distance flow.X flow.Y instance label material normal.X "
            "normal.Y normal.Z position.X position.Y position.Z uv.U uv.V ");
}

TEST_F(Exr, AnOutputAloneHasThePlainNamesThatOpenCvReads) {
  for (const auto& [aov, names] : std::map<Aov, std::string>{
           {Aov::kDepth, "Y Z "}, {Aov::kLabel, "Y "}, {Aov::kFlow, "G R "}, {Aov::kNormal, "B G R "}}) {
    Frame{{zeros(aov)}}.save(path);
    EXPECT_EQ(channel_names(), names);
    EXPECT_EQ(header().typedAttribute<Imf::StringAttribute>("colorInteropID").value(), "data");
  }
}

TEST_F(Exr, TheHeaderProjectsPointsOntoTheirPixels) {
  Frame frame{.layers = {zeros(Aov::kHdr, {8, 4})}, .camera = Camera::look_at({1, 2, 3}, {2, 2, 3})};
  const Imath::V3f point(5, 3, 5);  // 2 to the right, 1 up and 4 ahead
  const auto pixel = [&] {
    save(frame, path, {.fps = 29.97});
    const Imath::V3f ndc = point * Imf::worldToNDC(header());
    return vec2(ndc.x * 8, ndc.y * 4);
  };
  frame.camera.projection = Camera::Projection::kOrthographic;
  frame.camera.extent = 8;
  EXPECT_TRUE(is_close(pixel(), vec2(5, 1.5)));
  frame.camera.projection = Camera::Projection::kCalibrated;
  frame.camera.intrinsics = {6, 2, 3.5, 1, {8, 4}};
  EXPECT_TRUE(is_close(pixel(), vec2(6.5, 0.5)));
  EXPECT_EQ(point * Imf::worldToCamera(header()), Imath::V3f(2, 1, 4));
  EXPECT_EQ(Imf::framesPerSecond(header()).n, 30000);
  EXPECT_EQ(Imf::chromaticities(header()).red.x, 0.64F);

  frame.camera.intrinsics.distortion[0] = 0.1;
  frame.save(path);
  EXPECT_FALSE(Imf::hasWorldToNDC(header()));
}

TEST(MurmurHash3, GivesThePublishedValues) {
  EXPECT_EQ(murmur_hash3(""), 0);
  EXPECT_EQ(murmur_hash3("hello"), 0x248BFA47);
  EXPECT_EQ(murmur_hash3("The quick brown fox jumps over the lazy dog"), 0x2E4FF723);
}

TEST_F(Exr, AMatteIsACryptomatteWhoseManifestNamesItsIds) {
  const std::vector<float> ranks{3, 0.5, 1, 0.25, 2, 0.125, 0, 0, 0, 0, 0, 0};
  Frame{.layers = {make_layer(Aov::kInstanceMatte, {1, 1}, ranks)},
        .names = std::make_shared<IdNames>(IdNames{.instances = {"hello", "a\"\n", "hello"}})}
      .save(path);
  const auto text = [&](const std::string& key) {
    return header().typedAttribute<Imf::StringAttribute>("cryptomatte/3ae39a5/" + key).value();
  };
  EXPECT_EQ(text("name"), "CryptoObject");
  EXPECT_EQ(text("hash"), "MurmurHash3_32");
  const JsonFile manifest("manifest", text("manifest"));
  EXPECT_EQ(manifest.root()["hello"].text(), "248bfa47");
  const auto id_of = [&](const char* name) {
    const auto bits = static_cast<uint32_t>(std::stoul(std::string(manifest.root()[name].text()), nullptr, 16));
    return std::pair(Imf::FLOAT, double{std::bit_cast<float>(bits)});
  };
  auto channels = read_channels();
  EXPECT_EQ(channels["CryptoObject00.R"], id_of("hello.3"));
  EXPECT_EQ(channels["CryptoObject00.B"], id_of("hello"));
  EXPECT_EQ(channels["CryptoObject00.A"], std::pair(Imf::FLOAT, 0.25));
  EXPECT_EQ(channels["CryptoObject01.R"], id_of("a\"\n"));
  EXPECT_EQ(channels["CryptoObject02.B"], std::pair(Imf::FLOAT, 0.0));
  EXPECT_GT(channels["R"].second, 0);
}

TEST(Cryptomatte, NamesThatRepeatOrAreEmptyGetDistinctNormalIds) {
  IdNames names;
  for (int i = 0; i < 3000; ++i)
    names.materials.push_back(i % 3 == 0 ? "" : i % 3 == 1 ? "a" : fmt::format("a.{}", i + 3));
  const Cryptomatte matte(Aov::kMaterialMatte, names);
  std::set<float> hashes;
  for (int id = 1; id <= 3000; ++id) {
    ASSERT_TRUE(std::isnormal(matte.hash_of(id)));
    hashes.insert(matte.hash_of(id));
  }
  EXPECT_EQ(hashes.size(), 3000);
  expect_error([&] { std::ignore = matte.hash_of(3001); }, ErrorKind::kUsage, "has no name");
}

TEST_F(Exr, ColourAloneIsTheTopLayerLinearAndPremultiplied) {
  Frame{{color}}.save(path);
  auto channels = read_channels();
  EXPECT_NEAR(channels["R"].second, 0.2, 1e-4);
  EXPECT_NEAR(channels["G"].second, 0.2 * 0.5029, 1e-4);
  EXPECT_NEAR(channels["A"].second, 0.2, 1e-4);
}

TEST_F(Exr, FloatEnvironmentsKeepTheirRows) {
  Frame{{make_layer<float>(Aov::kHdr, {1, 2}, {1, 2, 3, 1, 1e6F, kInfinity, 6, 1})}}.save(path);
  const EnvironmentMap map = read_environment(path);
  EXPECT_EQ(map.size, (Size{1, 2}));
  EXPECT_THAT(map.radiance, ElementsAre(vec3(1, 2, 3), vec3(1e6F, 1e6F, 6)));
}

TEST_F(Exr, HalfEnvironmentsBecomeFiniteAndNotNegative) {
  write_halves({{1, 2, 3}, {NAN, -1, kInfinity}}, Imf::WRITE_RGB);
  EXPECT_THAT(read_environment(path).radiance, ElementsAre(vec3(1, 2, 3), vec3(0, 0, 65504)));
}

TEST_F(Exr, LuminanceAloneIsGrey) {
  write_halves({{2, 2, 2}}, Imf::WRITE_Y);
  EXPECT_THAT(read_environment(path).radiance, ElementsAre(vec3(2)));
}

TEST_F(Exr, EnvironmentFaultsAreNamed) {
  write_halves({{1, 2, 3}}, Imf::WRITE_A);
  expect_error([&] { read_environment(path); }, ErrorKind::kBadInput,
               "picture.exr: the picture needs channels R, G and B");
  write_halves({{1, 2, 3}}, Imf::WRITE_RGB);
  const std::string whole = contents_of(path);
  for (size_t size = 4; size < whole.size(); ++size) {
    expect_error([&] { read_environment(put("cut.exr", whole.substr(0, size))); }, ErrorKind::kBadInput, "cut.exr: ");
  }
}

}  // namespace
}  // namespace svetlo
