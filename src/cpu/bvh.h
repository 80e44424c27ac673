// A two-level, 16-wide bounding volume hierarchy over a scene's triangles and exact shapes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/memory.h"
#include "core/thread_pool.h"
#include "geometry/geometry.h"
#include "graph/bvh_options.h"

namespace svetlo {

/// The most children of a node, and the most triangles and vertices of a leaf.
inline constexpr int kBvhWidth = 16;

/// Boxes, and rays' origins, are widened by this share of their largest coordinate. That exceeds what rounding can
/// move a triangle by in the watertight test, so a box never hides a hit.
inline constexpr float kBoxPadding = 0x1p-20F;

/// A reference is the number of a record's first cache line, above three bits of kind.
enum RefKind : uint32_t { kRefNode, kRefLeaf, kRefInstance, kRefShape, kRefNothing };
inline constexpr int kRefKindBits = 3;
inline constexpr uint32_t kRefKindMask = (1U << kRefKindBits) - 1;
inline constexpr size_t kLineBytes = 64;

constexpr uint32_t make_ref(RefKind kind, uint32_t line) { return line << kRefKindBits | kind; }
constexpr RefKind kind_of(uint32_t ref) { return static_cast<RefKind>(ref & kRefKindMask); }
constexpr uint32_t line_of(uint32_t ref) { return ref >> kRefKindBits; }

struct alignas(kLineBytes) BvhNode {
  static constexpr RefKind kKind = kRefNode;
  float planes[6][kBvhWidth];  // the three lower ones, then the upper; an unused child's box is inside out
  uint32_t children[kBvhWidth];
  /// The children from far to near, in four bits for each octant. An octant's bits are its direction's signs.
  uint32_t orders[kBvhWidth];

  [[nodiscard]] Box box(int child) const {
    return {{planes[0][child], planes[1][child], planes[2][child]},
            {planes[3][child], planes[4][child], planes[5][child]}};
  }
  void set_box(int child, const Box& box) {
    for (int axis = 0; axis < 3; ++axis) {
      planes[axis][child] = box.min[axis];
      planes[axis + 3][child] = box.max[axis];
    }
  }
  [[nodiscard]] int child_count() const {
    int count = 0;
    for (const uint32_t child : children) count += child != kRefNothing ? 1 : 0;
    return count;
  }
  [[nodiscard]] Box bounds() const {
    Box all;
    for (int child = 0, count = child_count(); child < count; ++child) all.add(box(child));
    return all;
  }
};

inline Box padded(const Box& box) {
  const float padding = largest(glm::max(glm::abs(box.min), glm::abs(box.max))) * kBoxPadding;
  return {box.min - padding, box.max + padding};
}

/// A triangle's tag: four bits for each corner's place among its leaf's vertices, the ray mask, and flags.
inline constexpr int kTagCornerBits = 4;
inline constexpr int kTagMaskShift = 12;
inline constexpr uint32_t kTagUsed = 1U << 20;
inline constexpr uint32_t kTagMirrored = 1U << 21;
inline constexpr uint32_t kTagDoubleSided = 1U << 22;
inline constexpr uint32_t kTagAlphaTested = 1U << 23;
inline constexpr uint32_t kTagGlass = 1U << 24;
inline constexpr uint32_t kTagTwin = 1U << 25;

constexpr int corner_place(uint32_t tag, int corner) { return tag >> (corner * kTagCornerBits) & (kBvhWidth - 1); }

struct BvhName {
  uint32_t triangle;
  uint32_t part;  // less the instance's first
};

/// Triangles that share their vertices, so that a ray meets sixteen of them in four cache lines.
struct alignas(kLineBytes) BvhLeaf {
  static constexpr RefKind kKind = kRefLeaf;
  float vertices[3][kBvhWidth];
  uint32_t tags[kBvhWidth];  // 0 after the last triangle
  BvhName names[kBvhWidth];  // a leaf ends with the line that holds its last

  [[nodiscard]] size_t count() const {
    uint32_t used = 0;
    for (const uint32_t tag : tags) used += tag != 0 ? 1 : 0;
    return used;
  }
  static constexpr uint32_t lines(uint32_t count) {
    return divide_up(offsetof(BvhLeaf, names) + count * sizeof(BvhName), kLineBytes);
  }
};

struct alignas(kLineBytes) BvhInstance {
  static constexpr RefKind kKind = kRefInstance;
  std::array<vec4, 3> mesh_from_render;  // rows
  uint32_t root;
  uint32_t first_part;
  uint32_t mask;
};

/// A part that rays meet by formula.
struct alignas(kLineBytes) BvhShape {
  static constexpr RefKind kKind = kRefShape;
  std::array<vec4, 3> mesh_from_render;  // rows
  uint32_t shape;                        // the part flag that names it
  uint32_t tag;
  BvhName name;
};

/// A tree that instances refer to.
struct BvhMesh {
  Range nodes;
  uint32_t first_part;  // of the instance that it was made from
};

struct Bvh {
  /// Every record is in one block, so that a reference is an address and huge pages cover them all. Nodes come first.
  RawArray<std::byte> records;
  Range shared_nodes;
  std::vector<BvhMesh> meshes;
  Range top_nodes;      // over instances, shapes and the shared tree; none if there is only the last
  uint32_t root = 0;    // a node
  int stack_depth = 0;  // the most references that a traversal can have waiting
  BvhOptions options;
  size_t spare_triangles = 0;

  template <class Record>
  static Record& record(std::byte* records, uint32_t ref) {
    return *reinterpret_cast<Record*>(records + (size_t{ref} - Record::kKind) * (kLineBytes >> kRefKindBits));
  }
  template <class Record>
  [[nodiscard]] Record& at(uint32_t ref) const {
    return record<Record>(records.data(), ref);
  }
  [[nodiscard]] size_t bytes() const { return records.size(); }
};

inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // g++ drops a call that does nothing but prefetch
}

/// Asking for a record's cache lines together overlaps their misses. The kind's bits do not reach the next line.
inline void prefetch_record(const std::byte* records, uint32_t ref, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += kLineBytes)
    prefetch_line(records + size_t{ref} * (kLineBytes >> kRefKindBits) + offset);
}

/// Instances are copied into one shared tree, where rays are fastest, as long as repeated meshes add no more than
/// `spare_triangles` to it. The others refer to a tree for each mesh. Those that are hidden are left out, and
/// so are those that move: `MovingBvh` adds them.
Bvh build_bvh(const Geometry& geometry, ThreadPool& pool, const BvhOptions& options = {},
              size_t spare_triangles = size_t{1} << 17);

/// Makes one mesh's tree follow its vertices. Returns false, and leaves it unfit to trace, if vertices that coincided
/// no longer do.
bool refit_mesh(const Bvh& bvh, const BvhMesh& mesh, const Geometry& geometry, ThreadPool& pool);

/// Brings a tree up to date with the geometry that it was built from, after vertices or instances have moved. It gets
/// slower to trace the further they go. Returns false if it had to be built again instead: when an instance is
/// flattened, or vertices of one part that coincided no longer do.
bool refit_bvh(Bvh& bvh, const Geometry& geometry, ThreadPool& pool);

}  // namespace svetlo
