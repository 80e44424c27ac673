#pragma once

#include <span>
#include <vector>

#include "geometry/geometry.h"
#include "kernels/params/motion.h"

namespace svetlo {

/// Remembers where geometry was in one frame, however often it is posed before the next.
class MotionRecord {
 public:
  explicit MotionRecord(const Geometry& geometry);

  /// Call it before these instances are placed anew and these meshes are deformed.
  void remember(const Geometry& geometry, std::span<const uint32_t> instances, std::span<const uint32_t> deformed,
                ThreadPool& pool);

  struct Step {
    bool has_moved = false;
    bool has_shown_or_hidden = false;
    std::vector<uint32_t> instances;  // these two: what has been written to the arrays
    std::vector<Range> shifts;
  };
  /// Makes the arrays lead from the geometry as it is to where it was at the previous call.
  Step close_frame(const Geometry& geometry, ThreadPool& pool);

  [[nodiscard]] const std::vector<InstanceMotion>& instances() const { return motions_; }
  [[nodiscard]] const std::vector<vec4>& shifts() const { return shifts_; }

 private:
  struct EarlierPlace {
    uint32_t instance;
    dmat4 render_from_mesh;
    bool is_visible;
  };

  void remember_place(const Geometry& geometry, uint32_t instance);

  std::vector<InstanceMotion> motions_;
  std::vector<vec4> shifts_;            // for a remembered mesh, its earlier positions until the frame is closed
  std::vector<uint32_t> first_shifts_;  // for each deformed mesh
  std::vector<uint32_t> moved_;         // instances whose motion is not zero
  std::vector<EarlierPlace> places_;
  std::vector<uint32_t> meshes_;
  std::vector<bool> is_place_remembered_;
  std::vector<bool> is_mesh_remembered_;
};

}  // namespace svetlo
