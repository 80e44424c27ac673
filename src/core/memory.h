#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace svetlo {

/// Frees what `allocate_block` returned.
struct BlockDeleter {
  size_t bytes = 0;
  void operator()(std::byte* block) const;
};
using Block = std::unique_ptr<std::byte, BlockDeleter>;

/// Uninitialised memory on a cache line. Large blocks ask for huge pages: faulting in a texture 4 kB at a time costs
/// more than decoding it.
Block allocate_block(size_t bytes);

/// A fixed-size array that skips the zeroing pass which `std::vector` makes.
template <class T>
class RawArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  RawArray() = default;
  explicit RawArray(size_t size) : block_(allocate_block(size * sizeof(T))) {}

  /// Makes room for `size` elements. The contents are lost if it has to grow.
  void ensure(size_t size) {
    if (size > this->size()) *this = RawArray(size);
  }
  [[nodiscard]] size_t size() const { return block_ ? block_.get_deleter().bytes / sizeof(T) : 0; }
  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(block_.get()); }
  [[nodiscard]] std::span<T> span() const { return {data(), size()}; }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  Block block_;
};

/// The most memory that the process has held at once.
size_t peak_resident_bytes();

}  // namespace svetlo
