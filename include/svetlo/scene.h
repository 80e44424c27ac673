#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "svetlo/camera.h"
#include "svetlo/load_options.h"
#include "svetlo/setup.h"

namespace svetlo {

struct Model;

/// What a scene holds. Indices into `instances` and `materials`, plus one, are their ids in the outputs.
struct SceneInfo {
  struct Clip {
    std::string name;
    double seconds;
  };
  struct Bounds {
    Vector min;
    Vector max;
  };

  uint64_t triangles = 0;  ///< of all instances
  uint64_t distinct_triangles = 0;
  uint64_t vertices = 0;
  size_t meshes = 0;
  size_t textures = 0;
  size_t lights = 0;
  std::optional<Bounds> bounds;  ///< at rest; none if no triangle is visible
  std::vector<std::string> instances;
  std::vector<uint32_t> labels;  ///< for each instance; 0 if it has none
  std::vector<std::string> materials;
  std::vector<Camera> cameras;
  std::vector<Clip> clips;
  std::vector<std::string> scenes;  ///< these two: the names of all that the file offers to `LoadOptions`
  std::vector<std::string> variants;
  Vector up{0, 1, 0};
};

/// Geometry, materials, lights and cameras. Copies share one unchanging scene.
class Scene {
 public:
  /// Reads a model or a `.toml` scene file, or throws `Error`. 0 threads means all that the process may use.
  static Scene load(const std::filesystem::path& path, int threads = 0, const LoadOptions& options = {});
  static Scene built_in();

  explicit Scene(std::shared_ptr<const Model> model, Setup setup = {})
      : model_(std::move(model)), setup_(std::move(setup)) {}

  [[nodiscard]] SceneInfo info() const;
  /// A clip's place among those of `info`, by its name or index. Throws a usage `Error` if there is none.
  [[nodiscard]] size_t find_clip(const std::string& key) const;
  /// The cameras of `info`, where a clip has them at some time.
  [[nodiscard]] std::vector<Camera> cameras_at(std::optional<size_t> clip, double time) const;
  /// What the file holds that pictures will not show. Rendering adds the textures that prove to be damaged.
  [[nodiscard]] std::vector<std::string> warnings() const;
  [[nodiscard]] const std::shared_ptr<const Model>& model() const { return model_; }
  /// A renderer does not read this; `run_job` and `default_shot` do.
  [[nodiscard]] const Setup& setup() const { return setup_; }

 private:
  std::shared_ptr<const Model> model_;
  Setup setup_;
};

}  // namespace svetlo
