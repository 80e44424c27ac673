// Cuts the boxes of large triangles into pieces before a tree is built, so that they overlap less of their
// neighbours (Karras and Aila, "Fast Parallel Construction of High-Quality Bounding Volume Hierarchies", section 4).
#pragma once

#include <array>
#include <functional>

#include "cpu/sah_tree.h"

namespace svetlo {

/// Room for this many more items must follow the triangles'.
constexpr size_t most_extra_pieces(size_t triangles) { return triangles / 4; }

/// `items` starts with a box for each of `count` triangles. Returns how many items there are afterwards.
size_t presplit(std::span<SahItem> items, size_t count,
                const std::function<std::array<vec3, 3>(const SahItem&)>& corners_of);

}  // namespace svetlo
