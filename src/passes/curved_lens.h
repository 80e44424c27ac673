// Lenses that bend straight lines. Tracers follow them directly; a rasterised frame is a pinhole's, warped.
#pragma once

#include "passes/frame_context.h"

namespace svetlo {

/// Each pixel's unit direction, or 0 where the lens shows nothing. Null, with no pass added, if it is not curved.
ImageId aim_rays(Graph& graph, const FrameContext& frame, ivec2 jitter = {0, 0});

/// Finds the pinhole camera whose picture covers a curved one's, at about its finest detail.
class StandIn {
 public:
  /// With its `size` set. Throws a usage Error if no pinhole sees so wide.
  Camera find(const Camera& curved, Size size, Device& device);

 private:
  void survey(const Intrinsics& intrinsics, Device& device);

  std::optional<Intrinsics> surveyed_;
  dvec2 low_{0};  // these two: slopes
  dvec2 high_{0};
  double magnification_ = 1;
};

/// From the stand-in's picture to that of `output`, whose size the graph is left at.
ImageId warp_picture(Graph& graph, const FrameContext& stand_in, const FrameContext& output, ImageId radiance);

}  // namespace svetlo
