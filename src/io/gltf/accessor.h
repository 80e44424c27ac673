#pragma once

#include <cstdint>
#include <vector>

#include "io/gltf/document.h"

namespace svetlo::gltf {

enum class ComponentType { kInt8 = 5120, kUint8, kInt16, kUint16, kUint32 = 5125, kFloat };

struct Range {
  size_t first = 0;
  size_t count = 0;
};

/// What a field expects of the accessor that it names.
struct Usage {
  int min_components;
  int max_components;
  bool always_normalized = false;  // integers are fractions even if the file forgets to say so
};

inline constexpr Usage kScalar{1, 1};
inline constexpr Usage kVec2{2, 2};
inline constexpr Usage kVec3{3, 3};
inline constexpr Usage kVec4{4, 4};
inline constexpr Usage kMat4{16, 16};
inline constexpr Usage kColor{3, 4, true};
inline constexpr Usage kJointWeights{4, 4, true};

/// The elements of an accessor that compression kept elsewhere, with no gaps between them.
struct Unpacked {
  SharedBytes bytes;
  ComponentType type;
  int components;
};

/// A typed array whose every byte has been found to lie inside its buffer. Construction allocates nothing for it.
class Accessor {
 public:
  /// `reference` is the field that holds the accessor's index. `unpacked` takes the place of its buffer view, and must
  /// outlive it.
  Accessor(const Document& document, const Json& reference, Usage usage, const Unpacked* unpacked = nullptr);

  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] int components() const { return dense_.components; }

  /// Finite values, as `float`, a float vector or a matrix. Components that the accessor lacks are 1.
  template <class Element>
  [[nodiscard]] std::vector<Element> read(Range range) const;

  [[nodiscard]] std::vector<uint32_t> read_indices() const;

 private:
  /// Elements in memory. Without data, all are zero.
  struct Array {
    const std::byte* data = nullptr;
    size_t stride = 0;
    ComponentType type = ComponentType::kFloat;
    int components = 1;
    bool normalized = false;

    [[nodiscard]] size_t element_size() const;
    void locate(const Document& document, const Json& owner, size_t count);
    template <class Element>
    std::vector<Element> convert(Range range) const;
  };

  template <class Element>
  std::vector<Element> read_with_sparse(Range range) const;

  Json reference_;
  Json json_;
  size_t count_;
  Array dense_;
  size_t sparse_count_ = 0;
  Array sparse_indices_;
  Array sparse_values_;
};

}  // namespace svetlo::gltf
