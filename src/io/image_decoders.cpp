#include "io/image_decoders.h"

#include <stb_image.h>
#include <tiffio.h>
#include <webp/decode.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "core/fail.h"
#include "io/image.h"

namespace svetlo {
namespace {

const uint8_t* data_of(Bytes bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }

/// Bytes in memory, for libraries that read as from a file.
struct Cursor {
  Bytes bytes;
  size_t place = 0;

  size_t read(void* out, size_t wanted) {
    const Bytes rest = bytes.subspan(std::min(place, bytes.size()));
    const size_t count = std::min(wanted, rest.size());
    std::copy_n(rest.begin(), count, static_cast<std::byte*>(out));
    place += count;
    return count;
  }
};

/// stb_image takes no notice when a file ends early, and would then hand out memory that it never filled.
struct StbInput {
  Cursor cursor;
  const char* read_ahead = nullptr;  // the buffer of its first read, which alone it may fill in part
  bool has_run_out = false;

  static int read(void* self, char* out, int wanted) {
    auto& input = *static_cast<StbInput*>(self);
    if (input.read_ahead == nullptr) input.read_ahead = out;
    const auto count = static_cast<int>(input.cursor.read(out, wanted));
    input.has_run_out |= count < (out == input.read_ahead ? 1 : wanted);
    return count;
  }
  static void skip(void* self, int count) { static_cast<StbInput*>(self)->cursor.place += count; }
  static int is_at_end(void* self) {
    const Cursor& cursor = static_cast<StbInput*>(self)->cursor;
    return cursor.place >= cursor.bytes.size() ? 1 : 0;
  }
  static constexpr stbi_io_callbacks kCallbacks{read, skip, is_at_end};
};

[[noreturn]] void reject_stb(Bytes bytes, std::string_view cause) {
  const std::string_view start = text_of(bytes);
  const char* format = start.starts_with("BM") ? "BMP" : start.starts_with("GIF") ? "GIF" : "TGA";
  fail(ErrorKind::kBadInput, "damaged or unsupported {}: {}", format, cause);
}

/// TGA has no signature, so this asks whether its header makes sense.
bool looks_like_tga(Bytes bytes) {
  constexpr size_t kHeaderBytes = 18;
  constexpr uint8_t kRunLengthFlag = 8;
  if (bytes.size() < kHeaderBytes) return false;
  const uint8_t* header = data_of(bytes);
  const int type = header[2] & ~kRunLengthFlag;
  return header[1] <= 1 && type >= 1 && type <= 3 && std::ranges::count(std::array{8, 15, 16, 24, 32}, header[16]) > 0;
}

class TiffFile {
 public:
  explicit TiffFile(Bytes bytes) : cursor_{bytes} {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{4} * kMaxTextureSide * kMaxTextureSide);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore_message, nullptr);
    tiff_.reset(TIFFClientOpenExt("", "rm", &cursor_, read, write, seek, close, size, nullptr, nullptr, options.get()));
    check(tiff_ != nullptr);
  }

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  [[nodiscard]] SourceImage read_header() const {
    uint32_t width = 0;
    uint32_t height = 0;
    uint16_t samples = 1;
    TIFFGetField(get(), TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(get(), TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(get(), TIFFTAG_SAMPLESPERPIXEL, &samples);
    return {.size = checked_image_size(width, height), .has_alpha = samples != 1 && samples != 3};
  }

  void check(bool is_sound) const {
    if (!is_sound) fail(ErrorKind::kBadInput, "damaged or unsupported TIFF: {}", message_.data());
  }

 private:
  static Cursor& cursor_of(thandle_t handle) { return *static_cast<Cursor*>(handle); }
  static tmsize_t read(thandle_t handle, void* out, tmsize_t wanted) { return cursor_of(handle).read(out, wanted); }
  static tmsize_t write(thandle_t /*handle*/, void* /*data*/, tmsize_t /*count*/) { return -1; }
  static int close(thandle_t /*handle*/) { return 0; }
  static toff_t size(thandle_t handle) { return cursor_of(handle).bytes.size(); }
  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    size_t& place = cursor_of(handle).place;
    return place = offset + (origin == SEEK_CUR ? place : origin == SEEK_END ? size(handle) : 0);
  }

  // Returning 1 keeps a message off the terminal.
  static int ignore_message(TIFF* /*tiff*/, void* /*self*/, const char* /*module*/, const char* /*format*/,
                            va_list /*arguments*/) {
    return 1;
  }
  [[gnu::format(printf, 4, 0)]] static int keep_message(TIFF* /*tiff*/, void* self, const char* /*module*/,
                                                        const char* format, va_list arguments) {
    auto& message = static_cast<TiffFile*>(self)->message_;
    std::vsnprintf(message.data(), message.size(), format, arguments);
    return 1;
  }

  Cursor cursor_;
  std::array<char, 200> message_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

bool WebpDecoder::recognises(Bytes bytes) {
  return bytes.size() >= 12 && text_of(bytes).starts_with("RIFF") && text_of(bytes).substr(8).starts_with("WEBP");
}

SourceImage WebpDecoder::read_header() const {
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(data_of(bytes), bytes.size(), &features) != VP8_STATUS_OK)
    fail(ErrorKind::kBadInput, "damaged WebP: its header cannot be read");
  if (features.has_animation != 0) fail(ErrorKind::kBadInput, "an animated WebP is not a texture");
  return {.size = checked_image_size(features.width, features.height), .has_alpha = features.has_alpha != 0};
}

void WebpDecoder::decode(std::span<uint8_t> rgba) const {
  const int row_bytes = 4 * read_header().size.width;
  if (WebPDecodeRGBAInto(data_of(bytes), bytes.size(), rgba.data(), rgba.size(), row_bytes) == nullptr)
    fail(ErrorKind::kBadInput, "damaged WebP: its pixels cannot be read");
}

bool StbDecoder::recognises(Bytes bytes) {
  return text_of(bytes).starts_with("BM") || text_of(bytes).starts_with("GIF8") || looks_like_tga(bytes);
}

SourceImage StbDecoder::read_header() const {
  StbInput input{{bytes}};
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_callbacks(&StbInput::kCallbacks, &input, &width, &height, &channels) == 0)
    reject_stb(bytes, "its header cannot be read");
  // A BMP whose rows run from the top has a negative height.
  return {.size = checked_image_size(width, std::abs(int64_t{height})), .has_alpha = channels % 2 == 0};
}

void StbDecoder::decode(std::span<uint8_t> rgba) const {
  StbInput input{{bytes}};
  Size size{};
  int channels = 0;
  const std::unique_ptr<uint8_t, decltype(&stbi_image_free)> pixels(
      stbi_load_from_callbacks(&StbInput::kCallbacks, &input, &size.width, &size.height, &channels, 4),
      stbi_image_free);
  if (input.has_run_out) reject_stb(bytes, "it ends early");
  if (!pixels || size != read_header().size) reject_stb(bytes, "its pixels cannot be read");
  std::copy_n(pixels.get(), size_t{4} * size.width * size.height, rgba.begin());
}

bool TiffDecoder::recognises(Bytes bytes) {
  using namespace std::string_view_literals;
  return text_of(bytes).starts_with("II*\0"sv) || text_of(bytes).starts_with("MM\0*"sv);
}

SourceImage TiffDecoder::read_header() const { return TiffFile(bytes).read_header(); }

void TiffDecoder::decode(std::span<uint8_t> rgba) const {
  const TiffFile file(bytes);
  const Size size = file.read_header().size;
  // libtiff would multiply straight colours by their alpha, unless it is told that they are multiplied already.
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const bool is_multiplied = extras > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  std::vector<uint16_t> claimed(extras, EXTRASAMPLE_ASSOCALPHA);
  if (extras > 0) TIFFSetField(file.get(), TIFFTAG_EXTRASAMPLES, extras, claimed.data());

  std::vector<uint32_t> pixels(static_cast<size_t>(size.width) * size.height);
  file.check(TIFFReadRGBAImageOriented(file.get(), size.width, size.height, pixels.data(), ORIENTATION_TOPLEFT, 1) !=
             0);
  std::memcpy(rgba.data(), pixels.data(), 4 * pixels.size());
  if (!is_multiplied) return;
  for (size_t byte = 0; byte < 4 * pixels.size(); ++byte) {
    const int alpha = rgba[byte | 3];
    if (byte % 4 != 3 && alpha > 0) rgba[byte] = std::min((rgba[byte] * 255 + alpha / 2) / alpha, 255);
  }
}

}  // namespace svetlo
