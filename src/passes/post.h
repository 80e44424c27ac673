// From radiance to the picture.
#pragma once

#include "graph/history.h"
#include "passes/frame_context.h"

namespace svetlo {

ImageId temporal_aa(Graph& graph, const FrameContext& frame, ImageId radiance, ImageId guide, History::Images history);

void add_background(Graph& graph, const FrameContext& frame, ImageId& radiance);

ImageId tone_map(Graph& graph, const FrameContext& frame, ImageId radiance);

}  // namespace svetlo
