// Transforms a cluster, and culls, clips and orients its triangles.
#include "cpu/clip.h"
#include "cpu/simd/entry_points.h"
#include "kernels/view.h"

SIMD_BEGIN
namespace {

// Inside the guard band by more than rounding, so that the clipper leaves alone every vertex that passes here.
constexpr float kUnclippedBand = 0.95F * kGuardBand;
constexpr int kMaxPieces = kMaxClusterTriangles * 6;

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
        centre_(ivec2(bins.size.width, bins.size.height) * (kSubpixels / 2)) {
    transform_vertices();
    const int count = static_cast<int>(cluster_.triangle_count);
    for (int first = 0; first < count; first += kLanes) {
      const Bool exists = first_lanes(count - first);
      const Uint corners = select(exists, load_lanes(&geometry_.cluster_corners[cluster_.first_triangle + first]), 0U);
      const UVec4 a = vertex(corners & 0xFFU);
      const UVec4 b = vertex((corners >> 8) & 0xFFU);
      const UVec4 c = vertex(corners >> 16);
      const Bool is_whole = (a.w | b.w | c.w) == 0U;
      add(a, b, c, Uint(lane_index() + first) + cluster_.first_triangle, exists && is_whole);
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
      const Float values[4] = {apply_row(rows.x, point), apply_row(rows.y, point), apply_row(rows.w, point),
                               apply_row(rows.depth, point)};
      for (int row = 0; row < 4; ++row) store_lanes(projected_[row] + first, values[row]);
      const Float inverse = 1.0F / values[2];
      const Bool fits = values[3] >= view_.near && max(abs(values[0]), abs(values[1])) <= values[2] * kUnclippedBand;
      const auto snap = [&](Float value) SIMD_LAMBDA {
        return Uint(round_to_int(value * inverse * static_cast<float>(kSubpixels))).v;
      };
      hn::StoreInterleaved4(snap(values[0]), snap(values[1]), as_bits(view_.perspective ? inverse : -values[3]).v,
                            select(fits, Uint(0U), Uint(1U)).v, UintTag(),
                            reinterpret_cast<uint32_t*>(vertices_ + first));
    }
  }

  SIMD_INLINE void add(const UVec4& a, const UVec4& b, const UVec4& c, Uint triangle, Bool keep) {
    const Int x1 = Int(b.x - a.x);
    const Int y1 = Int(b.y - a.y);
    const Int x2 = Int(c.x - a.x);
    const Int y2 = Int(c.y - a.y);
    // Where the float is too small to be sure of its sign, the wrapped integer is exact.
    const Float rough_area = Float(x1) * Float(y2) - Float(x2) * Float(y1);
    const Float area = select(abs(rough_area) < 0x1p30F, Float(x1 * y2 - x2 * y1), rough_area);
    // With y down, a counter-clockwise triangle has a negative area.
    const Bool is_reversed = area < 0.0F;
    if ((part_.flags & kPartDoubleSided) != 0) {
      keep = keep && area != 0.0F;
    } else {
      keep = keep && ((part_.flags & kPartMirrored) != 0 ? area > 0.0F : is_reversed);
    }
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
    std::array<ClipVertex, 3> corners;
    for (int i = 0; i < 3; ++i) {
      const uint32_t v = (geometry_.cluster_corners[triangle] >> (8 * i)) & 0xFF;
      corners[i] = {{projected_[0][v], projected_[1][v], projected_[2][v], projected_[3][v]}, vertices_[v].screen};
    }
    if (std::max({corners[0].rows.w, corners[1].rows.w, corners[2].rows.w}) < view_.near) return;

    const ClippedPolygon polygon = clip_triangle(corners, view_);
    VertexRecord fan[std::tuple_size_v<decltype(polygon.corners)>] = {};
    for (int i = 0; i < polygon.count; ++i) fan[i].screen = polygon.corners[i];
    const auto corner = [&](Int index)
                            SIMD_LAMBDA { return as_bits(gather_quads<16>(fan, Uint(min(index, polygon.count - 1)))); };
    for (int first = 0; first < polygon.count - 2; first += kLanes) {
      add(corner(0), corner(lane_index() + (first + 1)), corner(lane_index() + (first + 2)), triangle,
          first_lanes(polygon.count - 2 - first));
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
