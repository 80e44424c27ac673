#pragma once

#include <vector>

#include "geometry/geometry.h"
#include "graph/work.h"

namespace svetlo {

/// `axes` are the file's, in render space.
Lens make_lens(const Camera& camera, Size size, const dmat3& axes);

/// A camera, a picture's size and a scene, as rasterisers and kernels need them.
class CameraView {
 public:
  /// Throws a usage Error for a camera that cannot make a picture. It sees all instances, or only those with the ids
  /// given.
  CameraView(const Camera& camera, Size size, const Geometry& geometry, std::span<const uint32_t> only_ids = {});

  [[nodiscard]] const Camera& source() const { return source_; }
  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] const Lens& lens() const { return lens_; }
  [[nodiscard]] bool is_curved() const { return lens_.kind >= kLensDistorted; }

  /// One for each instance. They are composed in double precision, so rasterising is relative to the camera.
  [[nodiscard]] const std::vector<Projection>& projections() const { return projections_; }
  [[nodiscard]] Projection project(const dmat4& render_from_mesh) const;

  [[nodiscard]] View view(Buffer<Projection> projections, ivec2 jitter) const;
  [[nodiscard]] Frustum frustum() const;
  [[nodiscard]] vec3 forward() const { return rows_[3]; }
  /// The depth before which rays see nothing.
  [[nodiscard]] float near() const { return static_cast<float>(near_); }
  /// A depth beyond all of the scene.
  [[nodiscard]] double far() const { return far_; }

 private:
  Camera source_;
  Size size_;
  bool perspective_;
  Lens lens_;
  dmat4 rows_;  // its columns are a Projection's rows, from render space
  View view_{};
  double near_;
  double far_;
  std::vector<Projection> projections_;
};

}  // namespace svetlo
