#include "api/prepared_scene.h"

#include "api/shot_plan.h"
#include "passes/lights.h"

namespace svetlo {

void PreparedScene::prepare(const Scene& scene, const Shot& shot, const std::function<void()>& meanwhile) {
  if (!resources_ || resources_->model() != scene.model()) {
    resources_.emplace(scene.model(), device_);
    lights_.reset();
    change_ = {.is_replaced = true, .has_moved = true, .has_changed = true};
  }
  pool_.run_together({[&] { resources_->require_materials(choose_detail(shot), pool_); }, meanwhile,
                      [&] { resources_->require_geometry(choose_bvh(shot, *scene.model()), pool_); }});
  if (!wants_light(shot)) return;
  if (!lights_ || lights_->lamp_radius != shot.settings.lamp_radius) {
    lights_ = {shot.settings.lamp_radius,
               pack_lights(*scene.model(), resources_->geometry(), shot.settings.lamp_radius)};
    emitters_.reset();
  }
}

SceneChange PreparedScene::begin_frame() { return std::exchange(change_, {}); }

const Emitters& PreparedScene::emitters() {
  if (!emitters_) emitters_.emplace(*resources_, lights_->list, device_);
  return *emitters_;
}

}  // namespace svetlo
