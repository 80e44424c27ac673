// The CPU's texture formats. Every level has a border of one texel that holds what the sampler's wrap mode would find
// there, so that a bilinear footprint is always two runs of two texels.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/params/types.h"
#include "scene/model.h"

namespace svetlo {

/// A texel is a colour word, and a data word if `words` is 2.
///
/// The colour word holds the square roots of linear RGB in 10 bits each: finer than 8-bit sRGB at every level, and
/// decoded by one multiplication, which makes it cheap to filter in linear light. Its top two bits weigh the texel when
/// mip maps are made. The data word holds four linear bytes.
struct Texture {
  uint32_t* texels = nullptr;
  Size size;
  int levels = 0;
  int words = 1;
  Sampler sampler;
  SmallTable level_start{};  // in texels

  [[nodiscard]] Size level_size(int level) const {
    return {std::max(size.width >> level, 1), std::max(size.height >> level, 1)};
  }
  /// The first texel inside the border; `y` may be -1 or the height.
  [[nodiscard]] uint32_t* row(int level, int y) const {
    return texels + (level_start.values[level] + ptrdiff_t{y + 1} * (level_size(level).width + 2) + 1) * words;
  }
};

/// One byte of alpha for each texel. It has no mip maps: they would thin out distant leaves, and make the rasteriser
/// and rays disagree.
struct Mask {
  uint8_t* texels = nullptr;
  Size size;
  Sampler sampler;

  [[nodiscard]] uint8_t* row(int y) const { return texels + ptrdiff_t{y + 1} * (size.width + 2) + 1; }
};

/// RGBA8 pixels of the images that a recipe names; null where it names none.
struct TextureSources {
  const uint32_t* color = nullptr;
  const uint32_t* normal = nullptr;
  const uint32_t* occlusion = nullptr;
  const uint32_t* metallic_roughness = nullptr;
};

}  // namespace svetlo
