#include "vulkan/draw_lists.h"

#include "core/fail.h"

namespace svetlo::vulkan {

DrawLists::DrawLists(const Geometry& geometry, Device& device) : buffers_(device) {
  if (geometry.placed_triangles >= kNoId) {
    fail(ErrorKind::kLimit, "the scene's instances have {} triangles in all; on a GPU the limit is {}",
         geometry.placed_triangles, kNoId - 1);
  }
  const DrawList shared{.clusters = buffers_.add(geometry.clusters),
                        .points = buffers_.add(geometry.cluster_points),
                        .corners = buffers_.add(geometry.cluster_corners)};
  for (size_t index = 0; index < lists_.size(); ++index) {
    DrawList& list = lists_[index].data = shared;
    uint32_t triangles = 0;
    for (uint32_t part = 0; part < geometry.parts.size(); ++part) {
      const Shape& shape = geometry.shapes[geometry.part_shapes[part]];
      if (shape.clusters.count == 0 || !is_among(geometry.parts[part], static_cast<Surfaces>(index))) continue;
      listed_[index].push_back({part, list.cluster_count, shape.clusters.first, triangles, shape.triangles.first});
      list.cluster_count += shape.clusters.count;
      triangles += shape.triangles.count;
    }
    list.parts = buffers_.add(listed_[index]);
    list.part_count = listed_[index].size();
    bits_[index].resize(divide_up(list.cluster_count, 32U));
    lists_[index].was_visible = {std::bit_cast<uint64_t>(buffers_.add(bits_[index])), 4 * bits_[index].size()};
  }
}

std::vector<Patch> DrawLists::patches(const Geometry& geometry, std::span<const uint32_t> shapes) const {
  std::vector<Patch> all;
  for (const uint32_t index : shapes) {
    const Shape& shape = geometry.shapes[index];
    all.push_back(patch(lists_[0].data.clusters, geometry.clusters, shape.clusters));
    all.push_back(patch(lists_[0].data.points, geometry.cluster_points,
                        {3 * shape.cluster_vertices.first, 3 * shape.cluster_vertices.count}));
  }
  return all;
}

}  // namespace svetlo::vulkan
