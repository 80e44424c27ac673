#include "io/gltf/meshopt.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace svetlo::gltf {
namespace {

constexpr size_t kMaxStride = 256;
// No codec does better than two bits for one byte of each of 256 vertices.
constexpr size_t kBestRatio = 1024;
constexpr uint8_t kSecondVertexCodec = 0xA1;  // the first byte of its data

/// The COLOR filter of KHR_meshopt_compression: YCoCg, scaled as the highest set bit of alpha says.
template <class Unsigned>
void decode_colors(void* data, size_t count) {
  constexpr float kFull = std::numeric_limits<Unsigned>::max();
  for (std::array<Unsigned, 4>& color : std::span(static_cast<std::array<Unsigned, 4>*>(data), count)) {
    const int scale = std::max((1 << std::bit_width(color[3])) - 1, 1);
    const auto to_signed = [](int bits) { return bits > kFull / 2 ? bits - static_cast<int>(kFull) - 1 : bits; };
    const int luma = color[0];
    const int orange = to_signed(color[1]);
    const int green = to_signed(color[2]);
    const int alpha = color[3] & (scale / 2);
    const std::array channels{luma + orange - green, luma + green, luma - orange - green, 2 * alpha + alpha % 2};
    std::ranges::transform(channels, color.begin(), [&](int value) {
      return static_cast<Unsigned>(std::lround(std::clamp(value, 0, scale) * (kFull / scale)));
    });
  }
}

void apply_filter(const Json& field, void* data, size_t count, size_t stride) {
  const std::string_view name = field.text_or("NONE");
  if (name == "OCTAHEDRAL" && stride <= 8) {
    meshopt_decodeFilterOct(data, count, stride);
  } else if (name == "QUATERNION" && stride == 8) {
    meshopt_decodeFilterQuat(data, count, stride);
  } else if (name == "EXPONENTIAL") {
    meshopt_decodeFilterExp(data, count, stride);
  } else if (name == "COLOR" && stride <= 8) {
    (stride == 4 ? decode_colors<uint8_t> : decode_colors<uint16_t>)(data, count);
  } else if (name != "NONE") {
    field.reject("{} is not a filter for elements of {} bytes", name, stride);
  }
}

}  // namespace

Json meshopt_extension(const Json& view) {
  const Json newer = view["extensions"]["KHR_meshopt_compression"];
  return newer ? newer : view["extensions"]["EXT_meshopt_compression"];
}

size_t meshopt_size(const Json& extension, Bytes compressed) {
  const size_t count = extension["count"].integer();
  const size_t stride = extension["byteStride"].integer();
  if (stride == 0 || stride > kMaxStride) extension["byteStride"].reject("must be from 1 to {}", kMaxStride);
  if (count * stride > kBestRatio * compressed.size())
    extension["count"].reject("{} bytes cannot hold {} elements", compressed.size(), count);
  return count * stride;
}

// meshoptimizer checks the data, but only asserts that its other arguments are sound.
SharedBytes decode_meshopt(const Json& extension, Bytes compressed) {
  const size_t size = meshopt_size(extension, compressed);
  const size_t count = extension["count"].integer();
  const size_t stride = extension["byteStride"].integer();
  const std::string_view mode = extension["mode"].text();
  const bool is_attributes = mode == "ATTRIBUTES";
  const bool is_triangles = mode == "TRIANGLES";
  if (!is_attributes && !is_triangles && mode != "INDICES")
    extension["mode"].reject("must be ATTRIBUTES, TRIANGLES or INDICES, not {}", mode);
  if (is_attributes ? stride % 4 != 0 : stride != 2 && stride != 4)
    extension["byteStride"].reject("{} does not suit the mode {}", stride, mode);
  if (is_triangles && count % 3 != 0) extension["count"].reject("{} indices are not whole triangles", count);
  if (size == 0) return {};

  using Decoder = int (*)(void*, size_t, size_t, const unsigned char*, size_t);
  const Decoder decode = is_attributes  ? Decoder{meshopt_decodeVertexBuffer}
                         : is_triangles ? Decoder{meshopt_decodeIndexBuffer}
                                        : Decoder{meshopt_decodeIndexSequence};
  Block block = allocate_block(size);
  const auto* source = reinterpret_cast<const unsigned char*>(compressed.data());
  if (decode(block.get(), count, stride, source, compressed.size()) != 0) {
    if (MESHOPTIMIZER_VERSION < 230 && source[0] == kSecondVertexCodec) {
      extension.reject(
          "this data needs meshoptimizer 0.23, and Svetlo was built with 0.{}. Build it with a newer one, or compress "
          "the model with EXT_meshopt_compression or with a fallback buffer",
          MESHOPTIMIZER_VERSION / 10);
    }
    extension.reject("the compressed data is damaged");
  }
  if (is_attributes) apply_filter(extension["filter"], block.get(), count, stride);
  return {std::move(block), size};
}

}  // namespace svetlo::gltf
