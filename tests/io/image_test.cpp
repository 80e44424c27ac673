#include "io/image.h"

#include <tiffio.h>
#include <turbojpeg.h>
#include <webp/encode.h>

#include "io/file.h"
#include "io/ktx.h"
#include "support.h"

namespace svetlo {
namespace {

class Images : public FolderTest {
 protected:
  SourceImage open(const std::string& contents) { return open_image(read_file(put("image", contents)), "here"); }
  std::vector<uint8_t> pixels_of(const PngSpec& spec) { return decode_pixels(open(make_png(spec))); }
};

/// Orange above blue.
std::string make_jpeg() {
  constexpr Size kSize{24, 64};
  std::vector<glm::u8vec3> pixels(kSize.width * kSize.height / 2, {250, 120, 10});
  pixels.resize(kSize.width * kSize.height, {10, 20, 240});
  std::string jpeg(tjBufSize(kSize.width, kSize.height, TJSAMP_444), '\0');
  auto* out = reinterpret_cast<uint8_t*>(jpeg.data());
  unsigned long size = jpeg.size();
  const std::unique_ptr<void, decltype(&tjDestroy)> handle(tjInitCompress(), tjDestroy);
  tjCompress2(handle.get(), &pixels[0].x, kSize.width, 0, kSize.height, TJPF_RGB, &out, &size, TJSAMP_444, 100,
              TJFLAG_NOREALLOC);
  return jpeg.substr(0, size);
}

TEST_F(Images, EveryKindOfPngBecomesRgba8) {
  EXPECT_THAT(pixels_of({.bit_depth = 16, .rows = {10, 10, 128, 128, 255, 255}}), ElementsAre(10, 128, 255, 255));
  EXPECT_THAT(pixels_of({.color_type = 0, .rows = {90}}), ElementsAre(90, 90, 90, 255));
  EXPECT_THAT(pixels_of({.color_type = 4, .rows = {90, 7}}), ElementsAre(90, 90, 90, 7));
  EXPECT_THAT(pixels_of({.size = {2, 1}, .color_type = 0, .bit_depth = 1, .rows = {0x80}}),
              ElementsAre(255, 255, 255, 255, 0, 0, 0, 255));
  EXPECT_THAT(
      pixels_of(
          {.size = {2, 1}, .color_type = 3, .rows = {1, 0}, .palette = {{1, 2, 3}, {4, 5, 6}}, .palette_alphas = {9}}),
      ElementsAre(4, 5, 6, 255, 1, 2, 3, 9));
}

TEST_F(Images, TheHeaderTellsWhetherThereIsAlpha) {
  EXPECT_FALSE(open(make_png({})).has_alpha);
  EXPECT_FALSE(open(make_jpeg()).has_alpha);
  EXPECT_TRUE(open(make_png({.color_type = 6, .rows = {0, 0, 0, 0}})).has_alpha);
  EXPECT_TRUE(open(make_png({.color_type = 3, .rows = {0}, .palette = {{1, 2, 3}}, .palette_alphas = {9}})).has_alpha);
}

TEST_F(Images, AJpegDecodesTopRowFirst) {
  const SourceImage image = open(make_jpeg());
  EXPECT_EQ(image.size, (Size{24, 64}));
  EXPECT_EQ(image.encoded_bytes, make_jpeg().size());
  const std::vector<uint8_t> pixels = decode_pixels(image);
  const auto pixel_at = [&](size_t i) { return vec4(pixels[i], pixels[i + 1], pixels[i + 2], pixels[i + 3]); };
  EXPECT_TRUE(is_close(pixel_at(0), {250, 120, 10, 255}, 2));
  EXPECT_TRUE(is_close(pixel_at(pixels.size() - 4), {10, 20, 240, 255}, 2));
}

TEST_F(Images, AJpegMayHaveStrayBytesButNotMissingOnes) {
  const std::string jpeg = make_jpeg();
  const std::string untidy = std::string(jpeg).insert(jpeg.find("\xFF\xDA"), "stray");
  EXPECT_EQ(decode_pixels(open(untidy)), decode_pixels(open(jpeg)));
  const SourceImage cut = open(jpeg.substr(0, jpeg.size() - 20));
  expect_error([&] { decode_pixels(cut); }, ErrorKind::kBadInput, "here: damaged or unsupported JPEG");
}

TEST_F(Images, AJpegPictureIsLinear) {
  const Picture picture = decode_jpeg_picture(bytes_of(make_jpeg()));
  EXPECT_EQ(picture.size, (Size{24, 64}));
  EXPECT_TRUE(is_close(picture.pixels[0], {0.956, 0.188, 0.003, 1}, 0.02));
}

TEST_F(Images, BadHeadersAreRefused) {
  expect_error([&] { open("<html>Not found</html>"); }, ErrorKind::kBadInput, "here: not a PNG, JPEG");
  expect_error([&] { open(make_jpeg().substr(0, 30)); }, ErrorKind::kBadInput, "here: damaged JPEG");
  expect_error([&] { open(make_png({}).substr(0, 20)); }, ErrorKind::kBadInput, "here: damaged PNG");
  const PngSpec wide{
      .size = {kMaxTextureSide + 1, 1}, .color_type = 0, .rows = std::vector<uint8_t>(kMaxTextureSide + 1)};
  expect_error([&] { open(make_png(wide)); }, ErrorKind::kLimit, "here: 16385x1 pixels is past the limit");
}

/// Each format holds one column of two pixels.
class TextureFormats : public Images {
 protected:
  const std::vector<uint8_t> translucent{200, 100, 50, 51, 1, 2, 3, 255};
  const std::vector<uint8_t> opaque{200, 100, 50, 255, 1, 2, 3, 255};

  [[nodiscard]] std::string webp() const {
    uint8_t* bytes = nullptr;
    const size_t size = WebPEncodeLosslessRGBA(translucent.data(), 1, 2, 4, &bytes);
    std::string file(bytes, bytes + size);
    WebPFree(bytes);
    return file;
  }

  static std::string tga(uint8_t type, uint8_t bits, uint8_t flags, const std::vector<uint8_t>& pixels) {
    return raw<uint8_t>({0, 0, type, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 2, 0, bits, flags}) + raw(pixels);
  }

  static std::string bmp(int32_t height, const std::vector<uint8_t>& rows) {
    return fmt::format("BM{}{}", raw<int32_t>({62, 0, 54, 40, 1, height, 24 << 16 | 1, 0, 8, 0, 0, 0, 0}), raw(rows));
  }

  // Codes of three bits: clear, 0, 1, end.
  static std::string gif() {
    return fmt::format("GIF89a{}", raw<uint8_t>({1, 0, 2, 0, 0x80, 0, 0, 200, 100, 50, 1,    2,    3, ',', 0,
                                                 0, 0, 0, 1, 0,    2, 0, 0,   2,   2,  0x44, 0x0A, 0, ';'}));
  }

  std::string tiff(uint16_t alpha_kind, std::vector<uint8_t> pixels) {
    TIFF* file = TIFFOpen((folder / "made.tif").c_str(), "w");
    for (const auto& [tag, value] : std::map<uint32_t, int>{{TIFFTAG_IMAGEWIDTH, 1},
                                                            {TIFFTAG_IMAGELENGTH, 2},
                                                            {TIFFTAG_BITSPERSAMPLE, 8},
                                                            {TIFFTAG_SAMPLESPERPIXEL, 4},
                                                            {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
                                                            {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                                                            {TIFFTAG_COMPRESSION, COMPRESSION_LZW}}) {
      TIFFSetField(file, tag, value);
    }
    TIFFSetField(file, TIFFTAG_EXTRASAMPLES, 1, &alpha_kind);
    TIFFWriteEncodedStrip(file, 0, pixels.data(), 8);
    TIFFClose(file);
    return contents_of(folder / "made.tif");
  }

  [[nodiscard]] std::string ktx() const {
    std::string description = raw<uint32_t>({92, 0, 88 << 16 | 2, 0x020101, 0, 4, 0});
    for (const uint32_t channel : {0U, 1U, 2U, 3U})
      description += raw<uint32_t>({(channel < 3 ? channel : 0x1F) << 24 | 7 << 16 | 8 * channel, 0, 0, 255});
    return "\xABKTX 20\xBB\r\n\x1A\n" + raw<uint32_t>({43, 1, 1, 2, 0, 0, 1, 1, 0, 104, 92, 0, 0}) +
           raw<uint64_t>({0, 0, 196, 8, 8}) + description + raw(translucent);
  }

  void expect_pixels(const std::string& file, const std::vector<uint8_t>& pixels) {
    const SourceImage image = open(file);
    EXPECT_EQ(image.size, (Size{1, 2}));
    EXPECT_TRUE(image.has_alpha || pixels == opaque);
    EXPECT_EQ(decode_pixels(image), pixels);
    expect_error([&] { decode_pixels(open(file.substr(0, file.size() * 9 / 10 - 1))); }, ErrorKind::kBadInput,
                 "here: damaged");
    expect_survives_mutation(file, 200, [&](const std::string& mutant) {
      const SourceImage changed = open(mutant);
      if (changed.size.width * changed.size.height < 1000) decode_pixels(changed);
    });
  }
};

TEST_F(TextureFormats, Webp) { expect_pixels(webp(), translucent); }

TEST_F(TextureFormats, TgaFromEitherEndPlainOrInRuns) {
  expect_pixels(tga(2, 32, 0x28, {50, 100, 200, 51, 3, 2, 1, 255}), translucent);
  expect_pixels(tga(10, 24, 0, {0x80, 3, 2, 1, 0x80, 50, 100, 200}), opaque);
}

TEST_F(TextureFormats, ATgaThatEndsWithinItsLastRowIsDamaged) {
  std::string file = tga(2, 24, 0, std::vector<uint8_t>(1199));
  file[12] = static_cast<char>(200);
  expect_error([&] { decode_pixels(open(file)); }, ErrorKind::kBadInput, "TGA: it ends early");
  EXPECT_EQ(decode_pixels(open(file + 'x')).at(796), 'x');
}

TEST_F(TextureFormats, BmpFromEitherEnd) {
  expect_pixels(bmp(2, {3, 2, 1, 0, 50, 100, 200, 0}), opaque);
  expect_pixels(bmp(-2, {50, 100, 200, 0, 3, 2, 1, 0}), opaque);
}

TEST_F(TextureFormats, Gif) { expect_pixels(gif(), opaque); }

TEST_F(TextureFormats, TiffWithEitherKindOfAlpha) {
  expect_pixels(tiff(EXTRASAMPLE_UNASSALPHA, translucent), translucent);
  expect_pixels(tiff(EXTRASAMPLE_ASSOCALPHA, {40, 20, 10, 51, 1, 2, 3, 255}), translucent);
}

TEST_F(TextureFormats, Ktx2OrWhatItNeeds) {
  expect_error([&] { open(ktx().substr(0, 200)); }, ErrorKind::kBadInput, "here: damaged KTX2");
  if (ktx_obstacle().empty()) {
    expect_pixels(ktx(), translucent);
  } else {
    expect_error([&] { open(ktx()); }, ErrorKind::kBadInput, "set SVETLO_KTX");
  }
}

}  // namespace
}  // namespace svetlo
