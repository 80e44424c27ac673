// The pieces that a scene's tree is put together from.
#pragma once

#include <vector>

#include "cpu/bvh_records.h"
#include "cpu/sah_tree.h"

namespace svetlo {

inline constexpr SahEffort kFast{.samples = 512, .items_per_bin = 8, .least_overlap = 3e-3F, .least_leaf = 1e-4F};
inline constexpr SahEffort kThorough{.samples = 8192, .items_per_bin = 2, .least_overlap = 1e-5F, .least_leaf = 2e-5F};
inline constexpr uint32_t kNodeLines = sizeof(BvhNode) / kLineBytes;

// The triangles of some parts in one tree.
struct BottomLevel {
  TriangleSource source;
  bool may_cut = true;
  std::vector<uint32_t> parts;
  size_t triangle_count = 0;
  RawArray<SahItem> items;
  SahTree tree;
  uint32_t first_line = 0;
  std::vector<uint32_t> leaf_refs;
};

// Instances, shapes and the root of the shared tree, before their records have a place.
struct TopLevel {
  std::vector<BvhInstance> instances;
  std::vector<BvhShape> shapes;
  std::vector<SahItem> items;  // an id is a kind, and a place in the list of that kind
  SahTree tree;
};

void build_bottom_level(const Geometry& geometry, const BvhOptions& options, BottomLevel& level, ThreadPool& pool);
/// Its first line and its leaves' references must have been chosen.
void write_bottom_level(const BottomLevel& level, const Bvh& bvh, ThreadPool& pool);
/// The records follow the nodes, a line each.
void write_top_level(const TopLevel& top, uint32_t first_line, const Bvh& bvh);

Range nodes_of(const SahTree& tree, uint32_t first_line);
/// Throws an `Error` if references cannot reach so far.
void check_line_count(size_t count);

}  // namespace svetlo
