#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "io/json.h"

namespace svetlo::gltf {

/// The elements of one array that are in use, numbered afresh in order of first use.
class Selection {
 public:
  /// Returns the element's new number.
  uint32_t add(const Json& element) {
    const auto [entry, is_new] = numbers_.try_emplace(element.index(), elements_.size());
    if (is_new) elements_.push_back(element);
    return entry->second;
  }

  [[nodiscard]] const std::vector<Json>& elements() const { return elements_; }

 private:
  std::unordered_map<uint32_t, uint32_t> numbers_;
  std::vector<Json> elements_;
};

}  // namespace svetlo::gltf
