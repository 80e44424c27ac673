// A binary tree by binned SAH (Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies"), collapsed into
// the cheapest wide one by dynamic programming (Ylitie et al., "Efficient Incoherent Ray Traversal on GPUs Through
// Compressed Wide BVHs").
#include "cpu/sah_tree.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

namespace svetlo {
namespace {

constexpr int kMaxBins = 32;
constexpr uint32_t kParallelItems = 4096;
// Deeper than this, SAH is being led astray; halving by count bounds the recursion.
constexpr int kMaxSahDepth = 64;
// In visits of a node. A full leaf costs little more than a small one.
constexpr float kLeafCost = 2.0F;
constexpr float kItemCost = 0.08F;

using Quad = float __attribute__((vector_size(16)));
using IntQuad = int32_t __attribute__((vector_size(16)));

Quad load_point(const vec3& point) {
  IntQuad words;
  std::memcpy(&words, &point, sizeof words);  // the fourth word is the item's id or tag
  return std::bit_cast<Quad>(words & IntQuad{-1, -1, -1, 0});
}

struct Bounds {
  Quad min = Quad{} + kInfinity;
  Quad max = Quad{} - kInfinity;

  static Bounds of(const SahItem& item) { return {load_point(item.min), load_point(item.max)}; }
  void add(const Bounds& other) {
    min = min < other.min ? min : other.min;
    max = max > other.max ? max : other.max;
  }
  [[nodiscard]] Quad twice_centre() const { return min + max; }
  [[nodiscard]] float half_area() const {
    const Quad size = max - min;
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
  }
};

struct Group {
  Range items;
  Bounds bounds;
  Bounds centres;

  void add(const Bounds& item) {
    bounds.add(item);
    centres.add({item.twice_centre(), item.twice_centre()});
  }
};

struct BinaryNode {
  Bounds bounds;
  Range items;
  uint32_t first_child;  // 0 if it was not split
  bool best_as_leaf;
  std::array<float, kBvhWidth> cost;  // of this subtree, given i + 1 of a wide node's slots
};

class Builder {
 public:
  Builder(std::span<SahItem> items, uint32_t max_leaf_size, ThreadPool& pool)
      : items_(items), max_leaf_size_(max_leaf_size), pool_(pool), nodes_(2 * items.size()) {
    build(0, measure({0, static_cast<uint32_t>(items.size())}), 0);
  }

  [[nodiscard]] const BinaryNode& node(uint32_t index) const { return nodes_[index]; }

  // Lists the subtrees that make the best use of `slots` slots.
  void choose_children(uint32_t index, int slots, bool must_split, std::vector<uint32_t>& chosen) const {
    const BinaryNode& parent = nodes_[index];
    if (parent.first_child == 0 || (!must_split && parent.cost[slots - 1] == parent.cost[0])) {
      chosen.push_back(index);
      return;
    }
    const int left_slots = best_share(parent, slots).second;
    choose_children(parent.first_child, left_slots, false, chosen);
    choose_children(parent.first_child + 1, slots - left_slots, false, chosen);
  }

 private:
  [[nodiscard]] Group measure(Range range) const {
    Group group{range};
    for (const SahItem& item : items_.subspan(range.first, range.count)) group.add(Bounds::of(item));
    return group;
  }

  [[nodiscard]] std::pair<float, int> best_share(const BinaryNode& parent, int slots) const {
    const BinaryNode* children = &nodes_[parent.first_child];
    std::pair best{kInfinity, 1};
    for (int left = 1; left < slots; ++left) {
      const float cost = children[0].cost[left - 1] + children[1].cost[slots - left - 1];
      if (cost < best.first) best = {cost, left};
    }
    return best;
  }

  // A part-filled leaf costs what a full one does.
  [[nodiscard]] float visits(uint32_t count) const {
    return static_cast<float>(max_leaf_size_ > 1 ? divide_up<uint32_t>(count, kMaxLeafTriangles) : count);
  }

  std::array<Group, 2> split(const Group& group, int depth) {
    const std::span<SahItem> items = items_.subspan(group.items.first, group.items.count);
    const int bin_count = std::min<int>(kMaxBins, 4 + items.size() / 8);
    const Quad extent = group.centres.max - group.centres.min;
    const Quad scale = extent > 1e-30F ? static_cast<float>(bin_count) * 0.9999F / extent : Quad{};
    const auto bins_of = [&](const Bounds& item) {
      return __builtin_convertvector((item.twice_centre() - group.centres.min) * scale, IntQuad);
    };

    struct Bin {
      Bounds bounds;
      uint32_t count = 0;
    };
    // Most groups are small, so only the bins in use are set up.
    alignas(Bin) std::byte storage[sizeof(Bin) * kMaxBins * 3];
    Bin* bins = reinterpret_cast<Bin*>(storage);
    std::uninitialized_default_construct_n(bins, bin_count * 3);
    for (const SahItem& item : items) {
      const Bounds bounds = Bounds::of(item);
      const IntQuad index = bins_of(bounds);
      for (int axis = 0; axis < 3; ++axis) {
        Bin& bin = bins[index[axis] * 3 + axis];
        bin.bounds.add(bounds);
        ++bin.count;
      }
    }

    float best_cost = kInfinity;
    int best_axis = -1;
    int best_bin = 0;
    for (int axis = 0; axis < 3 && depth < kMaxSahDepth; ++axis) {
      if (scale[axis] == 0) continue;
      std::array<float, kMaxBins> upper_cost;
      Bin upper;
      for (int bin = bin_count - 1; bin > 0; --bin) {
        upper.bounds.add(bins[bin * 3 + axis].bounds);
        upper.count += bins[bin * 3 + axis].count;
        upper_cost[bin] = upper.bounds.half_area() * visits(upper.count);
      }
      Bin lower;
      for (int bin = 1; bin < bin_count; ++bin) {
        lower.bounds.add(bins[(bin - 1) * 3 + axis].bounds);
        lower.count += bins[(bin - 1) * 3 + axis].count;
        const float cost = lower.bounds.half_area() * visits(lower.count) + upper_cost[bin];
        if (cost < best_cost) std::tie(best_cost, best_axis, best_bin) = std::tuple(cost, axis, bin);
      }
    }

    uint32_t lower_count = items.size() / 2;
    if (best_axis >= 0) {
      // Lomuto's partition, which has no branch to mispredict.
      lower_count = 0;
      for (SahItem& item : items) {
        const bool is_lower = bins_of(Bounds::of(item))[best_axis] < best_bin;
        std::swap(item, items[lower_count]);
        lower_count += is_lower ? 1 : 0;
      }
    }
    return {measure({group.items.first, lower_count}),
            measure({group.items.first + lower_count, group.items.count - lower_count})};
  }

  void build(uint32_t index, const Group& group, int depth) {
    BinaryNode& node = nodes_[index];
    const uint32_t count = group.items.count;
    const float area = group.bounds.half_area();
    node = {group.bounds, group.items, 0, true};
    node.cost.fill(area * (kLeafCost + kItemCost * static_cast<float>(count)));
    if (count <= divide_up(max_leaf_size_, 2U)) return;

    const std::array<Group, 2> halves = split(group, depth);
    node.first_child = node_count_.fetch_add(2, std::memory_order_relaxed);
    const auto build_half = [&](size_t half) { build(node.first_child + half, halves[half], depth + 1); };
    if (count >= kParallelItems) {
      pool_.for_each(2, build_half);
    } else {
      build_half(0);
      build_half(1);
    }

    std::array<float, 2 * kBvhWidth> shared;  // by slots - 2
    shared.fill(kInfinity);
    const BinaryNode* children = &nodes_[node.first_child];
    for (uint32_t left = 0; left < std::min<uint32_t>(kBvhWidth - 1, children[0].items.count); ++left) {
      for (int right = 0; right < kBvhWidth; ++right) {
        shared[left + right] = std::min(shared[left + right], children[0].cost[left] + children[1].cost[right]);
      }
    }
    const float as_node = area + shared[kBvhWidth - 2];
    node.best_as_leaf = count <= max_leaf_size_ && node.cost[0] <= as_node;
    if (!node.best_as_leaf) node.cost[0] = as_node;
    for (int i = 1; i < kBvhWidth; ++i) node.cost[i] = std::min(node.cost[i - 1], shared[i - 1]);
  }

  std::span<SahItem> items_;
  uint32_t max_leaf_size_;
  ThreadPool& pool_;
  RawArray<BinaryNode> nodes_;
  std::atomic<uint32_t> node_count_ = 1;
};

Box padded(const Bounds& bounds) {
  const Box box{{bounds.min[0], bounds.min[1], bounds.min[2]}, {bounds.max[0], bounds.max[1], bounds.max[2]}};
  const float padding = largest(glm::max(glm::abs(box.min), glm::abs(box.max))) * kBoxPadding;
  return {box.min - padding, box.max + padding};
}

BvhNode empty_node() {
  BvhNode node{};
  for (int plane = 0; plane < 6; ++plane) std::ranges::fill(node.planes[plane], plane < 3 ? 1e30F : -1e30F);
  return node;
}

// Returns the depth of stack that the subtree needs.
int emit(const Builder& builder, uint32_t binary, const std::function<uint32_t(Range)>& make_leaf, SahTree& tree) {
  const size_t index = tree.nodes.size();
  tree.nodes.push_back(empty_node());
  std::vector<uint32_t> chosen;
  builder.choose_children(binary, kBvhWidth, true, chosen);
  int deepest = 0;
  for (size_t slot = 0; slot < chosen.size(); ++slot) {
    const BinaryNode& child = builder.node(chosen[slot]);
    const Box box = padded(child.bounds);
    for (int axis = 0; axis < 3; ++axis) {
      tree.nodes[index].planes[axis][slot] = box.min[axis];
      tree.nodes[index].planes[axis + 3][slot] = box.max[axis];
    }
    tree.nodes[index].children[slot] =
        child.best_as_leaf ? make_leaf(child.items) : make_ref(kRefNode, tree.nodes.size());
    if (!child.best_as_leaf) deepest = std::max(deepest, emit(builder, chosen[slot], make_leaf, tree));
  }
  return deepest + static_cast<int>(chosen.size());
}

}  // namespace

SahTree build_sah_tree(std::span<SahItem> items, uint32_t max_leaf_size,
                       const std::function<uint32_t(Range)>& make_leaf, ThreadPool& pool) {
  if (items.empty()) return {.nodes = {empty_node()}};
  const Builder builder(items, max_leaf_size, pool);
  SahTree tree{.bounds = padded(builder.node(0).bounds)};
  tree.stack_depth = emit(builder, 0, make_leaf, tree);
  return tree;
}

}  // namespace svetlo
