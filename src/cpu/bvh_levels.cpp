#include "cpu/bvh_levels.h"

#include <numeric>

#include "core/fail.h"

namespace svetlo {
namespace {

constexpr size_t kItemGrain = 8192;
constexpr size_t kLeafGrain = 128;
constexpr size_t kMaxLines = size_t{1} << (32 - kRefKindBits);
constexpr size_t kMaxTriangles = size_t{1} << 27;

void write_nodes(const SahTree& tree, uint32_t first_line, std::span<const uint32_t> leaf_refs, const Bvh& bvh) {
  const auto ref_of = [&](uint32_t index) { return make_ref(kRefNode, first_line + index * kNodeLines); };
  for (uint32_t index = 0; index < tree.nodes.size(); ++index) {
    BvhNode& node = bvh.at<BvhNode>(ref_of(index)) = tree.nodes[index];
    for (uint32_t& child : std::span(node.children, node.child_count()))
      child = kind_of(child) == kRefNode ? ref_of(line_of(child)) : leaf_refs[line_of(child)];
  }
}

}  // namespace

void build_bottom_level(const Geometry& geometry, const BvhOptions& options, BottomLevel& level, ThreadPool& pool) {
  const size_t count = level.triangle_count;
  if (count > kMaxTriangles)
    fail(ErrorKind::kLimit, "rays would meet {} distinct triangles; the limit is {}", count, kMaxTriangles);
  // Pieces of triangles take the room after them.
  level.items = RawArray<SahItem>(count + (level.may_cut ? count / (options.is_thorough ? 2 : 8) : 0));
  const std::span<SahItem> items = level.items.span();
  std::vector<size_t> starts(level.parts.size());
  std::transform_exclusive_scan(level.parts.begin(), level.parts.end(), starts.begin(), size_t{0}, std::plus(),
                                [&](uint32_t part) { return triangles_of(geometry, part).count; });
  pool.for_each(level.parts.size(), [&](size_t index) {
    const Range triangles = triangles_of(geometry, level.parts[index]);
    pool.for_ranges(triangles.count, kItemGrain, [&](size_t begin, size_t end) {
      level.source.write_items(level.parts[index], triangles.first + begin,
                               items.subspan(starts[index] + begin, end - begin));
    });
  });

  const SahSource source{kBvhWidth, std::bind_front(&TriangleSource::fits_leaf, level.source),
                         [&](std::span<const SahItem> some) { level.source.prefetch(some, &SahItem::id); },
                         std::bind_front(&TriangleSource::corners, level.source)};
  level.tree = build_sah_tree(items, count, source, options.is_thorough ? kThorough : kFast, pool);
}

Range nodes_of(const SahTree& tree, uint32_t first_line) {
  return {first_line / kNodeLines, static_cast<uint32_t>(tree.nodes.size())};
}

void write_bottom_level(const BottomLevel& level, const Bvh& bvh, ThreadPool& pool) {
  write_nodes(level.tree, level.first_line, level.leaf_refs, bvh);
  const auto items_of = [&](size_t leaf) {
    return level.items.span().subspan(level.tree.leaves[leaf].first, level.tree.leaves[leaf].count);
  };
  pool.for_ranges(level.leaf_refs.size(), kLeafGrain, [&](size_t begin, size_t end) {
    for (size_t leaf = begin; leaf < end; ++leaf) level.source.prefetch(items_of(leaf), &SahItem::id);
    for (size_t leaf = begin; leaf < end; ++leaf)
      level.source.write_leaf(items_of(leaf), bvh.at<BvhLeaf>(level.leaf_refs[leaf]));
  });
}

void write_top_level(const TopLevel& top, uint32_t first_line, const Bvh& bvh) {
  uint32_t line = first_line + top.tree.nodes.size() * kNodeLines;
  std::vector<uint32_t> refs;
  for (const Range leaf : top.tree.leaves) {
    const uint32_t id = top.items[leaf.first].id;
    const uint32_t ref = refs.emplace_back(kind_of(id) == kRefNode ? id : make_ref(kind_of(id), line++));
    if (kind_of(id) == kRefInstance) bvh.at<BvhInstance>(ref) = top.instances[line_of(id)];
    if (kind_of(id) == kRefShape) bvh.at<BvhShape>(ref) = top.shapes[line_of(id)];
  }
  write_nodes(top.tree, first_line, refs, bvh);
}

void check_line_count(size_t count) {
  if (count > kMaxLines)
    fail(ErrorKind::kLimit, "the ray tracing tree would take {} bytes; the limit is {}", count * kLineBytes,
         kMaxLines * kLineBytes);
}

}  // namespace svetlo
