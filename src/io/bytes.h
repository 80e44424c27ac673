#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "core/memory.h"

namespace svetlo {

static_assert(std::endian::native == std::endian::little, "glTF, zip and .npy numbers are copied as they lie");

using Bytes = std::span<const std::byte>;

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// The little-endian value at any alignment.
template <class T>
T load(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof(T));
  return value;
}

/// A range of bytes that keeps the block around it alive.
class SharedBytes {
 public:
  SharedBytes() = default;
  SharedBytes(Block block, size_t size) : block_(std::move(block)), span_(block_.get(), size) {}

  [[nodiscard]] Bytes span() const { return span_; }
  [[nodiscard]] size_t size() const { return span_.size(); }

  /// The caller has checked that the range lies inside.
  [[nodiscard]] SharedBytes slice(size_t offset, size_t size) const {
    SharedBytes part = *this;
    part.span_ = span_.subspan(offset, size);
    return part;
  }

 private:
  std::shared_ptr<std::byte> block_;
  Bytes span_;
};

}  // namespace svetlo
