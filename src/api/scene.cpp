#include "svetlo/scene.h"

#include "io/gltf.h"
#include "scene/bounds.h"
#include "scene/still_life.h"

namespace svetlo {

Scene Scene::load(const std::filesystem::path& path, int threads) {
  ThreadPool pool(threads);
  return Scene(std::make_shared<const Model>(read_gltf(path, pool)));
}

Scene Scene::built_in() { return Scene(std::make_shared<const Model>(make_still_life())); }

std::span<const std::string> Scene::warnings() const { return model_->warnings; }

SceneInfo Scene::info() const {
  const Model& model = *model_;
  SceneInfo info{.meshes = model.meshes.size(),
                 .textures = model.images.size(),
                 .lights = model.lights.size(),
                 .cameras = model.cameras};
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
  }
  for (const Material& material : model.materials) info.materials.push_back(material.name);
  for (const Clip& clip : model.clips) info.clips.push_back({clip.name, clip.seconds});

  ThreadPool one_thread(1);
  if (const DBox box = model_bounds(model, one_thread); !box.empty())
    info.bounds = {to_vector(box.min), to_vector(box.max)};
  return info;
}

}  // namespace svetlo
