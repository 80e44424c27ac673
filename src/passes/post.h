// From radiance to the picture.
#pragma once

#include "passes/frame_context.h"

namespace svetlo {

/// What a pipeline makes, at the frame's size.
struct Rendered {
  ImageId radiance;  // premultiplied
  ImageId guide;     // its first channel is depth; needed if the frame `is_temporal`
  ImageId motion;    // optional
  ivec2 jitter{0};   // of the samples' mean
};

/// Blends a frame into those before it, and scales it up to `size`, which the graph is left at.
ImageId blend_and_scale(Graph& graph, const FrameContext& frame, Size size, const Rendered& rendered);

/// Adds the background, and tone maps.
Picture finish_picture(Graph& graph, const FrameContext& output, ImageId radiance);

}  // namespace svetlo
