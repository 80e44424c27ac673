#pragma once

#include <optional>
#include <vector>

#include "cpu/bvh_levels.h"

namespace svetlo {

/// A scene's tree through a clip. What stands still is built once. Each mesh that moves has a tree of its own, and a
/// small top level over all of them is built for each pose.
class MovingBvh {
 public:
  MovingBvh(const Geometry& geometry, const BvhOptions& options, ThreadPool& pool);

  /// With `may_refit`, a deformed mesh keeps its tree until that has decayed. Without it, the result is the same as
  /// that of the constructor, whatever came before.
  void update(const Geometry& geometry, bool may_refit, ThreadPool& pool);

  [[nodiscard]] const Bvh& bvh() const { return bvh_; }
  /// How often the tree of a mesh that moves has been built.
  [[nodiscard]] size_t build_count() const { return build_count_; }

 private:
  struct Tree {
    uint32_t instance = 0;  // that it is made from
    Range room;             // in lines
    Range nodes;
    Box bounds;
    int depth = 0;
    double built_cost = 0;
    std::optional<uint64_t> version;
    bool is_refitted = false;

    [[nodiscard]] uint32_t root() const { return make_ref(kRefNode, room.first); }
  };
  struct Mover {
    uint32_t instance;
    uint32_t tree;
  };

  bool refit(Tree& tree, const Geometry& geometry, ThreadPool& pool);
  void build(std::span<Tree* const> trees, std::span<BottomLevel> levels, const Geometry& geometry, ThreadPool& pool);
  void build_top(const Geometry& geometry, ThreadPool& pool);
  void make_room(std::span<const std::pair<Range*, size_t>> wanted);

  Bvh bvh_;
  uint32_t still_root_;
  int still_depth_;
  size_t still_lines_;
  size_t used_lines_;
  std::vector<Tree> trees_;
  std::vector<Mover> movers_;
  Tree flat_;  // in render space, for instances that rays cannot be taken into
  Range top_room_;
  std::optional<uint64_t> version_;
  size_t build_count_ = 0;
};

}  // namespace svetlo
