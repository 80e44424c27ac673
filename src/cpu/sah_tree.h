// Builds a wide tree over boxes by the surface area heuristic.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cpu/bvh.h"

namespace svetlo {

/// A box, and two words that travel with it.
struct alignas(32) SahItem {
  vec3 min;
  uint32_t id;
  vec3 max;
  uint32_t tag;
};

struct SahTree {
  std::vector<BvhNode> nodes;  // the first is the root; references count from it
  Box bounds;
  int stack_depth = 0;
};

/// Reorders `items` so that each leaf is a run of at most `max_leaf_size` of them, and asks `make_leaf` for its
/// reference. The result does not depend on the number of threads.
SahTree build_sah_tree(std::span<SahItem> items, uint32_t max_leaf_size,
                       const std::function<uint32_t(Range)>& make_leaf, ThreadPool& pool);

}  // namespace svetlo
