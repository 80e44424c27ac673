// One form for pixels from any file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/math.h"
#include "core/memory.h"
#include "svetlo/frame.h"

namespace svetlo {

/// IEC 61966-2-1, from 0 to 1.
float decode_srgb(double encoded);
double encode_srgb(double linear);

/// A pixel of `color`.
using Rgba8 = std::array<uint8_t, 4>;

/// For formats with no alpha. It mixes sRGB codes, as a viewer does and as `--background` does.
inline Rgba8 over_white(const Rgba8& pixel) {
  const auto mix = [&](uint8_t code) { return static_cast<uint8_t>(255 - ((255 - code) * pixel[3] + 127) / 255); };
  return {mix(pixel[0]), mix(pixel[1]), mix(pixel[2]), 255};
}

enum class PictureKind {
  kDisplay,  // finished, from 0 to 1; stored as sRGB with straight alpha
  kLinear,   // radiance; stored as it is, with premultiplied alpha
};

/// Linear RGB with premultiplied alpha, top row first. Values that were stored as floats may not be finite.
struct Picture {
  Picture() = default;
  /// The pixels are left uninitialised.
  Picture(Size picture_size, PictureKind picture_kind)
      : size(picture_size), kind(picture_kind), pixels(static_cast<size_t>(size.width) * size.height) {}

  [[nodiscard]] std::span<vec4> row(size_t y) const { return pixels.span().subspan(y * size.width, size.width); }

  Size size;
  PictureKind kind = PictureKind::kLinear;
  RawArray<vec4> pixels;
};

enum class SampleType { kUint8, kUint16, kFloat16, kFloat32, kFloat64 };

/// Pixels as a file stores them, at any alignment.
struct PixelArray {
  const std::byte* samples = nullptr;
  Size size;
  PictureKind kind = PictureKind::kDisplay;
  SampleType type = SampleType::kUint8;
  int channels = 4;  // or 3
  bool is_fortran_order = false;
};

/// Throws a bad-input `Error` for linear integers, and for display floats outside 0 to 1.
Picture to_picture(const PixelArray& array);

/// Throws a usage `Error` unless the layer is `color` or `hdr`.
Picture to_picture(const Layer& layer);

}  // namespace svetlo
