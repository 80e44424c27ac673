// Moves a tree's vertices, instances and boxes, and keeps its structure.
#include <atomic>

#include "cpu/bvh_records.h"

namespace svetlo {
namespace {

constexpr size_t kNodeGrain = 128;
// In leaves: how long each of the dependent loads that lead to a vertex is given.
constexpr int kLead = 3;

class Refit {
 public:
  Refit(const Bvh& bvh, const Geometry& geometry, ThreadPool& pool) : bvh_(bvh), geometry_(geometry), pool_(pool) {}

  bool run() {
    pool_.for_each(bvh_.meshes.size(),
                   [&](size_t index) { refit(bvh_.meshes[index].nodes, {geometry_, bvh_.meshes[index].first_part}); });
    refit(bvh_.shared_nodes, TriangleSource(geometry_));
    refit(bvh_.top_nodes, TriangleSource(geometry_));
    return still_fits_;
  }

  bool run(const BvhMesh& mesh) {
    refit(mesh.nodes, {geometry_, mesh.first_part});
    return still_fits_;
  }

 private:
  struct Slot {
    BvhNode* node;
    int child;
    BvhLeaf* leaf;
  };

  void refit(Range range, const TriangleSource& source) {
    const std::span<BvhNode> nodes(&bvh_.at<BvhNode>(0) + range.first, range.count);
    pool_.for_ranges(nodes.size(), kNodeGrain,
                     [&](size_t begin, size_t end) { refit_leaves(nodes.subspan(begin, end - begin), source); });
    // A node comes before its children.
    for (size_t index = nodes.size(); index-- > 0;) {
      BvhNode& node = nodes[index];
      for (int child = 0, count = node.child_count(); child < count; ++child) {
        if (kind_of(node.children[child]) != kRefLeaf) node.set_box(child, refit_record(node.children[child]));
      }
    }
  }

  void refit_leaves(std::span<BvhNode> nodes, const TriangleSource& source) {
    std::vector<Slot> slots;
    slots.reserve(nodes.size() * kBvhWidth);
    for (BvhNode& node : nodes) {
      for (int child = 0; child < kBvhWidth; ++child) {
        if (kind_of(node.children[child]) == kRefLeaf)
          slots.push_back({&node, child, &bvh_.at<BvhLeaf>(node.children[child])});
      }
    }
    const auto has = [&](int index) { return index >= 0 && index < std::ssize(slots); };
    for (int index = -3 * kLead; index < std::ssize(slots); ++index) {
      if (const int ahead = index + 3 * kLead; has(ahead))
        prefetch_record(bvh_.records.data(), slots[ahead].node->children[slots[ahead].child], sizeof(BvhLeaf));
      if (const int ahead = index + 2 * kLead; has(ahead)) {
        const BvhLeaf& leaf = *slots[ahead].leaf;
        for (const BvhName& name : std::span(leaf.names, leaf.count()))
          prefetch_line(&geometry_.triangles[name.triangle]);
      }
      if (const int ahead = index + kLead; has(ahead)) {
        const BvhLeaf& leaf = *slots[ahead].leaf;
        source.prefetch(std::span(leaf.names, leaf.count()), &BvhName::triangle);
      }
      if (index < 0) continue;
      const Slot& slot = slots[index];
      Box box = slot.node->box(slot.child);
      if (!source.refit_leaf(*slot.leaf, box)) still_fits_ = false;
      slot.node->set_box(slot.child, box);
    }
  }

  Box refit_record(uint32_t ref) {
    if (kind_of(ref) == kRefNode) return bvh_.at<BvhNode>(ref).bounds();
    if (kind_of(ref) == kRefShape) {
      auto& shape = bvh_.at<BvhShape>(ref);
      return padded(write_shape(geometry_, shape.name.part, shape));
    }
    auto& record = bvh_.at<BvhInstance>(ref);
    const PlacedMesh& instance = instance_of(geometry_, record.first_part);
    if (!is_invertible(instance.render_from_mesh)) still_fits_ = false;
    return padded(write_instance(instance, record.root, bvh_.at<BvhNode>(record.root).bounds(), record));
  }

  const Bvh& bvh_;
  const Geometry& geometry_;
  ThreadPool& pool_;
  std::atomic<bool> still_fits_ = true;
};

}  // namespace

bool refit_mesh(const Bvh& bvh, const BvhMesh& mesh, const Geometry& geometry, ThreadPool& pool) {
  return Refit(bvh, geometry, pool).run(mesh);
}

bool refit_bvh(Bvh& bvh, const Geometry& geometry, ThreadPool& pool) {
  if (Refit(bvh, geometry, pool).run()) return true;
  bvh = build_bvh(geometry, pool, bvh.options, bvh.spare_triangles);
  return false;
}

}  // namespace svetlo
