#include "cpu/bvh.h"

#include <algorithm>

#include "cpu/bvh_levels.h"
#include "geometry/exact_shapes.h"

namespace svetlo {
namespace {

bool is_left_out(const PlacedMesh& instance) { return instance.moves || !instance.is_visible; }

bool is_shape(const Geometry& geometry, const BvhOptions& options, uint32_t part) {
  return options.has_exact_shapes && (geometry.parts[part].flags & kPartShapes) != 0;
}

// Level 0 is the shared one. Returns each instance's level.
std::vector<size_t> assign_levels(const Geometry& geometry, const BvhOptions& options, size_t spare_triangles,
                                  std::vector<BottomLevel>& levels) {
  struct MeshUse {
    size_t triangles = 0;
    size_t instances = 0;
    std::optional<size_t> level;
    bool is_copied = false;
    [[nodiscard]] size_t extra() const { return instances == 0 ? 0 : triangles * (instances - 1); }
  };
  std::vector<MeshUse> meshes;
  for (const PlacedMesh& instance : geometry.instances) {
    meshes.resize(std::max<size_t>(meshes.size(), instance.mesh + 1));
    if (is_left_out(instance) || meshes[instance.mesh].instances++ > 0) continue;
    for (uint32_t part = instance.parts.first; part < instance.parts.end(); ++part) {
      if (!is_shape(geometry, options, part)) meshes[instance.mesh].triangles += triangles_of(geometry, part).count;
    }
  }
  std::vector<MeshUse*> cheapest_first;
  cheapest_first.reserve(meshes.size());
  for (MeshUse& mesh : meshes) cheapest_first.push_back(&mesh);
  std::ranges::sort(cheapest_first, {}, [](const MeshUse* mesh) { return std::pair(mesh->extra(), mesh); });
  for (MeshUse* mesh : cheapest_first) {
    mesh->is_copied = mesh->extra() <= spare_triangles;
    if (mesh->is_copied) spare_triangles -= mesh->extra();
  }

  std::vector<size_t> result;
  levels.push_back({TriangleSource(geometry)});
  const auto add = [&](BottomLevel& level, const PlacedMesh& instance) {
    for (uint32_t part = instance.parts.first; part < instance.parts.end(); ++part) {
      if (!is_shape(geometry, options, part)) level.parts.push_back(part);
    }
    level.triangle_count += meshes[instance.mesh].triangles;
  };
  for (const PlacedMesh& instance : geometry.instances) {
    MeshUse& mesh = meshes[instance.mesh];
    if (is_left_out(instance) || mesh.is_copied || !is_invertible(instance.render_from_mesh)) {
      if (!is_left_out(instance)) add(levels[0], instance);
      result.push_back(0);
      continue;
    }
    if (!mesh.level) {
      mesh.level = levels.size();
      levels.push_back({{geometry, instance.parts.first}});
      add(levels.back(), instance);
    }
    result.push_back(*mesh.level);
  }
  return result;
}

TopLevel build_top_level(const Geometry& geometry, const BvhOptions& options, std::span<const BottomLevel> levels,
                         std::span<const size_t> level_of, ThreadPool& pool) {
  TopLevel top;
  const auto add = [&](RefKind kind, size_t index, const Box& box) {
    top.items.push_back({box.min, make_ref(kind, index), box.max, 0});
  };
  for (size_t index = 0; index < level_of.size(); ++index) {
    const PlacedMesh& instance = geometry.instances[index];
    if (is_left_out(instance)) continue;
    for (uint32_t part = instance.parts.first; part < instance.parts.end(); ++part) {
      if (!is_shape(geometry, options, part)) continue;
      const Box box = write_shape(geometry, part, top.shapes.emplace_back());
      add(kRefShape, top.shapes.size() - 1, box);
    }
    if (level_of[index] == 0) continue;
    const BottomLevel& level = levels[level_of[index]];
    const Box box = write_instance(instance, make_ref(kRefNode, level.first_line), level.tree.nodes[0].bounds(),
                                   top.instances.emplace_back());
    add(kRefInstance, top.instances.size() - 1, box);
  }
  if (top.items.empty()) return top;
  if (levels[0].triangle_count > 0) add(kRefNode, 0, levels[0].tree.nodes[0].bounds());
  top.tree = build_sah_tree(top.items, top.items.size(), {}, kThorough, pool);
  return top;
}

}  // namespace

Bvh build_bvh(const Geometry& geometry, ThreadPool& pool, const BvhOptions& options, size_t spare_triangles) {
  std::vector<BottomLevel> levels;
  const std::vector<size_t> level_of = assign_levels(geometry, options, spare_triangles, levels);
  pool.for_each(levels.size(), [&](size_t index) { build_bottom_level(geometry, options, levels[index], pool); });

  size_t line_count = 0;
  const auto take_lines = [&](size_t count) {
    return static_cast<uint32_t>(std::exchange(line_count, line_count + count));
  };
  for (BottomLevel& level : levels) level.first_line = take_lines(level.tree.nodes.size() * kNodeLines);
  const TopLevel top = build_top_level(geometry, options, levels, level_of, pool);
  const uint32_t top_line = take_lines(top.tree.nodes.size() * kNodeLines + top.instances.size() + top.shapes.size());
  for (BottomLevel& level : levels) {
    for (const Range leaf : level.tree.leaves)
      level.leaf_refs.push_back(make_ref(kRefLeaf, take_lines(BvhLeaf::lines(leaf.count))));
  }
  take_lines(kNodeLines);  // prefetches assume the longest record
  check_line_count(line_count);

  Bvh bvh{.records = RawArray<std::byte>(line_count * kLineBytes),
          .shared_nodes = nodes_of(levels[0].tree, 0),
          .top_nodes = nodes_of(top.tree, top_line),
          .options = options,
          .spare_triangles = spare_triangles};
  pool.for_each(levels.size(), [&](size_t index) { write_bottom_level(levels[index], bvh, pool); });
  for (const BottomLevel& level : std::span(levels).subspan(1))
    bvh.meshes.push_back({nodes_of(level.tree, level.first_line), level.source.first_part()});
  for (const BottomLevel& level : levels) bvh.stack_depth = std::max(bvh.stack_depth, level.tree.depth * kBvhWidth);
  if (top.items.empty()) return bvh;
  write_top_level(top, top_line, bvh);
  bvh.root = make_ref(kRefNode, top_line);
  bvh.stack_depth += top.tree.depth * kBvhWidth + 1;
  return bvh;
}

}  // namespace svetlo
