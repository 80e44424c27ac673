// What the camera sees, and what it is made of.
#pragma once

#include "passes/frame_context.h"

namespace svetlo {

/// The nearest surface of a raster view. Blended ones count where their opacity reaches `min_opacity`.
ImageId rasterize(Graph& graph, const FrameContext& frame, uint32_t raster_view, ivec2 jitter, float min_opacity = 1);

/// For the head of a loop: in each round, the next blended layer in front of `solid`.
ImageId peel_layer(Graph& graph, const FrameContext& frame, uint32_t raster_view, ivec2 jitter, ImageId solid,
                   ImageId clearness);

struct GBuffer {
  ImageId packed;
  ImageId emission;  // null if nothing in the scene has any
  ImageId opacity;   // null for solid surfaces
  ImageId lobes;     // null if nothing in the scene has any
};

GBuffer resolve_materials(Graph& graph, const FrameContext& frame, const Sample& sample, ImageId visibility,
                          bool is_blended);

void add_ground(Graph& graph, const FrameContext& frame, ivec2 jitter, GBuffer& gbuffer);

/// Three floats for each pixel: the way in render space from its surface point to where `data` leads, or 0 where it is
/// empty or still. Null, with no pass added, without `data`.
ImageId resolve_motion(Graph& graph, const FrameContext& frame, const std::optional<MotionData>& data, ivec2 jitter,
                       ImageId visibility);

}  // namespace svetlo
