#pragma once

#include <climits>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/math.h"
#include "svetlo/frame.h"

namespace svetlo {

/// How many pixels a set has, and the box round them.
struct Footprint {
  uint64_t area = 0;
  ivec2 min{INT_MAX};
  ivec2 max{INT_MIN};  // inclusive

  void add(const Footprint& other) {
    area += other.area;
    min = glm::min(min, other.min);
    max = glm::max(max, other.max);
  }
};

/// Some of a picture's pixels, as runs down its columns, left to right.
struct Mask {
  Size size;
  std::vector<uint32_t> edges;  // where each run starts, and where it has ended

  [[nodiscard]] Footprint footprint() const;
  /// The `counts` of COCO's compressed run-length encoding.
  [[nodiscard]] std::string coco_counts() const;
  /// 255 inside, and 0 outside.
  void write_png(const std::filesystem::path& path) const;
};

inline constexpr uint32_t kNoMask = UINT32_MAX;

/// Sorts the pixels of an `instance` layer into `count` disjoint masks. `mask_of_id` has an entry for each id, 0 too.
std::vector<Mask> split_into_masks(const Layer& instance, std::span<const uint32_t> mask_of_id, size_t count);

/// Of the pixels with an id that lie within `margin` of the layer's sides, counted from the corner inside that margin.
Footprint footprint_in_margin(const Layer& instance, ivec2 margin);

}  // namespace svetlo
