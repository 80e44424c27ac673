#include "cpu/moving_bvh.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace svetlo {
namespace {

// A refitted tree is built again once rays would take this many times as long in it as they did when it was new.
constexpr double kMaxDecay = 1.3;
constexpr size_t kInstanceGrain = 1024;

double half_area(const Box& box) {
  const dvec3 size = box.extent();
  return size.x * (size.y + size.z) + size.y * size.z;
}

// The surface area heuristic: how many records a ray through the root visits.
double cost_of(const Bvh& bvh, Range nodes) {
  const std::span<const BvhNode> list(&bvh.at<BvhNode>(0) + nodes.first, nodes.count);
  double area = 0;
  for (const BvhNode& node : list) {
    for (int child = 0, count = node.child_count(); child < count; ++child) area += half_area(node.box(child));
  }
  return 1 + area / std::max(half_area(list.front().bounds()), 1e-300);
}

void add_parts(const Geometry& geometry, const PlacedMesh& instance, BottomLevel& level) {
  for (uint32_t part = instance.parts.first; part < instance.parts.end(); ++part) {
    level.parts.push_back(part);
    level.triangle_count += triangles_of(geometry, part).count;
  }
}

}  // namespace

MovingBvh::MovingBvh(const Geometry& geometry, const BvhOptions& options, ThreadPool& pool)
    : bvh_(build_bvh(geometry, pool, options)),
      still_root_(bvh_.root),
      still_depth_(bvh_.stack_depth),
      still_lines_(bvh_.bytes() / kLineBytes),
      used_lines_(round_up<size_t>(still_lines_, kNodeLines)) {
  std::map<uint32_t, uint32_t> mesh_trees;
  for (uint32_t index = 0; index < geometry.instances.size(); ++index) {
    const PlacedMesh& instance = geometry.instances[index];
    if (!instance.moves || instance.parts.count == 0) continue;
    const auto [entry, is_new] = mesh_trees.try_emplace(instance.mesh, trees_.size());
    if (is_new) trees_.push_back({index});
    movers_.push_back({index, entry->second});
  }
  update(geometry, false, pool);
}

void MovingBvh::update(const Geometry& geometry, bool may_refit, ThreadPool& pool) {
  const bool must_rebuild = !may_refit && std::ranges::any_of(trees_, &Tree::is_refitted);
  if (movers_.empty() || (version_ == geometry.version && !must_rebuild)) return;

  std::vector<uint8_t> is_stale(trees_.size());
  pool.for_each(trees_.size(), [&](size_t index) {
    Tree& tree = trees_[index];
    const uint64_t version = geometry.version_of(geometry.instances[tree.instance]);
    const bool is_good = tree.version == version ? may_refit || !tree.is_refitted
                                                 : tree.version && may_refit && refit(tree, geometry, pool);
    is_stale[index] = is_good ? 0 : 1;
    tree.version = version;
  });

  std::vector<Tree*> stale{&flat_};
  std::vector<BottomLevel> levels;
  levels.push_back({TriangleSource(geometry)});
  for (const Mover& mover : movers_) {
    const PlacedMesh& instance = geometry.instances[mover.instance];
    if (instance.is_visible && is_flattened(instance.render_from_mesh)) add_parts(geometry, instance, levels[0]);
  }
  for (size_t index = 0; index < trees_.size(); ++index) {
    if (is_stale[index] == 0) continue;
    const PlacedMesh& instance = geometry.instances[trees_[index].instance];
    // Refitting would give each piece of a cut triangle the box of the whole.
    levels.push_back({.source = {geometry, instance.parts.first}, .may_cut = !geometry.bends(instance)});
    add_parts(geometry, instance, levels.back());
    stale.push_back(&trees_[index]);
    ++build_count_;
  }
  build(stale, levels, geometry, pool);
  build_top(geometry, pool);
  version_ = geometry.version;
}

bool MovingBvh::refit(Tree& tree, const Geometry& geometry, ThreadPool& pool) {
  tree.is_refitted = true;
  if (!refit_mesh(bvh_, {tree.nodes, geometry.instances[tree.instance].parts.first}, geometry, pool)) return false;
  tree.bounds = bvh_.at<BvhNode>(tree.root()).bounds();
  return cost_of(bvh_, tree.nodes) <= kMaxDecay * tree.built_cost;
}

void MovingBvh::build(std::span<Tree* const> trees, std::span<BottomLevel> levels, const Geometry& geometry,
                      ThreadPool& pool) {
  pool.for_each(levels.size(), [&](size_t index) { build_bottom_level(geometry, bvh_.options, levels[index], pool); });
  std::vector<std::pair<Range*, size_t>> wanted;
  for (size_t index = 0; index < levels.size(); ++index) {
    size_t lines = levels[index].tree.nodes.size() * kNodeLines;
    for (const Range leaf : levels[index].tree.leaves) lines += BvhLeaf::lines(leaf.count);
    wanted.emplace_back(&trees[index]->room, lines);
  }
  make_room(wanted);
  pool.for_each(levels.size(), [&](size_t index) {
    BottomLevel& level = levels[index];
    Tree& tree = *trees[index];
    level.first_line = tree.room.first;
    uint32_t line = level.first_line + level.tree.nodes.size() * kNodeLines;
    for (const Range leaf : level.tree.leaves)
      level.leaf_refs.push_back(make_ref(kRefLeaf, std::exchange(line, line + BvhLeaf::lines(leaf.count))));
    write_bottom_level(level, bvh_, pool);
    tree.nodes = nodes_of(level.tree, level.first_line);
    tree.bounds = level.tree.nodes[0].bounds();
    tree.depth = level.tree.depth;
    tree.built_cost = cost_of(bvh_, tree.nodes);
    tree.is_refitted = false;
  });
}

void MovingBvh::build_top(const Geometry& geometry, ThreadPool& pool) {
  TopLevel top{.instances = std::vector<BvhInstance>(movers_.size())};
  std::vector<Box> boxes(movers_.size());
  pool.for_ranges(movers_.size(), kInstanceGrain, [&](size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) {
      const PlacedMesh& instance = geometry.instances[movers_[index].instance];
      const Tree& tree = trees_[movers_[index].tree];
      if (instance.is_visible && is_invertible(instance.render_from_mesh))
        boxes[index] = write_instance(instance, tree.root(), tree.bounds, top.instances[index]);
    }
  });
  const auto add = [&](uint32_t id, const Box& box) {
    if (!box.empty()) top.items.push_back({box.min, id, box.max, 0});
  };
  for (uint32_t index = 0; index < boxes.size(); ++index) add(make_ref(kRefInstance, index), boxes[index]);
  add(flat_.root(), flat_.bounds);
  add(still_root_, bvh_.at<BvhNode>(still_root_).bounds());
  top.tree = build_sah_tree(top.items, top.items.size(), {}, kFast, pool);

  make_room(std::array{std::pair(&top_room_, top.tree.nodes.size() * kNodeLines + top.instances.size())});
  write_top_level(top, top_room_.first, bvh_);
  bvh_.root = make_ref(kRefNode, top_room_.first);
  bvh_.top_nodes = nodes_of(top.tree, top_room_.first);
  int depth = flat_.depth;
  for (const Tree& tree : trees_) depth = std::max(depth, tree.depth);
  bvh_.stack_depth = std::max(still_depth_, depth * kBvhWidth) + top.tree.depth * kBvhWidth + 1;
}

// A tree that outgrows its room gets one half as large again at the end, so the rooms left behind add up to a bounded
// share.
void MovingBvh::make_room(std::span<const std::pair<Range*, size_t>> wanted) {
  const size_t kept_lines = std::min(used_lines_, bvh_.bytes() / kLineBytes);
  for (const auto& [room, lines] : wanted) {
    if (lines <= room->count) continue;
    const auto count =
        round_up<size_t>(std::max<size_t>(lines + lines / 16, room->count + room->count / 2), kNodeLines);
    check_line_count(used_lines_ + count + kNodeLines);
    *room = {static_cast<uint32_t>(std::exchange(used_lines_, used_lines_ + count)), static_cast<uint32_t>(count)};
  }
  const size_t needed = used_lines_ + kNodeLines;  // prefetches assume the longest record
  if (needed * kLineBytes <= bvh_.bytes()) return;
  // Pages that are never touched cost nothing, and spare copying the still tree again.
  RawArray<std::byte> records((2 * needed - still_lines_ + movers_.size() * (kNodeLines + 1)) * kLineBytes);
  std::memcpy(records.data(), bvh_.records.data(), kept_lines * kLineBytes);
  bvh_.records = std::move(records);
}

}  // namespace svetlo
