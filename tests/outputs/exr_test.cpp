#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfRgbaFile.h>

#include <cmath>

#include "io/environment_file.h"
#include "support.h"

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
