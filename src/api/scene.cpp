#include "svetlo/scene.h"

#include "api/job_cameras.h"
#include "api/scene_setup.h"
#include "io/model_file.h"
#include "io/scene_file.h"
#include "scene/bounds.h"
#include "scene/environments.h"
#include "scene/still_life.h"
#include "scene/warning_log.h"

namespace svetlo {
namespace {

Scene load_scene_file(const std::filesystem::path& path, const LoadOptions& options, ThreadPool& pool) {
  const Toml root = Toml::read(path);
  if (root.members().empty()) root.reject("the scene file is empty");
  root.allow({"model", "sphere", "box", "plane", "material", "light", "camera", "environment", "settings"});
  Setup setup = read_setup(root);
  Model model = read_scene_contents(root, options, pool);
  if (setup.view.camera) root["camera"]["camera"].blame([&] { find_camera(model, *setup.view.camera); });

  // These stay the user's files when an option takes their place.
  for (const auto& file : {path, setup.stage.environment.source()->file, setup.view.cameras.value_or("")}) {
    if (!file.empty()) model.source_files.push_back(file);
  }
  return Scene(std::make_shared<const Model>(std::move(model)), std::move(setup));
}

}  // namespace

Scene Scene::load(const std::filesystem::path& path, int threads, const LoadOptions& options) {
  ThreadPool pool(threads);
  if (is_scene_file(path)) return load_scene_file(path, options, pool);
  return Scene(std::make_shared<const Model>(read_model(path, options, pool)));
}

Scene Scene::built_in() { return Scene(std::make_shared<const Model>(make_still_life())); }

std::vector<std::string> Scene::warnings() const {
  std::vector<std::string> warnings = model_->warnings;
  for (const std::shared_ptr<WarningLog>& log : model_->late_warnings) log->append_to(warnings);
  return warnings;
}

size_t Scene::find_clip(const std::string& key) const { return svetlo::find_clip(*model_, key); }

std::vector<Camera> Scene::cameras_at(std::optional<size_t> clip, double time) const {
  return Pose(*model_, clip, time).cameras();
}

SceneInfo Scene::info() const {
  const Model& model = *model_;
  SceneInfo info{.meshes = model.meshes.size(),
                 .textures = model.images.size(),
                 .lights = model.lights.size(),
                 .cameras = model.cameras,
                 .scenes = model.scenes,
                 .variants = model.variants,
                 .up = to_vector(model.up)};
  std::vector<uint64_t> mesh_triangles;
  for (const Mesh& mesh : model.meshes) {
    uint64_t& triangles = mesh_triangles.emplace_back(0);
    for (const Primitive& primitive : mesh.primitives) {
      triangles += primitive.indices.size() / 3;
      info.vertices += primitive.positions.size();
    }
    info.distinct_triangles += triangles;
  }
  for (const Instance& instance : model.instances) {
    info.triangles += mesh_triangles[instance.mesh];
    info.instances.push_back(instance.name);
    info.labels.push_back(instance.label);
  }
  for (const Material& material : model.materials) info.materials.push_back(material.name);
  for (const Clip& clip : model.clips) info.clips.push_back({clip.name, clip.seconds});

  ThreadPool one_thread(1);
  if (const DBox box = model_bounds(model, one_thread); !box.empty())
    info.bounds = {to_vector(box.min), to_vector(box.max)};
  return info;
}

}  // namespace svetlo
