#pragma once

#include <memory>
#include <optional>

#include "geometry/motion_record.h"
#include "graph/device.h"
#include "passes/materials.h"

namespace svetlo {

enum class Flow : uint8_t { kForward, kBackward };

/// A model in one pose on a device. Each piece is built when a frame first needs it.
class SceneResources {
 public:
  SceneResources(std::shared_ptr<const Model> model, Device& device, std::optional<size_t> clip = {}, double time = 0);

  /// Keeps the textures, and drops the geometry.
  void set_clip(std::optional<size_t> clip, double time);
  /// Brings all that has been built up to date, but for the rays' tree: `require_geometry` does that.
  PoseChange seek(double time, ThreadPool& pool) { return seek(time, nullptr, pool); }
  /// Finds the motion from the present pose to that at another time, by going there and back. It lasts until the next
  /// call for the same flow. The geometry must have been built.
  std::optional<MotionData> find_flow(Flow flow, double time, ThreadPool& pool);
  /// Makes `motion` lead to the pose at the previous call. Returns whether anything has moved, appeared or gone since.
  bool close_frame(ThreadPool& pool);

  /// These two may run at the same time. With `may_refit`, the tree may depend on earlier poses.
  void require_geometry(std::optional<BvhOptions> bvh, ThreadPool& pool, bool may_refit = false);
  void require_materials(MaterialDetail detail, ThreadPool& pool);

  [[nodiscard]] const std::shared_ptr<const Model>& model() const { return model_; }
  [[nodiscard]] const Pose& pose() const { return pose_; }
  [[nodiscard]] const Geometry& geometry() const { return placed_->geometry; }
  [[nodiscard]] const SceneData& data() const { return data_; }
  [[nodiscard]] const Resource* draw_lists() const { return placed_->draw_lists.get(); }
  /// With `has_clear_shadows`, any-hit queries go through glass.
  [[nodiscard]] RayScene rays(bool has_clear_shadows = true) const {
    RayScene rays{placed_->bvh.get(), data_};
    rays.scene.has_clear_shadows = has_clear_shadows ? 1 : 0;
    return rays;
  }
  [[nodiscard]] const MaterialTable& materials() const { return materials_->table; }
  [[nodiscard]] bool has_emission() const { return materials().has_emission; }
  [[nodiscard]] bool has_lobe(uint32_t lobe) const { return (materials().lobes & lobe) != 0; }
  /// Whether anything shows through a surface: a blended one, or glass.
  [[nodiscard]] bool has_blending() const { return placed_->has_blending; }
  /// None if nothing has moved since the previous frame.
  [[nodiscard]] const std::optional<MotionData>& motion() const { return motion_; }

 private:
  struct Materials {
    MaterialTable table;
    BufferSet buffers;
    std::unique_ptr<Resource> textures;
    std::unique_ptr<Resource> masks;
  };

  struct Motion {
    Motion(const Geometry& geometry, BufferSet& buffers)
        : record(geometry), data{buffers.add(record.instances()), buffers.add(record.shifts())} {}

    MotionRecord record;
    MotionData data;
  };

  // What depends on the clip.
  struct Placed {
    explicit Placed(Device& device) : buffers(device) {}

    Geometry geometry;
    std::optional<Motion> since_last_frame;  // from the first frame on
    std::array<std::optional<Motion>, 2> flows;
    BufferSet buffers;
    std::unique_ptr<Resource> draw_lists;
    std::unique_ptr<Resource> bvh;
    BvhOptions bvh_options;
    bool has_blending = false;
    bool moves = false;
  };

  PoseChange seek(double time, Motion* flow, ThreadPool& pool);
  MotionRecord::Step close(Motion& motion, ThreadPool& pool);
  void update_materials(const std::vector<uint32_t>& changed);
  void add_vertex_patches(const Shape& shape, std::vector<Patch>& patches) const;

  std::shared_ptr<const Model> model_;
  Device& device_;
  Pose pose_;
  std::unique_ptr<Placed> placed_;
  std::unique_ptr<Materials> materials_;
  SceneData data_{};
  std::optional<MotionData> motion_;
};

}  // namespace svetlo
