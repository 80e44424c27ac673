#include "io/jpeg_webp.h"

#include <turbojpeg.h>
#include <webp/encode.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "core/fail.h"
#include "io/file.h"
#include "io/picture.h"

namespace svetlo {
namespace {

/// A lossy encoder smears the colour of what is transparent into the edge beside it. So that takes the mean colour that
/// shows in its macroblock, or else in those round it.
RawArray<Rgba8> without_hidden_edges(const Layer& color) {
  constexpr size_t kSide = 16;
  const size_t width = color.size.width;
  const size_t height = color.size.height;
  const size_t columns = divide_up(width, kSide) + 2;  // with an empty border
  const auto block_of = [&](size_t x, size_t y) { return (y / kSide + 1) * columns + x / kSide + 1; };
  const std::span pixels = color.view<Rgba8>();
  std::vector<uvec4> sums(columns * (divide_up(height, kSide) + 2), uvec4(0));
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x) {
      if (const Rgba8& pixel = pixels[y * width + x]; pixel[3] != 0)
        sums[block_of(x, y)] += uvec4(pixel[0], pixel[1], pixel[2], 1) * uint32_t{pixel[3]};
    }
  }
  std::vector<Rgba8> fills(sums.size());
  for (size_t block = columns + 1; block + columns + 1 < sums.size(); ++block) {
    uvec4 sum = sums[block];
    for (size_t i = 0; i < 9 && sums[block].w == 0; ++i) sum += sums[block - columns - 1 + i / 3 * columns + i % 3];
    const glm::u8vec4 mean(sum / std::max(sum.w, 1U));
    fills[block] = {mean.x, mean.y, mean.z, 0};
  }
  RawArray<Rgba8> filled(pixels.size());
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x)
      filled[y * width + x] = pixels[y * width + x][3] != 0 ? pixels[y * width + x] : fills[block_of(x, y)];
  }
  return filled;
}

}  // namespace

void write_jpeg(const std::filesystem::path& path, const Layer& color, int quality) {
  const auto [width, height] = color.size;
  const std::span pixels = color.view<Rgba8>();
  const RawArray<Rgba8> opaque(pixels.size());
  std::ranges::transform(pixels, opaque.data(), over_white);

  // A render's coloured edges are sharper than a photograph's, and colour at half size would smear them.
  const int subsampling = quality >= 90 ? TJSAMP_444 : TJSAMP_420;
  const std::unique_ptr<void, decltype(&tjDestroy)> encoder(tjInitCompress(), tjDestroy);
  if (!encoder) throw std::bad_alloc();
  unsigned long size = tjBufSize(width, height, subsampling);
  const RawArray<uint8_t> file(size);
  uint8_t* start = file.data();
  if (tjCompress2(encoder.get(), opaque[0].data(), width, 0, height, TJPF_RGBX, &start, &size, subsampling, quality,
                  TJFLAG_NOREALLOC | TJFLAG_ACCURATEDCT) != 0) {
    cannot_write(path, tjGetErrorStr2(encoder.get()));
  }
  write_file(path, std::array{std::as_bytes(file.span().first(size))});
}

void write_webp(const std::filesystem::path& path, const Layer& color, int quality) {
  const auto [width, height] = color.size;
  if (std::max(width, height) > WEBP_MAX_DIMENSION) {
    fail(ErrorKind::kLimit, "{}: a WebP's sides may be at most {} pixels; write .png or .jpg", path.string(),
         WEBP_MAX_DIMENSION);
  }
  WebPConfig config;
  WebPPicture picture;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0)
    cannot_write(path, "libwebp is not the version that Svetlo was built with");
  RawArray<Rgba8> filled;
  if (quality == 100) {
    WebPConfigLosslessPreset(&config, 0);
  } else {
    config.quality = static_cast<float>(quality);
    config.method = 2;
    config.exact = 1;  // or libwebp would choose the hidden colours anew
    filled = without_hidden_edges(color);
  }

  std::string file;
  const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> owner(&picture, WebPPictureFree);
  picture.use_argb = config.lossless;
  picture.width = width;
  picture.height = height;
  picture.custom_ptr = &file;
  picture.writer = [](const uint8_t* data, size_t size, const WebPPicture* source) noexcept {
    try {
      static_cast<std::string*>(source->custom_ptr)->append(reinterpret_cast<const char*>(data), size);
      return 1;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  };
  const uint8_t* rgba = config.lossless != 0 ? color.view<uint8_t>().data() : filled[0].data();
  if (WebPPictureImportRGBA(&picture, rgba, 4 * width) == 0) throw std::bad_alloc();
  if (WebPEncode(&config, &picture) == 0) {
    fail(ErrorKind::kLimit, "{}: the picture is too much for libwebp (its error {}); write .png or .jpg", path.string(),
         static_cast<int>(picture.error_code));
  }
  write_file(path, std::array{bytes_of(file)});
}

}  // namespace svetlo
