#include "io/picture.h"

#include <half.h>

#include <cmath>
#include <vector>

#include "core/fail.h"
#include "io/bytes.h"

namespace svetlo {
namespace {

/// `convert` makes a pixel from four samples, of which the last is `opaque` if the array has no alpha.
template <class Sample, class Convert>
Picture convert_pixels(const PixelArray& array, Sample opaque, const Convert& convert) {
  const size_t width = array.size.width;
  const size_t height = array.size.height;
  const size_t channel_step = array.is_fortran_order ? width * height : 1;
  const size_t x_step = array.is_fortran_order ? height : array.channels;
  const size_t y_step = array.is_fortran_order ? 1 : width * x_step;

  Picture picture(array.size, array.kind);
  for (size_t y = 0; y < height; ++y) {
    const std::span<vec4> row = picture.row(y);
    for (size_t x = 0; x < width; ++x) {
      const auto sample = [&](size_t channel) {
        return load<Sample>(array.samples + (y * y_step + x * x_step + channel * channel_step) * sizeof(Sample));
      };
      row[x] = convert(sample(0), sample(1), sample(2), array.channels == 4 ? sample(3) : opaque);
    }
  }
  return picture;
}

template <class Code>
Picture convert_integers(const PixelArray& array) {
  if (array.kind == PictureKind::kLinear) fail(ErrorKind::kBadInput, "radiance must be floats, not integers");
  constexpr Code kWhite = std::numeric_limits<Code>::max();
  std::vector<float> linear(size_t{kWhite} + 1);
  for (size_t code = 0; code < linear.size(); ++code) linear[code] = decode_srgb(static_cast<double>(code) / kWhite);
  return convert_pixels(array, kWhite, [&](Code red, Code green, Code blue, Code alpha) {
    return vec4(linear[red], linear[green], linear[blue], 1) * (static_cast<float>(alpha) / kWhite);
  });
}

vec4 decode_display_floats(const vec4& stored) {
  // Clipping would hide every difference between two arrays that run to 255.
  if (glm::any(glm::lessThan(stored, vec4(0))) || glm::any(glm::greaterThan(stored, vec4(1)))) {
    fail(ErrorKind::kBadInput, "the floats of a finished picture must be from 0 to 1");
  }
  return vec4(decode_srgb(stored.x), decode_srgb(stored.y), decode_srgb(stored.z), 1) * stored.w;
}

template <class Real>
Picture convert_floats(const PixelArray& array, Real opaque) {
  return convert_pixels(array, opaque, [&](auto... samples) {
    const vec4 stored(static_cast<float>(samples)...);
    return array.kind == PictureKind::kLinear ? stored : decode_display_floats(stored);
  });
}

/// Imath's own type cannot be copied as bytes.
struct Half {
  uint16_t bits;
  explicit operator float() const { return imath_half_to_float(bits); }
};

}  // namespace

float decode_srgb(double encoded) {
  return static_cast<float>(encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4));
}

double encode_srgb(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

Picture to_picture(const PixelArray& array) {
  switch (array.type) {
    case SampleType::kUint8:
      return convert_integers<uint8_t>(array);
    case SampleType::kUint16:
      return convert_integers<uint16_t>(array);
    case SampleType::kFloat16:
      return convert_floats(array, Half{imath_float_to_half(1)});
    case SampleType::kFloat32:
      return convert_floats(array, 1.0F);
    case SampleType::kFloat64:
      return convert_floats(array, 1.0);
  }
  fail(ErrorKind::kInternal, "a sample type has no conversion");
}

Picture to_picture(const Layer& layer) {
  if (layer.aov == Aov::kColor) return to_picture(PixelArray{layer.pixels.get(), layer.size});
  if (layer.aov != Aov::kHdr) fail(ErrorKind::kUsage, "'{}' is not a picture", aov_info(layer.aov).name);
  return to_picture(PixelArray{layer.pixels.get(), layer.size, PictureKind::kLinear, SampleType::kFloat32});
}

}  // namespace svetlo
