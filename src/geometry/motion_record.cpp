#include "geometry/motion_record.h"

#include <algorithm>
#include <atomic>

namespace svetlo {
namespace {

constexpr size_t kVertexGrain = 16384;

}  // namespace

MotionRecord::MotionRecord(const Geometry& geometry)
    : motions_(geometry.instances.size()),
      is_place_remembered_(geometry.instances.size()),
      is_mesh_remembered_(geometry.deformed.size()) {
  uint32_t count = 1;
  for (const DeformedMesh& mesh : geometry.deformed)
    first_shifts_.push_back(std::exchange(count, count + (mesh.varies ? mesh.vertices.count : 0)));
  shifts_.resize(count + 1);  // one to spare, for reading a vector at a time
}

void MotionRecord::remember_place(const Geometry& geometry, uint32_t instance) {
  if (is_place_remembered_[instance]) return;
  is_place_remembered_[instance] = true;
  places_.push_back({instance, geometry.instances[instance].render_from_mesh, geometry.instances[instance].is_visible});
}

void MotionRecord::remember(const Geometry& geometry, std::span<const uint32_t> instances,
                            std::span<const uint32_t> deformed, ThreadPool& pool) {
  for (const uint32_t instance : instances) remember_place(geometry, instance);
  const size_t known = meshes_.size();
  for (const uint32_t mesh : deformed) {
    if (is_mesh_remembered_[mesh]) continue;
    is_mesh_remembered_[mesh] = true;
    meshes_.push_back(mesh);
    for (const uint32_t instance : geometry.deformed[mesh].instances) remember_place(geometry, instance);
  }
  pool.for_each(meshes_.size() - known, [&](size_t index) {
    const Range vertices = geometry.deformed[meshes_[known + index]].vertices;
    vec4* earlier = &shifts_[first_shifts_[meshes_[known + index]]];
    pool.for_ranges(vertices.count, kVertexGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) earlier[i] = geometry.vertices[2 * (vertices.first + i)];
    });
  });
}

MotionRecord::Step MotionRecord::close_frame(const Geometry& geometry, ThreadPool& pool) {
  Step step;
  const std::vector<uint32_t> moved_before = std::exchange(moved_, {});
  for (const uint32_t instance : moved_before) motions_[instance].flags = 0;

  std::vector<std::atomic<bool>> is_bent(meshes_.size());
  pool.for_each(meshes_.size(), [&](size_t index) {
    const Range vertices = geometry.deformed[meshes_[index]].vertices;
    vec4* shifts = &shifts_[first_shifts_[meshes_[index]]];
    pool.for_ranges(vertices.count, kVertexGrain, [&](size_t begin, size_t end) {
      bool any = false;
      for (size_t i = begin; i < end; ++i) {
        shifts[i] -= geometry.vertices[2 * (vertices.first + i)];
        any = any || vec3(shifts[i]) != vec3(0);
      }
      if (any) is_bent[index] = true;
    });
  });
  for (size_t index = 0; index < meshes_.size(); ++index) {
    const DeformedMesh& mesh = geometry.deformed[meshes_[index]];
    is_mesh_remembered_[meshes_[index]] = false;
    if (!is_bent[index]) continue;
    step.shifts.push_back({first_shifts_[meshes_[index]], mesh.vertices.count});
    for (const uint32_t instance : mesh.instances)
      motions_[instance] = {.flags = kMotionDeformed, .shift_offset = step.shifts.back().first - mesh.vertices.first};
  }

  for (const EarlierPlace& place : places_) {
    const PlacedMesh& now = geometry.instances[place.instance];
    InstanceMotion& motion = motions_[place.instance];
    is_place_remembered_[place.instance] = false;
    step.has_shown_or_hidden |= now.is_visible != place.is_visible;
    if (now.render_from_mesh != place.render_from_mesh) motion.flags |= kMotionPlaced;
    if (!now.is_visible) motion.flags = 0;
    if (motion.flags == 0) continue;
    const dmat4 change = glm::transpose(place.render_from_mesh - now.render_from_mesh);
    const dmat4 earlier = glm::transpose(place.render_from_mesh);
    motion = {change[0], change[1], change[2], earlier[0], earlier[1], earlier[2], motion.flags, motion.shift_offset};
    moved_.push_back(place.instance);
  }
  places_.clear();
  meshes_.clear();
  step.has_moved = !moved_.empty();
  step.instances = moved_;
  std::ranges::copy_if(moved_before, std::back_inserter(step.instances),
                       [&](uint32_t instance) { return motions_[instance].flags == 0; });
  return step;
}

}  // namespace svetlo
