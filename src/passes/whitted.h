#pragma once

#include "passes/post.h"

namespace svetlo {

/// Whitted's ray tracer: hard shadows, mirrors and refraction.
Rendered render_whitted(Graph& graph, const FrameContext& frame);

}  // namespace svetlo
