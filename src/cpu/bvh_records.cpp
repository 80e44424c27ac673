#include "cpu/bvh_records.h"

#include <algorithm>
#include <cstring>

#include "geometry/exact_shapes.h"

namespace svetlo {
namespace {

// A vertex is its position's bits and its part, so that the two sides of a seam in normals or texture are one.
using Vertex = IntQuad;

Vertex load_vertex(const vec4* vertices, uint32_t index, uint32_t part) {
  Vertex words;
  std::memcpy(&words, vertices + size_t{2} * index, sizeof words);
  return (words & IntQuad{-1, -1, -1, 0}) | IntQuad{0, 0, 0, static_cast<int32_t>(part)};
}

std::array<Vertex, 3> load_corners(const Geometry& geometry, uint32_t triangle, uint32_t part) {
  const uvec4 indices = geometry.triangles[triangle];
  const vec4* vertices = geometry.vertices.data();
  return {load_vertex(vertices, indices.x, part), load_vertex(vertices, indices.y, part),
          load_vertex(vertices, indices.z, part)};
}

class VertexSet {
 public:
  // Returns the corners' bits of a tag.
  uint32_t add(const std::array<Vertex, 3>& corners) {
    const uint32_t a = add(corners[0]);
    const uint32_t b = add(corners[1]);
    return a | b << kTagCornerBits | add(corners[2]) << (2 * kTagCornerBits);
  }
  [[nodiscard]] std::span<const Vertex> vertices() const { return {vertices_ + 1, count_}; }

 private:
  // Whether a vertex is new cannot be predicted, so only a collision takes a branch.
  uint32_t add(Vertex vertex) {
    vertices_[0] = vertices_[count_ + 1] = vertex;
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(vertex);
    size_t bucket = (halves[0] * 0x9E3779B97F4A7C15 + halves[1] * 0xC2B2AE3D27D4EB4F) >> (64 - kBucketBits);
    while (any_bit(vertices_[buckets_[bucket]] ^ vertex)) bucket = (bucket + 1) % std::size(buckets_);
    const uint32_t is_new = buckets_[bucket] == 0 ? 1 : 0;
    count_ += is_new;
    return (buckets_[bucket] |= count_ & -is_new) - 1;
  }

  static constexpr int kBucketBits = 9;
  uint8_t buckets_[1 << kBucketBits] = {};
  Vertex vertices_[kBvhWidth + 4];  // the first matches whatever is sought, for the sake of empty buckets
  uint32_t count_ = 0;
};

// Takes one part's vertices to a tree's space.
class Placer {
 public:
  explicit Placer(const dmat4& transform) { std::memcpy(columns_, &transform, sizeof columns_); }

  Quad operator()(Vertex vertex) const {
    const auto point = std::bit_cast<Quad>(vertex);
    const auto half = [&](int i) {
      return columns_[0][i] * double{point[0]} + columns_[1][i] * double{point[1]} +
             (columns_[2][i] * double{point[2]} + columns_[3][i]);
    };
    const Pair xy = half(0);
    const Pair zw = half(1);
    using Four = double __attribute__((vector_size(32)));
    return __builtin_convertvector((Four{xy[0], xy[1], zw[0], zw[1]}), Quad);
  }

 private:
  using Pair = double __attribute__((vector_size(16)));
  Pair columns_[4][2];
};

// Neighbouring triangles are nearly always of one part.
class TagCache {
 public:
  uint32_t of(const TriangleSource& source, uint32_t part, const uvec4& triangle) {
    if (std::exchange(part_, part) != part) tag_ = source.tag(part);
    return tag_ | triangle.w * kTagTwin;
  }

 private:
  uint32_t part_ = kNoId;
  uint32_t tag_ = 0;
};

std::array<vec4, 3> inverse_rows(const dmat4& transform) {
  const dmat4 rows = glm::transpose(glm::inverse(transform));
  return {rows[0], rows[1], rows[2]};
}

}  // namespace

uint32_t TriangleSource::tag(uint32_t part) const {
  const uint32_t flags = geometry_->parts[part].flags;
  const auto if_any = [&](uint32_t part_flags, uint32_t tag_flag) { return (flags & part_flags) != 0 ? tag_flag : 0; };
  const uint32_t mask = is_shared_ ? instance_of(*geometry_, part).ray_mask : 0xFF;
  return kTagUsed | mask << kTagMaskShift | if_any(is_shared_ ? kPartMirrored : 0, kTagMirrored) |
         if_any(kPartDoubleSided, kTagDoubleSided) | if_any(kPartMasked | kPartBlended, kTagAlphaTested) |
         if_any(kPartGlass, kTagGlass);
}

const dmat4& TriangleSource::transform(uint32_t part) const {
  static const dmat4 kIdentity(1);
  return is_shared_ ? instance_of(*geometry_, part).render_from_mesh : kIdentity;
}

std::array<vec3, 3> TriangleSource::corners(const SahItem& item) const {
  const Placer place(transform(item.part()));
  std::array<vec3, 3> result;
  for (int i = 0; const Vertex corner : load_corners(*geometry_, item.id, item.part())) {
    const Quad point = place(corner);
    result[i++] = {point[0], point[1], point[2]};
  }
  return result;
}

void TriangleSource::write_items(uint32_t part, uint32_t first_triangle, std::span<SahItem> items) const {
  // A translucent triangle in two leaves would dim a ray twice.
  const bool is_whole = (geometry_->parts[part].flags & (kPartBlended | kPartGlass)) != 0;
  const Placer place(transform(part));
  for (uint32_t triangle = first_triangle; SahItem & item : items) {
    QuadBox bounds;
    for (const Vertex corner : load_corners(*geometry_, triangle, part)) bounds.add(place(corner));
    const Box box = bounds.box();
    item = {box.min, triangle++, box.max, part | (is_whole ? SahItem::kStaysWhole : 0)};
  }
}

bool TriangleSource::fits_leaf(std::span<const SahItem> items) const {
  if (items.size() * 3 <= kBvhWidth) return true;
  VertexSet set;
  return std::ranges::all_of(items, [&](const SahItem& item) {
    set.add(load_corners(*geometry_, item.id, item.part()));
    return set.vertices().size() <= kBvhWidth;
  });
}

inline bool TriangleSource::write_vertices(std::span<const Vertex> vertices, BvhLeaf& leaf, QuadBox& bounds) const {
  IntQuad changes{};
  QuadBox all;
  for (size_t i = 0; i < vertices.size();) {
    const int32_t part = vertices[i][3];
    for (const Placer place(transform(part)); i < vertices.size() && vertices[i][3] == part; ++i) {
      const Quad point = place(vertices[i]);
      all.add(point);
      changes |= point != Quad{leaf.vertices[0][i], leaf.vertices[1][i], leaf.vertices[2][i], 0};
      for (int axis = 0; axis < 3; ++axis) leaf.vertices[axis][i] = point[axis];
    }
  }
  bounds = all;
  return any_bit(changes & IntQuad{-1, -1, -1, 0});
}

void TriangleSource::write_leaf(std::span<const SahItem> items, BvhLeaf& leaf) const {
  std::memset(&leaf, 0, offsetof(BvhLeaf, names));
  VertexSet set;
  TagCache tags;
  for (size_t i = 0; i < items.size(); ++i) {
    const uint32_t part = items[i].part();
    leaf.tags[i] =
        set.add(load_corners(*geometry_, items[i].id, part)) | tags.of(*this, part, geometry_->triangles[items[i].id]);
    leaf.names[i] = {items[i].id, part - first_part_};
  }
  QuadBox bounds;
  write_vertices(set.vertices(), leaf, bounds);
}

bool TriangleSource::refit_leaf(BvhLeaf& leaf, Box& box) const {
  // Places were given out in order of first use, so a corner is either the next vertex or must match an earlier one.
  Vertex vertices[kBvhWidth + 1];
  size_t vertex_count = 0;
  IntQuad differences{};
  TagCache tags;
  for (size_t i = 0, count = leaf.count(); i < count; ++i) {
    const uint32_t part = first_part_ + leaf.names[i].part;
    const uint32_t places = leaf.tags[i] & ((1U << kTagMaskShift) - 1);
    const std::array<Vertex, 3> corners = load_corners(*geometry_, leaf.names[i].triangle, part);
    for (int corner = 0; corner < 3; ++corner) {
      const size_t place = corner_place(places, corner);
      vertices[vertex_count] = corners[corner];
      differences |= vertices[place] ^ corners[corner];
      vertex_count = std::max(vertex_count, place + 1);
    }
    leaf.tags[i] = places | tags.of(*this, part, geometry_->triangles[leaf.names[i].triangle]);
  }
  QuadBox bounds;
  if (write_vertices({vertices, vertex_count}, leaf, bounds)) box = padded(bounds.box());
  return !any_bit(differences);
}

Box write_instance(const PlacedMesh& instance, uint32_t root, const Box& mesh_bounds, BvhInstance& record) {
  record = {inverse_rows(instance.render_from_mesh), root, instance.parts.first, instance.ray_mask};
  const DBox box = transform_box(instance.render_from_mesh, mesh_bounds);
  return {box.min, box.max};
}

Box write_shape(const Geometry& geometry, uint32_t part, BvhShape& record) {
  const dmat4& transform = instance_of(geometry, part).render_from_mesh;
  // A flattened shape keeps its place, in case a refit restores it, but has no ray's mask.
  const bool is_flat = !is_invertible(transform);
  record = {inverse_rows(is_flat ? dmat4(1) : transform),
            geometry.parts[part].flags & kPartShapes,
            is_flat ? 0 : TriangleSource(geometry).tag(part),
            {triangles_of(geometry, part).first, part}};
  const DBox box = shape_bounds(record.shape, transform);
  return {box.min, box.max};
}

}  // namespace svetlo
