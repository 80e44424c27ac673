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
  void require_geometry(std::optional<BvhOptions> bvh, ThreadPool& pool);
  void require_materials(MaterialDetail detail, ThreadPool& pool);

  [[nodiscard]] const std::shared_ptr<const Model>& model() const { return model_; }
  [[nodiscard]] const Geometry& geometry() const { return *geometry_; }
  [[nodiscard]] const SceneData& data() const { return data_; }
  [[nodiscard]] const Resource* draw_lists() const { return draw_lists_.get(); }
  /// With `has_clear_shadows`, any-hit queries go through glass.
  [[nodiscard]] RayScene rays(bool has_clear_shadows = true) const {
    RayScene rays{bvh_.get(), data_};
    rays.scene.has_clear_shadows = has_clear_shadows ? 1 : 0;
    return rays;
  }
  [[nodiscard]] const MaterialTable& materials() const { return materials_->table; }
  [[nodiscard]] bool has_emission() const { return materials().has_emission; }
  [[nodiscard]] bool has_lobe(uint32_t lobe) const { return (materials().lobes & lobe) != 0; }
  /// Whether anything shows through a surface: a blended one, or glass.
  [[nodiscard]] bool has_blending() const { return has_blending_; }
  /// None if nothing has moved since the previous frame.
  [[nodiscard]] const std::optional<MotionData>& motion() const { return motion_; }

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
  std::unique_ptr<Resource> draw_lists_;
  std::unique_ptr<Resource> bvh_;
  BvhOptions bvh_options_;
  std::unique_ptr<Materials> materials_;
  SceneData data_{};
  std::optional<MotionData> motion_;
  bool has_blending_ = false;
};

}  // namespace svetlo
