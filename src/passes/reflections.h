#pragma once

#include "passes/probes.h"
#include "passes/visibility.h"

namespace svetlo {

/// What a frame knows of its bounced light before any pixel is shaded.
struct Indirect {
  LitCache cache;
  Probes probes;
};

/// Null if the frame has none.
ImageId trace_reflections(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer,
                          const Indirect& indirect, ImageId surroundings);

/// From the sums of a frame's samples. Null if they are.
ImageId pack_reflections(Graph& graph, ImageId sums);

/// Filters those, and adds them to `radiance`.
void denoise_reflections(Graph& graph, const FrameContext& frame, ImageId glossy, ImageId motion, ImageId& radiance);

}  // namespace svetlo
