#include "io/image.h"

#include <spng.h>
#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "io/blame.h"
#include "io/image_decoders.h"
#include "io/ktx.h"
#include "io/png.h"

namespace svetlo {
namespace {

/// Expands every colour type and depth to RGBA. Gamma and ICC chunks are ignored, as glTF §3.8.3 asks.
class PngDecoder {
 public:
  explicit PngDecoder(Bytes bytes) {
    if (!context_) throw std::bad_alloc();
    // Text and profile chunks are compressed, so a small file could otherwise fill the memory with them.
    constexpr size_t kMaxMetadataBytes = size_t{128} << 20;
    check(spng_set_chunk_limits(context_.get(), kMaxMetadataBytes, kMaxMetadataBytes));
    check(spng_set_png_buffer(context_.get(), bytes.data(), bytes.size()));
  }

  SourceImage read_header() {
    const spng_ihdr header = read_ihdr();
    spng_trns transparency{};
    return {.size = checked_image_size(header.width, header.height),
            .has_alpha = header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA ||
                         header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ||
                         spng_get_trns(context_.get(), &transparency) == SPNG_OK};
  }

  bool has_16_bits() { return read_ihdr().bit_depth == 16; }

  void decode(std::span<uint8_t> rgba, spng_format format = SPNG_FMT_RGBA8) {
    check(spng_decode_image(context_.get(), rgba.data(), rgba.size(), format, SPNG_DECODE_TRNS));
  }

 private:
  spng_ihdr read_ihdr() {
    spng_ihdr header{};
    check(spng_get_ihdr(context_.get(), &header));
    return header;
  }

  static void check(int status) {
    if (status != SPNG_OK) fail(ErrorKind::kBadInput, "damaged PNG: {}", spng_strerror(status));
  }

  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context_{spng_ctx_new(0), spng_ctx_free};
};

class JpegDecoder {
 public:
  explicit JpegDecoder(Bytes bytes) : data_(reinterpret_cast<const uint8_t*>(bytes.data())), size_(bytes.size()) {
    if (!handle_) throw std::bad_alloc();
  }

  SourceImage read_header() {
    int width = 0;
    int height = 0;
    int subsampling = 0;
    int color_space = 0;
    // The status is no guide: it also reports a subsampling that has no name but decodes well.
    tjDecompressHeader3(handle_.get(), data_, size_, &width, &height, &subsampling, &color_space);
    if (width <= 0 || height <= 0) fail(ErrorKind::kBadInput, "damaged JPEG: its header cannot be read");
    return {.size = checked_image_size(width, height)};
  }

  void decode(std::span<uint8_t> rgba) {
    if (tjDecompress2(handle_.get(), data_, size_, rgba.data(), 0, 0, 0, TJPF_RGBA, TJFLAG_LIMITSCANS) == 0) return;

    // Lost pixels are only a warning to libjpeg. These are the warnings that common encoders cause and that lose none.
    constexpr std::array<std::string_view, 3> kHarmless{"extraneous bytes", "JFIF revision", "SOS parameters"};
    const bool is_warning = tjGetErrorCode(handle_.get()) == TJERR_WARNING;
    const std::string_view message = tjGetErrorStr2(handle_.get());
    const auto is_mentioned = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
    if (!is_warning || std::ranges::none_of(kHarmless, is_mentioned)) {
      fail(ErrorKind::kBadInput, "damaged or unsupported JPEG: {}", message);
    }
  }

 private:
  const uint8_t* data_;
  size_t size_;
  std::unique_ptr<void, decltype(&tjDestroy)> handle_{tjInitDecompress(), tjDestroy};
};

template <class Decoder>
SourceImage open_with(const SharedBytes& bytes, const std::string& location) {
  SourceImage image = blame(location, [&] { return Decoder{bytes.span()}.read_header(); });
  image.encoded_bytes = bytes.size();
  image.decode = [bytes, location, size = image.size](std::span<uint8_t> rgba) {
    if (rgba.size() < size_t{4} * size.width * size.height)
      fail(ErrorKind::kInternal, "{}: no room to decode", location);
    blame(location, [&] { Decoder{bytes.span()}.decode(rgba); });
  };
  return image;
}

template <class Decoder, class... Format>
Picture decode_picture(Decoder& decoder, SampleType type, Format... format) {
  const Size size = decoder.read_header().size;
  const size_t pixel_bytes = type == SampleType::kUint16 ? 8 : 4;
  const RawArray<uint8_t> rgba(pixel_bytes * size.width * size.height);
  decoder.decode(rgba.span(), format...);
  return to_picture({.samples = std::as_bytes(rgba.span()).data(), .size = size, .type = type});
}

}  // namespace

SourceImage open_image(const SharedBytes& bytes, const std::string& location) {
  const std::string_view start = text_of(bytes.span());
  if (start.starts_with(kPngSignature)) return open_with<PngDecoder>(bytes, location);
  if (start.starts_with(kJpegSignature)) return open_with<JpegDecoder>(bytes, location);
  if (WebpDecoder::recognises(bytes.span())) return open_with<WebpDecoder>(bytes, location);
  if (KtxDecoder::recognises(bytes.span())) return open_with<KtxDecoder>(bytes, location);
  if (TiffDecoder::recognises(bytes.span())) return open_with<TiffDecoder>(bytes, location);
  if (StbDecoder::recognises(bytes.span())) return open_with<StbDecoder>(bytes, location);
  fail(ErrorKind::kBadInput, "{}: not a PNG, JPEG, WebP, KTX2, TIFF, TGA, BMP or GIF picture", location);
}

Picture decode_png_picture(Bytes bytes) {
  PngDecoder decoder(bytes);
  return decoder.has_16_bits() ? decode_picture(decoder, SampleType::kUint16, SPNG_FMT_RGBA16)
                               : decode_picture(decoder, SampleType::kUint8);
}

Picture decode_jpeg_picture(Bytes bytes) {
  JpegDecoder decoder(bytes);
  return decode_picture(decoder, SampleType::kUint8);
}

Size checked_image_size(int64_t width, int64_t height) {
  if (width < 1 || height < 1) fail(ErrorKind::kBadInput, "a picture of {}x{} pixels is empty", width, height);
  if (width > kMaxTextureSide || height > kMaxTextureSide) {
    fail(ErrorKind::kLimit, "{}x{} pixels is past the limit of {} a side", width, height, kMaxTextureSide);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace svetlo
