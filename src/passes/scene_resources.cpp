#include "passes/scene_resources.h"

#include <algorithm>
#include <numeric>

#include "geometry/posing.h"

namespace svetlo {
namespace {

// Copying a few items that have not changed is cheaper than another command.
std::vector<Range> runs_of(std::vector<uint32_t> places) {
  constexpr uint32_t kLongestGap = 64;
  if (!std::ranges::is_sorted(places)) std::ranges::sort(places);
  std::vector<Range> runs;
  for (const uint32_t place : places) {
    if (runs.empty() || place > runs.back().end() + kLongestGap) runs.push_back({place, 0});
    runs.back().count = place + 1 - runs.back().first;
  }
  return runs;
}

}  // namespace

SceneResources::SceneResources(std::shared_ptr<const Model> model, Device& device, std::optional<size_t> clip,
                               double time)
    : model_(std::move(model)),
      device_(device),
      pose_(*model_, clip, time),
      placed_(std::make_unique<Placed>(device)) {}

void SceneResources::set_clip(std::optional<size_t> clip, double time) {
  pose_ = Pose(*model_, clip, time);
  placed_ = std::make_unique<Placed>(device_);
  motion_.reset();
  std::vector<uint32_t> all(model_->materials.size());
  std::iota(all.begin(), all.end(), 0U);
  update_materials(all);
}

PoseChange SceneResources::seek(double time, Motion* flow, ThreadPool& pool) {
  PoseChange change = pose_.seek(time);
  update_materials(change.materials);
  if (!placed_->draw_lists || (change.instances.empty() && change.deformations.empty())) return change;

  Geometry& geometry = placed_->geometry;
  const std::vector<uint32_t> deformed = meshes_bent_by(geometry, change.deformations);
  if (placed_->since_last_frame) placed_->since_last_frame->record.remember(geometry, change.instances, deformed, pool);
  if (flow != nullptr) flow->record.remember(geometry, change.instances, deformed, pool);
  place_instances(geometry, pose_, change.instances);
  deform_meshes(geometry, pose_, deformed, pool);

  std::vector<Patch> patches;
  for (const Range run : runs_of(change.instances)) {
    const uint32_t first_part = geometry.instances[run.first].parts.first;
    patches.push_back(patch(data_.placements, geometry.placements, run));
    patches.push_back(
        patch(data_.parts, geometry.parts, {first_part, geometry.instances[run.end() - 1].parts.end() - first_part}));
  }
  std::vector<uint32_t> shapes;
  for (const uint32_t mesh : deformed) {
    for (uint32_t shape = geometry.deformed[mesh].shapes.first; shape < geometry.deformed[mesh].shapes.end(); ++shape)
      add_vertex_patches(geometry.shapes[shapes.emplace_back(shape)], patches);
  }
  device_.update_buffers(patches);
  device_.update_draw_lists(*placed_->draw_lists, geometry, shapes);
  return change;
}

void SceneResources::add_vertex_patches(const Shape& shape, std::vector<Patch>& patches) const {
  const Range vertices = shape.vertices;
  patches.push_back(patch(data_.vertices, geometry().vertices, {2 * vertices.first, 2 * vertices.count}));
  const auto add = [&](uint32_t flag, Buffer<vec4> buffer, const RawArray<vec4>& stream, uint32_t offset) {
    if ((shape.part.flags & flag) != 0)
      patches.push_back(patch(buffer, stream, {vertices.first + offset, vertices.count}));
  };
  add(kPartHasTangents, data_.tangents, geometry().tangents, shape.part.tangent_offset);
  add(kPartHasColors, data_.colors, geometry().colors, shape.part.color_offset);
  add(kPartHasSecondUvs, data_.second_uvs, geometry().second_uvs, shape.part.second_uv_offset);
}

void SceneResources::update_materials(const std::vector<uint32_t>& changed) {
  if (!materials_) return;
  MaterialTable& table = materials_->table;
  std::vector<uint32_t> layers;
  for (const uint32_t index : changed) {
    const Range own = update_material(table, index, pose_.materials()[index]);
    for (uint32_t layer = own.first; layer < own.end(); ++layer) layers.push_back(layer);
  }
  std::vector<Patch> patches;
  for (const Range run : runs_of(changed)) patches.push_back(patch(data_.materials, table.materials, run));
  for (const Range run : runs_of(layers)) patches.push_back(patch(data_.layers, table.layers, run));
  device_.update_buffers(patches);
}

MotionRecord::Step SceneResources::close(Motion& motion, ThreadPool& pool) {
  MotionRecord::Step step = motion.record.close_frame(placed_->geometry, pool);
  std::vector<Patch> patches;
  for (const Range run : runs_of(std::move(step.instances)))
    patches.push_back(patch(motion.data.instances, motion.record.instances(), run));
  for (const Range run : step.shifts) patches.push_back(patch(motion.data.shifts, motion.record.shifts(), run));
  device_.update_buffers(patches);
  return step;
}

bool SceneResources::close_frame(ThreadPool& pool) {
  Placed& placed = *placed_;
  motion_.reset();
  if (!placed.moves) return false;
  if (!placed.since_last_frame) {
    placed.since_last_frame.emplace(placed.geometry, placed.buffers);
    return false;
  }
  const MotionRecord::Step step = close(*placed.since_last_frame, pool);
  if (step.has_moved) motion_ = placed.since_last_frame->data;
  return step.has_moved || step.has_shown_or_hidden;
}

std::optional<MotionData> SceneResources::find_flow(Flow flow, double time, ThreadPool& pool) {
  if (!placed_->moves) return std::nullopt;
  std::optional<Motion>& motion = placed_->flows.at(static_cast<size_t>(flow));
  if (!motion) motion.emplace(placed_->geometry, placed_->buffers);
  const double now = pose_.time();
  seek(time, pool);
  seek(now, &*motion, pool);
  return close(*motion, pool).has_moved ? std::optional(motion->data) : std::nullopt;
}

void SceneResources::require_geometry(std::optional<BvhOptions> bvh, ThreadPool& pool, bool may_refit) {
  Placed& placed = *placed_;
  const Geometry& geometry = placed.geometry;
  if (!placed.draw_lists) {
    placed.geometry = build_geometry(pose_, pool);
    data_.triangles = placed.buffers.add(geometry.triangles);
    data_.vertices = placed.buffers.add(geometry.vertices);
    data_.tangents = placed.buffers.add(geometry.tangents);
    data_.colors = placed.buffers.add(geometry.colors);
    data_.second_uvs = placed.buffers.add(geometry.second_uvs);
    data_.parts = placed.buffers.add(geometry.parts);
    data_.placements = placed.buffers.add(geometry.placements);
    placed.has_blending = std::ranges::any_of(
        geometry.parts, [](const Part& part) { return (part.flags & (kPartBlended | kPartGlass)) != 0; });
    placed.moves = std::ranges::any_of(geometry.instances, &PlacedMesh::moves);
    placed.draw_lists = device_.make_draw_lists(geometry);
  }
  if (!bvh) return;
  // It is taken out meanwhile, so that a failure leaves no half-made tree.
  std::unique_ptr<Resource> tree = std::move(placed.bvh);
  if (*bvh != placed.bvh_options) tree.reset();
  if (!tree) {
    tree = device_.make_bvh(geometry, data_.vertices, *bvh);
  } else if (placed.moves) {
    device_.update_bvh(tree, geometry, data_.vertices, *bvh, may_refit);
  }
  placed.bvh = std::move(tree);
  placed.bvh_options = *bvh;
  data_.exact_shapes = bvh->has_exact_shapes ? kPartSphere | kPartPlane : 0;
}

void SceneResources::require_materials(MaterialDetail detail, ThreadPool& pool) {
  if (materials_ && materials_->table.detail >= detail) return;
  materials_.reset();
  auto materials = std::make_unique<Materials>(build_materials(pose_, detail), BufferSet(device_));
  pool.run_together({[&] { materials->textures = device_.make_textures(materials->table.textures); },
                     [&] { materials->masks = device_.make_masks(materials->table.masks); }});
  data_.materials = materials->buffers.add(materials->table.materials);
  data_.layers = materials->buffers.add(materials->table.layers);
  data_.textures = {materials->textures->as<uint>()};
  data_.masks = {materials->masks->as<uint>()};
  materials_ = std::move(materials);
}

}  // namespace svetlo
