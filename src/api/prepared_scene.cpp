#include "api/prepared_scene.h"

#include <algorithm>

#include "api/shot_plan.h"
#include "core/stopwatch.h"

namespace svetlo {

void PreparedScene::prepare(const Scene& scene, const Shot& shot, const std::function<void()>& meanwhile) {
  const Stopwatch stopwatch;
  const bool is_posed = pose(scene, shot);
  find_flows(shot);
  const bool may_refit = shot.settings.quality == Settings::Quality::kRealtime;
  pool_.run_together({[&] { resources_->require_materials(choose_detail(shot), pool_); }, meanwhile,
                      [&] { resources_->require_geometry(choose_bvh(shot, *scene.model()), pool_, may_refit); }});
  if (wants_light(shot) && (are_lights_stale_ || lamp_radius_ != shot.settings.lamp_radius)) {
    std::vector<LightData> lights =
        packer_.pack(resources_->pose().lights(), resources_->geometry(), shot.settings.lamp_radius);
    const auto same = [](const LightData& a, const LightData& b) {
      return std::ranges::equal(std::as_bytes(std::span(&a, 1)), std::as_bytes(std::span(&b, 1)));
    };
    if (emitters_have_lights_ && !std::ranges::equal(lights, lights_, same)) emitters_.reset();
    lights_ = std::move(lights);
    lamp_radius_ = shot.settings.lamp_radius;
    are_lights_stale_ = false;
  }
  if (is_posed) change_.ms += stopwatch.ms();
}

bool PreparedScene::pose(const Scene& scene, const Shot& shot) {
  check_range(shot.time, -kMaxSeconds, kMaxSeconds, "the time");
  const bool is_new = !resources_ || resources_->model() != scene.model();
  if (is_new || resources_->pose().clip() != shot.clip) {
    emitters_.reset();
    if (is_new) resources_.emplace(scene.model(), device_, shot.clip, shot.time);
    if (!is_new) resources_->set_clip(shot.clip, shot.time);
    packer_ = {};
    are_lights_stale_ = true;
    change_ = {.is_replaced = true, .has_moved = true, .has_changed = true};
    return false;
  }
  PoseChange change;
  try {
    change = resources_->seek(shot.time, pool_);
  } catch (...) {
    resources_.reset();  // it is in neither pose
    throw;
  }
  const bool has_moved = !change.instances.empty() || !change.deformations.empty();
  if (emitters_ && emitters_->are_outdated_by(change, *resources_)) emitters_.reset();
  are_lights_stale_ |= change.has_lights || has_moved;
  change_.has_changed |= change.has_lights || !change.materials.empty();
  return has_moved || change.has_lights || !change.materials.empty();
}

// Before the rays' tree is brought up to date, since this moves the geometry.
void PreparedScene::find_flows(const Shot& shot) {
  for (const auto& [flow, aov, moment] : {std::tuple(Flow::kForward, Aov::kFlow, &shot.next),
                                          std::tuple(Flow::kBackward, Aov::kBackwardFlow, &shot.previous)}) {
    FlowTarget& target = flows_.at(static_cast<size_t>(flow)) = {shot.camera};
    if (!wants(shot, aov) || !*moment) continue;
    check_range((*moment)->time, -kMaxSeconds, kMaxSeconds, "the time");
    resources_->require_geometry(std::nullopt, pool_);
    try {
      target = {(*moment)->camera, resources_->find_flow(flow, (*moment)->time, pool_)};
    } catch (...) {
      resources_.reset();  // it is in neither pose
      throw;
    }
  }
}

SceneChange PreparedScene::begin_frame() {
  const Stopwatch stopwatch;
  change_.has_moved |= resources_->close_frame(pool_);
  change_.has_changed |= change_.has_moved;
  if (change_.ms > 0) change_.ms += stopwatch.ms();
  return std::exchange(change_, {});
}

const Emitters& PreparedScene::emitters(bool with_lights) {
  if (emitters_ && emitters_have_lights_ == with_lights) return *emitters_;
  const Stopwatch stopwatch;
  emitters_.emplace(*resources_, std::span(lights_).first(with_lights ? lights_.size() : 0), device_);
  emitters_have_lights_ = with_lights;
  if (change_.ms > 0) change_.ms += stopwatch.ms();
  return *emitters_;
}

}  // namespace svetlo
