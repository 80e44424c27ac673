// Frustum and back-face culling, with a cluster in each lane.
#include "cpu/simd/entry_points.h"
#include "kernels/view.h"

SIMD_BEGIN
namespace {

// The eye in the mesh's space, as a homogeneous point: an orthographic one is at infinity.
vec4 find_eye(const Projection& rows, bool perspective) {
  const dvec3 x(rows.x);
  const dvec3 y(rows.y);
  const dvec3 depth(rows.depth);
  const double determinant = glm::dot(x, glm::cross(y, depth));
  if (!(std::abs(determinant) > 1e-4 * glm::length(x) * glm::length(y) * glm::length(depth))) return vec4(0);
  const dvec3 forward = glm::cross(x, y) / determinant;
  if (!perspective) return {-glm::normalize(forward), 0};
  const dvec3 sideways =
      (glm::cross(y, depth) * double{rows.x.w} + glm::cross(depth, x) * double{rows.y.w}) / determinant;
  return {-(sideways + forward * double{rows.depth.w}), 1};
}

// The least and greatest value of a row over a box.
SIMD_INLINE Vec2 row_range(const vec4& row, const Vec3& centre, const Vec3& half_extent) {
  const vec3 size = glm::abs(vec3(row));
  const Float middle = apply_row(row, centre);
  const Float radius = dot(half_extent, size) + (dot(abs(centre), size) + std::abs(row.w)) * 0x1p-21F;
  return {middle - radius, middle + radius};
}

}  // namespace

void cull_clusters(const RasterView& view, Size size, uint32_t part, Range clusters,
                   std::vector<VisibleCluster>& visible) {
  const Geometry& geometry = *view.geometry;
  const Projection& rows = view.projections[geometry.parts[part].instance];
  const vec4 eye = (geometry.parts[part].flags & kPartDoubleSided) != 0 ? vec4(0) : find_eye(rows, view.perspective);
  const vec2 last(static_cast<float>(size.width - 1), static_cast<float>(size.height - 1));
  const vec2 half = (last + 1.0F) * 0.5F;
  const vec2 margin = half + 1.0F;
  const vec4 sides[4] = {rows.w * margin.x + rows.x, rows.w * margin.x - rows.x, rows.w * margin.y + rows.y,
                         rows.w * margin.y - rows.y};

  for (uint32_t first = clusters.first; first < clusters.end(); first += kLanes) {
    const Uint index = min(Uint(lane_index()) + first, clusters.end() - 1);
    const Vec4 sphere = gather_quads<sizeof(Cluster)>(&geometry.clusters[0].centre, index);
    const Vec4 box = gather_quads<sizeof(Cluster)>(&geometry.clusters[0].half_extent, index);
    const Vec3 cone_axis(gather_quads<sizeof(Cluster)>(&geometry.clusters[0].cone_axis, index));
    const Vec3 centre(sphere);
    const Vec3 half_extent(box);

    const Vec2 depth = row_range(rows.depth, centre, half_extent);
    const Vec3 from_eye = centre * eye.w - vec3(eye);
    const Bool faces_away = box.w < 1.0F && dot(from_eye, cone_axis) > box.w * length(from_eye) + sphere.w * eye.w;
    Bool keep = first_lanes(static_cast<int>(clusters.end() - first)) && depth.y >= view.near && !faces_away;
    for (const vec4& side : sides) keep = keep && row_range(side, centre, half_extent).y >= 0.0F;
    uint32_t lanes = lane_bits(keep);
    if (lanes == 0) continue;

    Vec2 low(kInfinity);
    Vec2 high(-kInfinity);
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3 point = centre + half_extent * Box{vec3(-1), vec3(1)}.corner(corner);
      const Vec2 position =
          Vec2(apply_row(rows.x, point), apply_row(rows.y, point)) * (1.0F / apply_row(rows.w, point));
      low = min(low, position);
      high = max(high, position);
    }
    // A box that reaches behind the eye may show anywhere.
    const Bool in_front = depth.x >= view.near;
    low = select(in_front, min(max(low + (half - 1.0F), 0.0F), last), Vec2(0.0F));
    high = select(in_front, min(max(high + (half + 1.0F), 0.0F), last), last);
    const Float nearest = max(depth.x, view.near);
    const Spilled key(view.perspective ? 1.0F / nearest : -nearest);
    const Spilled<int32_t> edges[4] = {Spilled(Int(low.x)), Spilled(Int(low.y)), Spilled(Int(high.x)),
                                       Spilled(Int(high.y))};
    while (lanes != 0) {
      const int lane = pop_bit(lanes);
      const auto edge = [&](int which) { return static_cast<int16_t>(edges[which][lane]); };
      visible.push_back({part, first + lane, key[lane], edge(0), edge(1), edge(2), edge(3)});
    }
  }
}

SIMD_END
