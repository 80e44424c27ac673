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

/// Blends a frame into those before it, scales it up, adds the background and tone maps. `output` is the frame at the
/// finished picture's size, which the graph is left at.
Picture finish_picture(Graph& graph, const FrameContext& frame, const FrameContext& output, const Rendered& rendered);

}  // namespace svetlo
