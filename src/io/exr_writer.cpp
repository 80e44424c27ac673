#include "io/exr_writer.h"

#include <ImfChannelList.h>
#include <ImfFramesPerSecond.h>
#include <ImfHeader.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>
#include <half.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <map>

#include "core/fail.h"
#include "io/cryptomatte.h"
#include "io/file.h"
#include "io/picture.h"

namespace svetlo {
namespace {

using Names = std::vector<std::string>;

bool has(const Frame& frame, Aov aov) { return std::ranges::count(frame.layers, aov, &Layer::aov) > 0; }

Names channels_called(std::string_view prefix, std::string_view letters) {
  Names names;
  for (const char letter : letters) names.push_back(fmt::format("{}{}", prefix, letter));
  return names;
}

Names channel_names(Aov aov, const Frame& frame) {
  const AovInfo& info = aov_info(aov);
  // Viewers show the top-level R, G, B and A, or Y, and OpenCV reads no others.
  if (aov == Aov::kHdr || (aov == Aov::kColor && !has(frame, Aov::kHdr)) || frame.layers.size() == 1)
    return channels_called("", info.channels == 1 ? "Y" : std::string_view("RGBA").substr(0, info.channels));
  if (aov == Aov::kDepth) return {"Z"};
  if (info.channels == 1) return {std::string(info.name)};
  const std::string_view letters = aov == Aov::kColor || aov == Aov::kAlbedo ? "RGBA" : aov == Aov::kUv ? "UV" : "XYZ";
  return channels_called(fmt::format("{}.", info.name), letters.substr(0, info.channels));
}

/// Imath's vectors are rows, and it stores by row, so the numbers lie as glm's do.
Imath::M44f to_imath(const dmat4& matrix) {
  Imath::M44f result;
  for (int i = 0; i < 16; ++i) result[i / 4][i % 4] = static_cast<float>(matrix[i / 4][i % 4]);
  return result;
}

/// OpenEXR's camera is left-handed: right, up and forward. Its NDC runs from 0 to 1, from the top left.
void describe_camera(const Camera& camera, Size size, Imf::Header& header) {
  const auto row = [&](const Vector& axis) { return dvec4(to_glm(axis), -glm::dot(to_glm(axis), to_glm(camera.eye))); };
  const dvec4 x = row(camera.right);
  const dvec4 y = row(camera.up);
  const dvec4 z = row(camera.forward);
  const dvec4 one(0, 0, 0, 1);
  Imf::addWorldToCamera(header, to_imath(glm::transpose(dmat4(x, y, z, one))));
  if (camera.is_curved()) return;

  const double width = size.width;
  const double height = size.height;
  const std::optional<Intrinsics> k = camera.intrinsics_for(size);
  const dmat4 rows = k ? dmat4((k->fx * x + k->cx * z) / width, (k->cy * z - k->fy * y) / height, one, z)
                       : dmat4(one / 2.0 + x * height / (width * camera.extent), one / 2.0 - y / camera.extent, z, one);
  Imf::addWorldToNDC(header, to_imath(glm::transpose(rows)));
}

void describe_colors(const Frame& frame, Imf::Header& header) {
  const bool is_scene_linear = has(frame, Aov::kHdr) || (has(frame, Aov::kAlbedo) && !has(frame, Aov::kColor));
  const bool has_colors = is_scene_linear || has(frame, Aov::kColor);
  if (has_colors) Imf::addChromaticities(header, Imf::Chromaticities());  // Rec. 709's
  if (has(frame, Aov::kHdr)) Imf::addWhiteLuminance(header, 1);
  // `color` is tone-mapped, so it is neither.
  if (is_scene_linear || !has_colors)
    header.insert("colorInteropID", Imf::StringAttribute(is_scene_linear ? "lin_rec709_scene" : "data"));
}

struct Channel {
  Imf::PixelType type;
  std::function<void(size_t first_pixel, size_t count, std::byte* out)> fill;

  [[nodiscard]] size_t sample_bytes() const { return type == Imf::HALF ? 2 : 4; }
};

/// By name, which is their order in the file.
using Channels = std::map<std::string, Channel>;

/// `sample(pixel)` gives the bits of one.
template <class Sample>
Channel make_channel(Imf::PixelType type, const Sample& sample) {
  return {type, [sample](size_t first_pixel, size_t count, std::byte* __restrict out) {
            for (size_t x = 0; x < count; ++x) {
              const auto value = sample(first_pixel + x);
              std::memcpy(out + x * sizeof(value), &value, sizeof(value));
            }
          }};
}

void add_as_it_is(const Layer& layer, const Names& names, Channels& channels) {
  const Imf::PixelType type = aov_info(layer.aov).type == ElementType::kFloat32 ? Imf::FLOAT : Imf::UINT;
  for (size_t index = 0; index < names.size(); ++index) {
    channels[names[index]] = make_channel(type, [first = layer.pixels.get() + 4 * index, step = 4 * names.size()](
                                                    size_t pixel) { return load<uint32_t>(first + pixel * step); });
  }
}

/// Linear and premultiplied.
void add_color(const Layer& color, const Names& names, Channels& channels) {
  static const std::vector<uint16_t> by_alpha_and_code = [] {
    std::vector<uint16_t> table(size_t{256} * 256);
    for (int code = 0; code < 256; ++code) {
      const float linear = decode_srgb(code / 255.0);
      for (int alpha = 0; alpha < 256; ++alpha)
        table[alpha * 256 + code] = imath_float_to_half(linear * static_cast<float>(alpha) / 255);
    }
    return table;
  }();
  for (size_t index = 0; index < 4; ++index) {
    channels[names[index]] =
        make_channel(Imf::HALF, [pixels = color.view<Rgba8>(), table = by_alpha_and_code.data(), index](size_t pixel) {
          return table[pixels[pixel][3] * 256 + (index == 3 ? 255 : pixels[pixel][index])];
        });
  }
}

void add_matte(const Layer& matte, const Frame& frame, Channels& channels, Imf::Header& header) {
  if (!frame.names) fail(ErrorKind::kUsage, "a matte needs the names of its ids");
  const auto cryptomatte = std::make_shared<const Cryptomatte>(matte.aov, *frame.names);
  for (const auto& [name, text] : cryptomatte->attributes()) header.insert(name, Imf::StringAttribute(text));
  const Names names = cryptomatte->channel_names();
  const std::span pixels = matte.view<std::array<vec2, kMatteRanks>>();
  add_as_it_is(matte, names, channels);
  for (size_t rank = 0; rank < kMatteRanks; ++rank) {
    channels[names[2 * rank]] =
        make_channel(Imf::FLOAT, [=](size_t pixel) { return cryptomatte->hash_of(pixels[pixel][rank].x); });
  }
  if (frame.layers.size() > 1) return;
  // Something to see and to pick from: a colour for each id.
  for (int index = 0; const std::string& name : channels_called("", "RGB")) {
    channels[name] = make_channel(Imf::HALF, [=, shift = 8 * index++](size_t pixel) {
      const vec2 greatest = pixels[pixel][0];
      const uint32_t code = (std::bit_cast<uint32_t>(cryptomatte->hash_of(greatest.x)) >> shift) & 0xFF;
      return imath_float_to_half(static_cast<float>(code) / 255 * greatest.y);
    });
  }
}

// What OpenEXR's compressors take: the even bytes and then the odd ones, each less the one before it, plus 128.
void predict(std::span<const uint8_t> row, uint8_t* __restrict out) {
  const uint8_t* __restrict in = row.data();
  const size_t half = row.size() / 2;
  out[0] = in[0];
  out[half] = in[1] - in[row.size() - 2] + 128;
  for (size_t i = 1; i < half; ++i) {
    out[i] = in[2 * i] - in[2 * i - 2] + 128;
    out[half + i] = in[2 * i + 1] - in[2 * i - 1] + 128;
  }
}

// A count of n is followed by a byte to repeat n + 1 times, and one of -n by n bytes as they are. Runs are sought eight
// bytes at a time, which is what makes this faster than OpenEXR's own.
uint8_t* encode_runs(std::span<const uint8_t> bytes, uint8_t* out) {
  constexpr size_t kMaxLength = 120;
  const auto is_run_of = [&](uint8_t value, size_t at) {
    return at + 8 <= bytes.size() && load<uint64_t>(std::as_bytes(bytes).data() + at) == value * 0x0101010101010101U;
  };
  for (size_t begin = 0, end = 0; begin < bytes.size(); begin = end) {
    while (end - begin < kMaxLength && is_run_of(bytes[begin], end)) end += 8;
    if (end > begin) {
      *out++ = end - begin - 1;
      *out++ = bytes[begin];
      continue;
    }
    while (end - begin < kMaxLength && end < bytes.size() && !is_run_of(bytes[end], end)) end += 8;
    end = std::min(end, bytes.size());
    *out++ = begin - end;
    out = std::copy(&bytes[begin], bytes.data() + end, out);
  }
  return out;
}

// "OpenEXR File Layout": the header, each row's place in the file, and the rows, each after its number and length.
void write_rows(const std::filesystem::path& path, const Imf::Header& header, const Channels& channels, Size size) {
  Imf::StdOSStream stream;
  const std::array<int32_t, 2> signature{Imf::MAGIC, Imf::EXR_VERSION};
  stream.write(reinterpret_cast<const char*>(signature.data()), sizeof(signature));
  header.writeTo(stream);
  const std::string start = stream.str();

  const size_t width = size.width;
  size_t row_bytes = 0;
  for (const auto& [name, channel] : channels) row_bytes += width * channel.sample_bytes();
  std::vector<uint8_t> row(row_bytes);
  std::vector<uint8_t> predicted(row_bytes);
  std::vector<uint64_t> offsets(size.height);
  constexpr size_t kLeadBytes = 8;
  // The spare row is for an encoding that comes out longer.
  const RawArray<uint8_t> rows((kLeadBytes + row_bytes) * (size.height + 1));
  size_t used = 0;
  for (int y = 0; y < size.height; ++y) {
    auto* next = reinterpret_cast<std::byte*>(row.data());
    for (const auto& [name, channel] : channels)
      channel.fill(y * width, width, std::exchange(next, next + width * channel.sample_bytes()));
    predict(row, predicted.data());
    uint8_t* const data = &rows[used + kLeadBytes];
    const size_t length = std::min<size_t>(encode_runs(predicted, data) - data, row_bytes);
    if (length == row_bytes) std::ranges::copy(row, data);  // a reader knows by the length
    const std::array<int32_t, 2> lead{y, static_cast<int32_t>(length)};
    std::memcpy(&rows[used], lead.data(), kLeadBytes);
    offsets[y] = start.size() + sizeof(uint64_t) * offsets.size() + used;
    used += kLeadBytes + length;
  }
  write_file(path, std::array<Bytes, 3>{bytes_of(start), std::as_bytes(std::span(offsets)),
                                        std::as_bytes(rows.span().first(used))});
}

}  // namespace

void write_exr(const std::filesystem::path& path, const Frame& frame, const FileOptions& options) {
  const Size size = frame.layers.front().size;
  Imf::Header header(size.width, size.height);
  // It squeezes out what is empty, in a fraction of ZIP's time.
  header.compression() = Imf::RLE_COMPRESSION;
  describe_camera(frame.camera, size, header);
  describe_colors(frame, header);
  if (options.fps) Imf::addFramesPerSecond(header, Imf::guessExactFps(*options.fps));

  Channels channels;
  std::vector<std::string_view> outputs;
  for (const Layer& layer : frame.layers) {
    outputs.push_back(aov_info(layer.aov).name);
    if (layer.aov == Aov::kInstanceMatte || layer.aov == Aov::kMaterialMatte) {
      add_matte(layer, frame, channels, header);
    } else {
      (layer.aov == Aov::kColor ? add_color : add_as_it_is)(layer, channel_names(layer.aov, frame), channels);
    }
  }
  // Compositors look for depth under Z alone, and OpenCV 4 reads a lone Z as zeros.
  if (frame.layers.size() == 1 && has(frame, Aov::kDepth)) channels["Z"] = channels.at("Y");
  for (const auto& [name, channel] : channels) header.channels().insert(name, Imf::Channel(channel.type));
  header.insert("svetlo/outputs", Imf::StringAttribute(fmt::format("{}", fmt::join(outputs, ","))));
  write_rows(path, header, channels, size);
}

}  // namespace svetlo
