// Transforms a cluster, and culls, clips and orients its triangles.
#include "cpu/simd/entry_points.h"
#include "kernels/clip.h"

SIMD_BEGIN
namespace {

constexpr int kMaxPieces = kMaxClusterTriangles * (kMaxClippedCorners - 2);

struct alignas(16) VertexRecord {
  ScreenVertex screen;
  uint32_t needs_clipping;
};

class ClusterSetup {
 public:
  ClusterSetup(const BinnedView& bins, const VisibleCluster& visible)
      : view_(bins.view),
        geometry_(*view_.geometry),
        cluster_(geometry_.clusters[visible.cluster]),
        part_(geometry_.parts[visible.part]),
        centre_(view_.frustum.picture * (kSubpixels / 2)) {
    transform_vertices();
    const int count = static_cast<int>(cluster_.triangle_count);
    for (int first = 0; first < count; first += kLanes) {
      const Bool exists = first_lanes(count - first);
      const Uint corners = select(exists, load_lanes(&geometry_.cluster_corners[cluster_.first_triangle + first]), 0U);
      const UVec4 a = vertex(corners & 0xFFU);
      const UVec4 b = vertex((corners >> 8) & 0xFFU);
      const UVec4 c = vertex((corners >> 16) & 0xFFU);
      const Bool is_whole = (a.w | b.w | c.w) == 0U;
      add(a, b, c, Uint(lane_index() + first) + cluster_.first_triangle, corners, exists && is_whole);
      for (uint32_t cut = lane_bits(exists && !is_whole); cut != 0;)
        add_clipped(cluster_.first_triangle + first + pop_bit(cut));
    }
  }

  void store(SetupCache& cache, size_t entry) const {
    uint32_t* words = cache.insert(entry, count_);
    for (int row = 0; row < SetupTriangles::kRows; ++row) {
      for (int first = 0; first < count_; first += kLanes)
        store_lanes(words + row * count_ + first, load_lanes(rows_[row] + first));
    }
  }

 private:
  [[nodiscard]] SIMD_INLINE UVec4 vertex(Uint index) const { return as_bits(gather_quads<16>(vertices_, index)); }

  SIMD_INLINE void transform_vertices() {
    const Projection& rows = view_.projections[part_.instance];
    const int count = static_cast<int>(cluster_.vertex_count);
    const float* points = &geometry_.cluster_points[size_t{3} * cluster_.first_vertex];
    for (int i = 0; i < 3 * count; i += 16) __builtin_prefetch(points + i);
    for (uint32_t i = 0; i < cluster_.triangle_count; i += 16)
      __builtin_prefetch(&geometry_.cluster_corners[cluster_.first_triangle + i]);
    for (int first = 0; first < count; first += kLanes) {
      const Vec3 point(load_lanes(points + first), load_lanes(points + count + first),
                       load_lanes(points + 2 * count + first));
      const Vec4 projected = project_point(rows, point);
      const Float values[4] = {projected.x, projected.y, projected.z, projected.w};
      for (int row = 0; row < 4; ++row) store_lanes(projected_[row] + first, values[row]);
      const UVec4 snapped = snap_vertex(projected, view_.frustum);
      hn::StoreInterleaved4(snapped.x.v, snapped.y.v, snapped.z.v, snapped.w.v, UintTag(),
                            reinterpret_cast<uint32_t*>(vertices_ + first));
    }
  }

  SIMD_INLINE void add(const UVec4& a, const UVec4& b, const UVec4& c, Uint triangle, Uint corners, Bool keep) {
    const Float area = snapped_area(a, b, c);
    const Bool is_reversed = area < 0.0F;
    keep = keep && faces_camera(area, part_.flags, corners);
    if (!any_lane(keep)) return;

    const auto x = static_cast<uint32_t>(centre_.x);
    const auto y = static_cast<uint32_t>(centre_.y);
    const Uint values[SetupTriangles::kRows] = {a.x + x,
                                                a.y + y,
                                                select(is_reversed, c.x, b.x) + x,
                                                select(is_reversed, c.y, b.y) + y,
                                                select(is_reversed, b.x, c.x) + x,
                                                select(is_reversed, b.y, c.y) + y,
                                                a.z,
                                                select(is_reversed, c.z, b.z),
                                                select(is_reversed, b.z, c.z),
                                                triangle};
    const int count = count_;
    for (int row = 0; row < SetupTriangles::kRows; ++row) store_compressed(rows_[row] + count, values[row], keep);
    count_ = count + std::popcount(lane_bits(keep));
  }

  void add_clipped(uint32_t triangle) {
    ClippedPolygon polygon;
    polygon.count = 3;
    bool is_behind = true;
    for (int i = 0; i < 3; ++i) {
      const uint32_t v = (geometry_.cluster_corners[triangle] >> (8 * i)) & 0xFF;
      polygon.corners[i] = {{projected_[0][v], projected_[1][v], projected_[2][v], projected_[3][v]},
                            vertices_[v].screen};
      is_behind = is_behind && projected_[3][v] < view_.frustum.near;
    }
    if (is_behind) return;

    clip_polygon(polygon, view_.frustum);
    VertexRecord fan[kMaxClippedCorners] = {};
    for (int i = 0; i < polygon.count; ++i) fan[i].screen = polygon.corners[i].screen;
    const auto corner = [&](Int index)
                            SIMD_LAMBDA { return as_bits(gather_quads<16>(fan, Uint(min(index, polygon.count - 1)))); };
    for (int first = 0; first < polygon.count - 2; first += kLanes) {
      add(corner(0), corner(lane_index() + (first + 1)), corner(lane_index() + (first + 2)), triangle,
          geometry_.cluster_corners[triangle], first_lanes(polygon.count - 2 - first));
    }
  }

  const RasterView& view_;
  const Geometry& geometry_;
  const Cluster& cluster_;
  const Part& part_;
  const ivec2 centre_;
  int count_ = 0;
  alignas(64) float projected_[4][kMaxClusterVertices];
  alignas(64) VertexRecord vertices_[kMaxClusterVertices];
  alignas(64) uint32_t rows_[SetupTriangles::kRows][kMaxPieces + 16];
};

}  // namespace

const SetupTriangles& set_up_cluster(const BinnedView& bins, uint32_t index, SetupCache& cache) {
  const size_t entry = bins.first_entry + index;
  if (cache.find(entry) == nullptr) ClusterSetup(bins, bins.clusters[index]).store(cache, entry);
  return *cache.find(entry);
}

SIMD_END
