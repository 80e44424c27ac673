#include "io/frame_file.h"

#include <libdeflate.h>
#include <spng.h>

#include "io/picture_file.h"
#include "support.h"

namespace svetlo {
namespace {

class FrameFiles : public FolderTest {
 protected:
  std::string save(const std::string& name, const std::vector<Layer>& layers) {
    svetlo::save(Frame{layers}, folder / name, options);
    return contents_of(folder / name);
  }

  /// The samples of the layer's PNG, in the file's own channels and depth.
  template <class Sample>
  std::vector<Sample> png_samples(const Layer& layer) {
    const std::string png = save("out.png", {layer});
    const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context(spng_ctx_new(0), spng_ctx_free);
    spng_set_png_buffer(context.get(), png.data(), png.size());
    size_t size = 0;
    spng_decoded_image_size(context.get(), SPNG_FMT_PNG, &size);
    std::vector<Sample> samples(size / sizeof(Sample));
    EXPECT_EQ(spng_decode_image(context.get(), samples.data(), size, SPNG_FMT_PNG, 0), 0);
    uint8_t intent = 0;
    EXPECT_EQ(spng_get_srgb(context.get(), &intent) == 0, layer.aov == Aov::kColor || layer.aov == Aov::kAlbedo);
    return samples;
  }

  /// The layer as it comes back from a file of this name.
  Picture reread(const std::string& name, const Layer& layer) {
    save(name, {layer});
    return read_picture(folder / name, PictureKind::kDisplay);
  }

  /// A disc whose edge is half covered.
  static Layer disc(const Rgba8& inside, const Rgba8& outside) {
    std::vector<Rgba8> pixels;
    for (int i = 0; i < 64 * 64; ++i) {
      const double radius = glm::length(dvec2(ivec2(i % 64, i / 64)) - 31.5);
      pixels.push_back(radius < 15 ? inside : outside);
      if (radius > 14 && radius < 15) pixels.back()[3] = 128;
    }
    return make_layer(Aov::kColor, {64, 64}, pixels);
  }

  FileOptions options;
};

TEST_F(FrameFiles, TheExtensionChoosesTheFormat) {
  EXPECT_EQ(format_of("a.b/c.PNG"), FileFormat::kPng);
  EXPECT_EQ(format_of("c.jpeg"), FileFormat::kJpeg);
  EXPECT_EQ(format_of("c.exr"), FileFormat::kExr);
  EXPECT_EQ(format_of("c.Npz"), FileFormat::kNpz);
  expect_error([] { format_of("c.gif"); }, ErrorKind::kUsage, ".png, .jpg, .webp, .exr, .npz or .flo");
}

TEST_F(FrameFiles, FormatsRefuseWhatTheyCannotHold) {
  const auto expect_refused = [](FileFormat format, const std::vector<Aov>& aovs, std::string_view words) {
    expect_error([&] { check_format_holds(format, aovs); }, ErrorKind::kUsage, words);
  };
  expect_refused(FileFormat::kPng, {Aov::kHdr}, "a PNG cannot hold 'hdr'");
  expect_refused(FileFormat::kPng, {Aov::kColor, Aov::kDepth}, "a PNG holds one output");
  expect_refused(FileFormat::kJpeg, {Aov::kInstance}, "--aov-output instance=PATH");
  expect_refused(FileFormat::kFlo, {Aov::kUv}, "cannot hold 'uv'");
  expect_refused(FileFormat::kNpz, {Aov::kDepth, Aov::kDepth}, "'depth' is listed twice");
  expect_refused(FileFormat::kExr, {}, "no output");
}

TEST_F(FrameFiles, PngColourDropsAlphaOnlyIfOpaque) {
  const std::vector<uint8_t> translucent{9, 8, 7, 255, 1, 2, 3, 0, 200, 0, 100, 254, 5, 5, 5, 255};
  EXPECT_EQ(png_samples<uint8_t>(make_layer(Aov::kColor, {2, 2}, translucent)), translucent);
  EXPECT_THAT(png_samples<uint8_t>(make_layer<uint8_t>(Aov::kColor, {1, 2}, {9, 8, 7, 255, 1, 2, 3, 255})),
              ElementsAre(9, 8, 7, 1, 2, 3));
}

TEST_F(FrameFiles, PngLabels) {
  EXPECT_THAT(png_samples<uint8_t>(make_layer<float>(Aov::kNormal, {1, 3}, {0, 0, 0, 0, 1, 0, -1, 0, 0})),
              ElementsAre(0, 0, 0, 128, 255, 128, 0, 128, 128));
  EXPECT_THAT(png_samples<uint16_t>(make_layer<float>(Aov::kDepth, {2, 2}, {0, 1e-5F, 1.2346F, 65.535F})),
              ElementsAre(0, 1, 1235, 65535));
  EXPECT_THAT(png_samples<uint16_t>(make_layer<uint32_t>(Aov::kInstance, {3, 1}, {0, 258, 65535})),
              ElementsAre(0, 258, 65535));
}

TEST_F(FrameFiles, PngAlbedoIsSrgbAndFlowIsKittis) {
  std::vector<float> albedos;
  std::vector<uint8_t> codes;
  for (int code = 0; code < 258; ++code) {
    albedos.push_back(decode_srgb(code / 255.0));
    codes.push_back(std::min(code, 255));
  }
  EXPECT_EQ(png_samples<uint8_t>(make_layer(Aov::kAlbedo, {86, 1}, albedos)), codes);
  EXPECT_THAT(png_samples<uint16_t>(make_layer<float>(Aov::kFlow, {2, 1}, {3, -2.5, kUnknownFlow, kUnknownFlow})),
              ElementsAre(32768 + 192, 32768 - 160, 1, 0, 0, 0));
  EXPECT_THAT(png_samples<uint16_t>(make_layer<float>(Aov::kUv, {1, 1}, {1.000001F, 0.2F})),
              ElementsAre(65535, 13107, 0));
}

TEST_F(FrameFiles, PngLabelsRefuseToOverflow) {
  for (const Layer& layer :
       {make_layer<float>(Aov::kDepth, {1, 1}, {65.536F}), make_layer<float>(Aov::kDistance, {1, 1}, {NAN}),
        make_layer<uint32_t>(Aov::kInstance, {1, 1}, {65536}), make_layer<uint32_t>(Aov::kMaterial, {1, 1}, {65536}),
        make_layer<float>(Aov::kUv, {1, 1}, {0, -0.01F}), make_layer<float>(Aov::kBackwardFlow, {1, 1}, {0, 512})}) {
    expect_error([&] { save("out.png", {layer}); }, ErrorKind::kLimit, ".exr or .npz");
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(FrameFiles, TheDepthUnitThatIsSuggestedFitsTheFarthest) {
  const Layer layer = make_layer<float>(Aov::kDistance, {3, 1}, {70, 0, 1234.56F});
  expect_error([&] { save("out.png", {layer}); }, ErrorKind::kLimit, "--depth-unit 0.1,");
  options.depth_unit = 0.1;
  EXPECT_THAT(png_samples<uint16_t>(layer), ElementsAre(700, 0, 12346));
}

TEST_F(FrameFiles, ADepthBehindTheCameraIsRefusedAsNegative) {
  for (const float depth : {-2.0F, -1e-5F}) {
    const Layer layer = make_layer<float>(Aov::kDepth, {2, 1}, {0.9F, depth});
    expect_error([&] { save("out.png", {layer}); }, ErrorKind::kLimit, "no negative number; ask for distance");
  }
}

TEST_F(FrameFiles, FloIsMiddleburys) {
  const std::vector<float> flow{3, 2, kUnknownFlow, kUnknownFlow};
  EXPECT_EQ(save("a.flo", {make_layer(Aov::kFlow, {1, 2}, flow)}),
            raw<float>({202021.25F}) + raw<int32_t>({1, 2}) + raw(flow));
}

TEST_F(FrameFiles, AWhiteDiscOverWhiteHasNoOutlineWhateverIsHiddenBehindIt) {
  for (const char* name : {"a.png", "a.jpg", "a.webp", "a.exr"}) {
    const Picture picture = reread(name, disc({255, 255, 255, 255}, {255, 0, 0, 0}));
    float darkest = 1;
    for (const vec4& pixel : picture.pixels.span())
      darkest = std::min({darkest, pixel.x + 1 - pixel.w, pixel.y + 1 - pixel.w, pixel.z + 1 - pixel.w});
    EXPECT_GT(darkest, 0.999) << name;
  }
}

TEST_F(FrameFiles, WhiteAndBlackBackgroundsSurviveTheLossyFormats) {
  for (const char* name : {"a.jpg", "a.webp"}) {
    for (const uint8_t grey : {0, 255}) {
      const Picture picture = reread(name, disc({200, 60, 20, 255}, {grey, grey, grey, 255}));
      EXPECT_EQ(picture.row(0)[0], vec4(vec3(grey / 255.0F), 1)) << name;
      EXPECT_TRUE(is_close(picture.row(32)[32], vec4(0.5776, 0.0452, 0.007, 1), 0.02)) << name;
    }
  }
}

TEST_F(FrameFiles, QualityTradesBytesAndAt100WebpIsExact) {
  const Layer layer = disc({200, 60, 20, 255}, {10, 90, 250, 200});
  for (const char* name : {"a.jpg", "a.webp"}) {
    options.quality = 20;
    const size_t coarse = save(name, {layer}).size();
    options.quality = 95;
    EXPECT_GT(save(name, {layer}).size(), coarse) << name;
  }
  options.quality = 100;
  EXPECT_TRUE(std::ranges::equal(reread("a.webp", layer).pixels.span(), to_picture(layer).pixels.span()));
  options.quality = 0;
  expect_error([&] { save("a.jpg", {layer}); }, ErrorKind::kUsage, "from 1 to 100");
  expect_error([&] { Frame{{{Aov::kColor, {16384, 1}}}}.save(folder / "a.webp"); }, ErrorKind::kLimit, "16383");
}

TEST_F(FrameFiles, NpzIsAZipOfNpyArrays) {
  const std::vector<float> depths{1, 2, 3, 4, 5, 6};
  const std::string zip = save("out.npz", {make_layer(Aov::kColor, {3, 2}, std::vector<uint8_t>(24, 7)),
                                           make_layer(Aov::kDepth, {3, 2}, depths)});
  const auto u16_at = [&](size_t offset) { return load<uint16_t>(&bytes_of(zip)[offset]); };
  const auto u32_at = [&](size_t offset) { return load<uint32_t>(&bytes_of(zip)[offset]); };

  // As a zip reader does: from the end record to the directory, and from there to each member.
  const size_t end = zip.size() - 22;
  ASSERT_EQ(zip.substr(end, 4), "PK\5\6");
  std::map<std::string, std::string> members;
  for (size_t entry = u32_at(end + 16); entry < end; entry += 46 + u16_at(entry + 28)) {
    const size_t local = u32_at(entry + 42);
    ASSERT_EQ(zip.substr(local, 4), "PK\3\4");
    const std::string npy = zip.substr(local + 30 + u16_at(local + 26), u32_at(entry + 24));
    EXPECT_EQ(libdeflate_crc32(0, npy.data(), npy.size()), u32_at(entry + 16));
    members[zip.substr(entry + 46, u16_at(entry + 28))] = npy;
  }
  EXPECT_EQ(members.size(), u16_at(end + 10));
  EXPECT_THAT(members["color.npy"], HasSubstr("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3, 4), }"));
  EXPECT_THAT(members["depth.npy"], HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"));
  EXPECT_EQ(members["depth.npy"].substr(0, 10), "\x93NUMPY" + raw<uint8_t>({1, 0, 118, 0}));
  EXPECT_EQ(members["depth.npy"].substr(127), '\n' + raw(depths));
}

TEST_F(FrameFiles, NpzRefusesFourGigabytes) {
  const Layer huge{Aov::kHdr, {kMaxPictureSide, kMaxPictureSide}};
  expect_error([&] { save("out.npz", {huge}); }, ErrorKind::kLimit, "at most 4 GB");
}

TEST_F(FrameFiles, TheSamePixelsGiveTheSameBytes) {
  const Layer layer = make_layer<float>(Aov::kDepth, {2, 2}, {1, 2, 3, 4});
  for (const std::string extension : {".png", ".exr", ".npz"}) {
    EXPECT_EQ(save("first" + extension, {layer}), save("second" + extension, {layer}));
  }
}

}  // namespace
}  // namespace svetlo
