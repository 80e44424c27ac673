// The outputs that describe surfaces, not light.
#pragma once

#include <map>

#include "passes/frame_context.h"

namespace svetlo {

/// The frame that a flow leads to.
struct FlowTarget {
  Camera camera;
  std::optional<MotionData> motion;  // none if nothing moves
};

struct LabelRequest {
  std::span<const Aov> aovs;
  FlowTarget next;
  FlowTarget previous;
  int matte_samples;
};

/// Makes the labels and mattes among `aovs`, from visibility of their own that no other setting changes.
std::map<Aov, ImageId> render_labels(Graph& graph, const FrameContext& frame, const LabelRequest& request);

}  // namespace svetlo
