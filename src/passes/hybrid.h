#pragma once

#include "passes/post.h"
#include "passes/reflections.h"

namespace svetlo {

/// The first half of the hybrid pipeline: bounced light, on the probes' picture.
Indirect bounce_light(Graph& graph, const FrameContext& frame, const FrameContext& probes, Device& device,
                      CacheMemory& spare);

/// The second: rasterised visibility, deferred shading, traced shadows and reflections.
Rendered render_hybrid(Graph& graph, const FrameContext& frame, const Indirect& indirect);

}  // namespace svetlo
