// The dialect's tables: rows of four-word records that any lane of any thread may reach.
#pragma once

#include <atomic>

#include "cpu/simd/fetch.h"
#include "cpu/simd/image_access.h"

SIMD_BEGIN

/// The index must be valid in every lane.
SIMD_INLINE UVec4 fetch_record(Image table, Pixel at, Uint index) {
  return fetch(Buffer<uvec4>{reinterpret_cast<const uvec4*>(at.tile->images[table.binding].base)}, index);
}

SIMD_INLINE void change_records(Bool condition, Image table, Pixel at, Uint index, const UVec4& value,
                                const auto& change) {
  uint32_t* words = at.tile->images[table.binding].base;
  const Spilled indices(index);
  const Spilled<uint32_t> values[4] = {Spilled(value.x), Spilled(value.y), Spilled(value.z), Spilled(value.w)};
  // An atomic waits for its line before the next may ask for its own.
  for (uint32_t lanes = lane_bits(condition); lanes != 0;)
    __builtin_prefetch(words + size_t{4} * indices[pop_bit(lanes)], 1);
  for (uint32_t lanes = lane_bits(condition); lanes != 0;) {
    const int lane = pop_bit(lanes);
    change(words + size_t{4} * indices[lane],
           uvec4(values[0][lane], values[1][lane], values[2][lane], values[3][lane]));
  }
}

/// Only for a record that no other pixel of the pass reaches.
SIMD_INLINE void store_record(Bool condition, Image table, Pixel at, Uint index, const UVec4& value) {
  change_records(condition, table, at, index, value,
                 [](uint32_t* record, const uvec4& words) SIMD_LAMBDA { std::memcpy(record, &words, sizeof words); });
}

// The order of these two does not matter, so neither does the number of threads.

/// Each word becomes the greater of the two.
SIMD_INLINE void raise_record(Bool condition, Image table, Pixel at, Uint index, const UVec4& value) {
  change_records(condition, table, at, index, value, [](uint32_t* record, const uvec4& words) SIMD_LAMBDA {
    for (int i = 0; i < 4; ++i) {
      const std::atomic_ref word(record[i]);
      for (uint32_t seen = word.load(std::memory_order_relaxed); seen < words[i];) {
        if (word.compare_exchange_weak(seen, words[i], std::memory_order_relaxed)) break;
      }
    }
  });
}

/// No word may overflow.
SIMD_INLINE void add_to_record(Bool condition, Image table, Pixel at, Uint index, const UVec4& value) {
  change_records(condition, table, at, index, value, [](uint32_t* record, const uvec4& words) SIMD_LAMBDA {
    for (int i = 0; i < 4; i += 2) {
      std::atomic_ref(*reinterpret_cast<uint64_t*>(record + i))
          .fetch_add(uint64_t{words[i + 1]} << 32 | words[i], std::memory_order_relaxed);
    }
  });
}

SIMD_END
