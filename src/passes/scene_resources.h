#pragma once

#include <memory>
#include <optional>

#include "geometry/geometry.h"
#include "graph/device.h"
#include "passes/materials.h"

namespace svetlo {

/// A model on a device. Each piece is built when a frame first needs it.
class SceneResources {
 public:
  SceneResources(std::shared_ptr<const Model> model, Device& device) : model_(std::move(model)), device_(device) {}

  /// These two may run at the same time.
  void require_geometry(bool with_bvh, ThreadPool& pool);
  void require_materials(MaterialDetail detail, ThreadPool& pool);

  [[nodiscard]] const std::shared_ptr<const Model>& model() const { return model_; }
  [[nodiscard]] const Geometry& geometry() const { return *geometry_; }
  [[nodiscard]] const SceneData& data() const { return data_; }
  [[nodiscard]] RayScene rays() const { return {bvh_.get(), data_}; }
  [[nodiscard]] bool has_emission() const { return materials_->table.has_emission; }
  [[nodiscard]] bool has_blending() const { return has_blending_; }

 private:
  struct Materials {
    MaterialDetail detail;
    MaterialTable table;
    BufferSet buffers;
    std::unique_ptr<Resource> textures;
    std::unique_ptr<Resource> masks;
  };

  std::shared_ptr<const Model> model_;
  Device& device_;
  std::optional<Geometry> geometry_;
  BufferSet geometry_buffers_{device_};
  std::unique_ptr<Resource> bvh_;
  std::unique_ptr<Materials> materials_;
  SceneData data_{};
  bool has_blending_ = false;
};

}  // namespace svetlo
