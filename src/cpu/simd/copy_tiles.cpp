// Takes finished tiles out of the cache: to a whole frame's planes, or to the host's rows of interleaved channels.
#include <cstring>

#include "cpu/simd/entry_points.h"
#include "cpu/simd/image_access.h"

SIMD_BEGIN
namespace {

// Takes a tile's strip of one channel to four rows.
SIMD_INLINE void transpose_strip(const uint32_t* strip, uint32_t (&rows)[kStripRows][kTileSide]) {
  for (int x = 0; x < kTileSide; x += kLanes) {
    hn::Vec<UintTag> row[kStripRows];
    hn::LoadInterleaved4(UintTag(), strip + x * kStripRows, row[0], row[1], row[2], row[3]);
    for (int y = 0; y < kStripRows; ++y) store_lanes(rows[y] + x, row[y]);
  }
}

}  // namespace

void stream_tile(const Tile& tile, const ImageView& from, const ImageView& to, int channels, bool edges_only) {
  constexpr int kStrips = kTileSide / kStripRows;
  // A small picture's planes are worth keeping in the last cache.
  constexpr int kMaxCachedPixels = 1 << 18;
  const bool is_cached = tile.picture.x * tile.picture.y <= kMaxCachedPixels;
  for (int channel = 0; channel < channels; ++channel) {
    for (int strip = 0; strip * kStripRows < tile.size.y; ++strip) {
      if (is_cached) {
        std::memcpy(to.column(0, strip, channel), from.column(0, strip, channel),
                    sizeof(uint32_t) * kTileSide * kStripRows);
        continue;
      }
      const int step = edges_only && strip > 0 && strip < kStrips - 1 ? kTileSide - 4 : 4;
      for (int x = 0; x < kTileSide; x += step) {
        for (int i = 0; i < 4 * kStripRows; i += kLanes) {
          hn::Stream(load_lanes(from.column(x, strip, channel) + i).v, UintTag(), to.column(x, strip, channel) + i);
        }
      }
    }
  }
}

bool is_constant(const Tile& tile, const ImageView& image, uint32_t mask) {
  const Uint first = *image.base;
  for (int strip = 0; strip * kStripRows < tile.size.y; ++strip) {
    Uint difference = 0U;
    for (int x = 0; x < tile.size.x; x += kBlockColumns) {
      const Pixel at{&tile, x, strip};
      difference = difference | select(is_inside(at, 0, 0), load_lanes(image.column(x, strip, 0)) ^ first, 0U);
    }
    if (any_lane((difference & mask) != 0U)) return false;
  }
  return true;
}

void run(const ReadBackParams& params, const Tile& tile, Worker& /*worker*/) {
  const ImageView& image = tile.images[params.source.binding];
  const int channels = params.channels;
  alignas(64) uint32_t rows[kStripRows][kTileSide];
  for (int strip = 0; strip * kStripRows < tile.size.y; ++strip) {
    for (int channel = 0; channel < channels; ++channel) {
      transpose_strip(image.column(0, strip, channel), rows);
      for (int y = 0; y < std::min(kStripRows, tile.size.y - strip * kStripRows); ++y) {
        const size_t pixel = size_t{1} * (tile.origin.y + strip * kStripRows + y) * tile.picture.x + tile.origin.x;
        uint32_t* destination = static_cast<uint32_t*>(params.destination) + pixel * channels + channel;
        if (channels == 1 && tile.size.x == kTileSide) {
          std::memcpy(destination, rows[y], sizeof rows[y]);
        } else {
          for (int x = 0; x < tile.size.x; ++x) destination[x * channels] = rows[y][x];
        }
      }
    }
  }
}

SIMD_END
