#pragma once

#include "passes/frame_context.h"

namespace svetlo {

/// Three floats for each pixel: the way in render space from its surface point to where that point was in the previous
/// frame, or 0 where it is empty or still. Null, with no pass added, if nothing has moved.
ImageId resolve_motion(Graph& graph, const FrameContext& frame, const Sample& sample, ImageId visibility);

}  // namespace svetlo
