#include "io/png.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <new>

#include "core/math.h"
#include "io/blame.h"
#include "io/file.h"
#include "io/picture.h"

namespace svetlo {
namespace {

enum class ColorType : uint8_t { kGrey = 0, kRgb = 2, kRgba = 6 };

struct PixelFormat {
  ColorType color_type;
  uint8_t bit_depth;
  size_t bytes;
};

constexpr PixelFormat kGrey8{ColorType::kGrey, 8, 1};
constexpr PixelFormat kGrey16{ColorType::kGrey, 16, 2};
constexpr PixelFormat kRgb8{ColorType::kRgb, 8, 3};
constexpr PixelFormat kRgb16{ColorType::kRgb, 16, 6};
constexpr PixelFormat kRgba8{ColorType::kRgba, 8, 4};

// Measured on a render: Paeth saves 2% over Up, which is one vector subtraction; level 6 saves 5% in twice the time.
constexpr uint8_t kUpFilter = 2;
constexpr int kDeflateLevel = 1;

using Rgb8 = std::array<uint8_t, 3>;
using Grey16 = std::array<uint8_t, 2>;
using Rgb16 = std::array<Grey16, 3>;

/// What goes into the compressor: each row is its filter's number, then its differences from the row above.
struct Scanlines {
  Size size;
  PixelFormat format;
  RawArray<uint8_t> bytes;
};

template <class Source, class Encode>
Scanlines filter_rows(Size size, std::span<const Source> pixels, PixelFormat format, const Encode& encode) {
  const size_t width = size.width;
  const size_t row_bytes = width * format.bytes;
  Scanlines scanlines{size, format, RawArray<uint8_t>((1 + row_bytes) * size.height)};

  std::vector<std::invoke_result_t<Encode, Source>> row(width);
  auto above = row;
  for (int y = 0; y < size.height; ++y) {
    std::ranges::transform(pixels.subspan(y * width, width), row.begin(), encode);
    uint8_t* out = &scanlines.bytes[y * (1 + row_bytes)];
    *out++ = kUpFilter;
    const auto* first = reinterpret_cast<const uint8_t*>(row.data());
    std::transform(first, first + row_bytes, reinterpret_cast<const uint8_t*>(above.data()), out,
                   std::minus<uint8_t>());
    row.swap(above);
  }
  return scanlines;
}

template <class Source, class Encode>
Scanlines filter_rows(const Layer& layer, PixelFormat format, const Encode& encode) {
  return filter_rows(layer.size, layer.view<Source>(), format, encode);
}

Grey16 to_grey16(uint32_t value) { return {static_cast<uint8_t>(value >> 8), static_cast<uint8_t>(value)}; }

bool rounds_to_16_bits(double value) { return value > -0.5 && value < UINT16_MAX + 0.5; }
// NOLINTNEXTLINE(bugprone-incorrect-roundings): the sum is positive, and `lround` is a call for each sample
Grey16 round_to_grey16(double value) { return to_grey16(static_cast<uint32_t>(value + 0.5)); }

Grey16 encode_id(uint32_t id) {
  if (id > UINT16_MAX) fail(ErrorKind::kLimit, "id {} does not fit a 16-bit PNG; write .exr or .npz", id);
  return to_grey16(id);
}

[[noreturn]] void refuse_depths(const Layer& layer, double unit) {
  const auto [nearest, farthest] = std::ranges::minmax(layer.view<float>());
  if (nearest < 0) {
    fail(ErrorKind::kLimit,
         "depth is negative ({}) more than 90 degrees from the camera's axis, and a PNG holds no negative number; ask "
         "for distance instead, or write .exr or .npz",
         nearest);
  }
  fail(ErrorKind::kLimit,
       "{} {} is past the {:g} that a 16-bit PNG holds in steps of {:g}; give --depth-unit {:g}, or write .exr or .npz",
       aov_info(layer.aov).name, farthest, unit * UINT16_MAX, unit,
       std::pow(10, std::ceil(std::log10(farthest / UINT16_MAX))));
}

Scanlines filter_depths(const Layer& layer, double unit) {
  return filter_rows<float>(layer, kGrey16, [&, steps_per_unit = 1 / unit](float depth) {
    // 0 means empty, so a surface is never rounded down to it.
    const double steps = depth > 0 ? std::max(depth * steps_per_unit, 1.0) : depth;
    if (depth < 0 || !rounds_to_16_bits(steps)) refuse_depths(layer, unit);
    return round_to_grey16(steps);
  });
}

Rgb16 encode_uv(const vec2& uv) {
  const dvec2 steps = dvec2(uv) * double{UINT16_MAX};
  if (!rounds_to_16_bits(steps.x) || !rounds_to_16_bits(steps.y))
    fail(ErrorKind::kLimit, "uv {},{} is outside the 0 to 1 that a PNG holds; write .exr or .npz", uv.x, uv.y);
  return {round_to_grey16(steps.x), round_to_grey16(steps.y), to_grey16(0)};
}

/// As KITTI has it: 64ths of a pixel about 32768, and blue says whether the flow is known.
Rgb16 encode_flow(const vec2& flow) {
  if (flow.x == kUnknownFlow) return {};
  const dvec2 steps = dvec2(flow) * 64.0 + 32768.0;
  if (!rounds_to_16_bits(steps.x) || !rounds_to_16_bits(steps.y)) {
    fail(ErrorKind::kLimit, "flow {},{} is past the 512 pixels that a PNG holds; write .flo, .exr or .npz", flow.x,
         flow.y);
  }
  return {round_to_grey16(steps.x), round_to_grey16(steps.y), to_grey16(1)};
}

Scanlines filter_albedo(const Layer& layer) {
  // With this many steps, the darkest code spans twenty.
  static const std::vector<uint8_t> codes = [] {
    std::vector<uint8_t> table(UINT16_MAX + 1);
    for (size_t step = 0; step < table.size(); ++step)
      table[step] = static_cast<uint8_t>(std::lround(255 * encode_srgb(static_cast<double>(step) / UINT16_MAX)));
    return table;
  }();
  const auto code = [&](float value) {
    return codes[static_cast<size_t>(std::min(std::max(0.0F, value), 1.0F) * UINT16_MAX)];
  };
  return filter_rows<vec3>(layer, kRgb8, [&](const vec3& rgb) { return Rgb8{code(rgb.x), code(rgb.y), code(rgb.z)}; });
}

Rgb8 encode_normal(const vec3& normal) {
  if (normal == vec3(0)) return {};
  const glm::u8vec3 code(glm::clamp(normal, -1.0F, 1.0F) * 127.5F + 128.0F);
  return {code.x, code.y, code.z};
}

Scanlines make_scanlines(const Layer& layer, double depth_unit) {
  switch (layer.aov) {
    case Aov::kColor:
      if (std::ranges::all_of(layer.view<Rgba8>(), [](const Rgba8& pixel) { return pixel[3] == 255; })) {
        return filter_rows<Rgba8>(layer, kRgb8, [](const Rgba8& pixel) { return Rgb8{pixel[0], pixel[1], pixel[2]}; });
      }
      return filter_rows<Rgba8>(layer, kRgba8, [](const Rgba8& pixel) { return pixel; });
    case Aov::kAlbedo:
      return filter_albedo(layer);
    case Aov::kDepth:
    case Aov::kDistance:
      return filter_depths(layer, depth_unit);
    case Aov::kNormal:
    case Aov::kCameraNormal:
      return filter_rows<vec3>(layer, kRgb8, [](const vec3& normal) { return encode_normal(normal); });
    case Aov::kUv:
      return filter_rows<vec2>(layer, kRgb16, [](const vec2& uv) { return encode_uv(uv); });
    case Aov::kFlow:
    case Aov::kBackwardFlow:
      return filter_rows<vec2>(layer, kRgb16, [](const vec2& flow) { return encode_flow(flow); });
    case Aov::kInstance:
    case Aov::kMaterial:
    case Aov::kLabel:
      return filter_rows<uint32_t>(layer, kGrey16, [](uint32_t id) { return encode_id(id); });
    default:
      fail(ErrorKind::kInternal, "'{}' has no PNG encoding", aov_info(layer.aov).name);
  }
}

SharedBytes compress(std::span<const uint8_t> bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kDeflateLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const size_t room = libdeflate_zlib_compress_bound(compressor.get(), bytes.size());
  Block block = allocate_block(room);
  const size_t size = libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), block.get(), room);
  return {std::move(block), size};
}

std::string big_endian(uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

/// The largest picture deflates to half of the 2 GB that a chunk may hold.
void append_chunk(std::string& file, std::string_view type, std::string_view data) {
  file += big_endian(data.size());
  const size_t start = file.size();
  file.append(type).append(data);
  file += big_endian(libdeflate_crc32(0, &file[start], file.size() - start));
}

void write_scanlines(const std::filesystem::path& path, const Scanlines& scanlines, bool is_srgb) {
  const SharedBytes compressed = compress(scanlines.bytes.span());

  std::string header = big_endian(scanlines.size.width) + big_endian(scanlines.size.height);
  // The zeros choose deflate, the standard filters and no interlacing.
  header += {static_cast<char>(scanlines.format.bit_depth), static_cast<char>(scanlines.format.color_type), 0, 0, 0};
  constexpr std::string_view kPerceptualIntent("\0", 1);
  constexpr size_t kFramingBytes = 128;

  std::string file(kPngSignature);
  file.reserve(compressed.size() + kFramingBytes);
  append_chunk(file, "IHDR", header);
  if (is_srgb) append_chunk(file, "sRGB", kPerceptualIntent);
  append_chunk(file, "IDAT", text_of(compressed.span()));
  append_chunk(file, "IEND", "");
  write_file(path, std::array{bytes_of(file)});
}

}  // namespace

bool has_png_encoding(Aov aov) {
  return aov != Aov::kHdr && aov != Aov::kPosition && aov != Aov::kInstanceMatte && aov != Aov::kMaterialMatte;
}

void write_png(const std::filesystem::path& path, const Layer& layer, const FileOptions& options) {
  write_scanlines(path, blame(path.string(), [&] { return make_scanlines(layer, options.depth_unit); }),
                  layer.aov == Aov::kColor || layer.aov == Aov::kAlbedo);
}

void write_grey_png(const std::filesystem::path& path, Size size, std::span<const uint8_t> pixels) {
  write_scanlines(path, filter_rows(size, pixels, kGrey8, [](uint8_t grey) { return grey; }), false);
}

}  // namespace svetlo
