// The farthest depth in each 4x4 block of a tile, for occlusion culling.
#pragma once

#include "cpu/simd/reduce.h"
#include "cpu/tile.h"

SIMD_BEGIN

inline constexpr int kBlockSide = 4;
/// 4x4 blocks: one lane each, laid out as a block's pixels are.
inline constexpr int kRegionSide = 16;
inline constexpr int kTileRegions = kTileSide / kRegionSide;

/// Pixels of a tile, inclusive.
struct Rect {
  int left, top, right, bottom;
};

/// Column and row of each of a group's sixteen lanes.
SIMD_INLINE Int group_column(int part) { return (lane_index() + part * kLanes) >> 2; }
SIMD_INLINE Int group_row() { return lane_index() & 3; }

/// Of sixteen blocks that start at block column `column` in band `band`, those that touch `rect`.
SIMD_INLINE uint32_t blocks_in(const Rect& rect, int column, int band) {
  const int first_row = std::max(rect.top / kBlockSide - band * 4, 0);
  const int last_row = std::min(rect.bottom / kBlockSide - band * 4, 3);
  const int first_column = std::max(rect.left / kBlockSide - column, 0);
  const int last_column = std::min(rect.right / kBlockSide - column, 3);
  return (((2U << last_row) - (1U << first_row)) * 0x1111U) & ((16U << (4 * last_column)) - (1U << (4 * first_column)));
}

/// Values are recomputed only when a test needs them to be; a stale one is too far, which is safe.
class HiZ {
 public:
  explicit HiZ(const ImageView& depth) : depth_(depth) {
    for (auto& band : farthest_) std::fill(std::begin(band), std::end(band), -kInfinity);
  }

  /// Sixteen blocks from block column `column` of a band of sixteen rows.
  [[nodiscard]] SIMD_INLINE Float farthest(int column, int band, int part) const {
    return load_lanes(farthest_[band] + column * 4 + part * kLanes);
  }

  SIMD_INLINE void mark_changed(const Rect& rect) { stale_ |= regions_in(rect); }

  /// Whether something at depth `key` could show in `rect`.
  SIMD_INLINE bool may_show(const Rect& rect, float key) {
    for (uint32_t regions = regions_in(rect); regions != 0;) {
      const int region = pop_bit(regions);
      const int column = region / kTileRegions * 4;
      const int band = region % kTileRegions;
      const uint32_t blocks = blocks_in(rect, column, band);
      if ((blocks_behind(column, band, key) & blocks) == 0) continue;
      if ((stale_ >> region & 1) == 0) return true;
      refresh(column, band);
      stale_ &= ~(1U << region);
      if ((blocks_behind(column, band, key) & blocks) != 0) return true;
    }
    return false;
  }

 private:
  static_assert(kTileRegions == 4);

  SIMD_INLINE static uint32_t regions_in(const Rect& rect) {
    return blocks_in({rect.left / 4, rect.top / 4, rect.right / 4, rect.bottom / 4}, 0, 0);
  }

  [[nodiscard]] SIMD_INLINE uint32_t blocks_behind(int column, int band, float key) const {
    uint32_t blocks = 0;
    for (int part = 0; part < kGroupVectors; ++part)
      blocks |= lane_bits(farthest(column, band, part) <= key) << (part * kLanes);
    return blocks;
  }

  SIMD_INLINE void refresh(int column, int band) {
    const auto load = [&](int index) SIMD_LAMBDA {
      const int block = index / kGroupVectors;
      return as_float(load_lanes(depth_.column((column + block / 4) * kBlockSide, band * 4 + block % 4, 0) +
                                 index % kGroupVectors * kLanes));
    };
    reduce_sixteen_groups<Extreme::kMin>(load, farthest_[band] + column * 4);
  }

  const ImageView depth_;
  uint32_t stale_ = 0;
  alignas(64) float farthest_[kTileRegions][kTileSide + 16];  // a read may start in the last column
};

SIMD_END
