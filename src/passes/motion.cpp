#include "passes/motion.h"

namespace svetlo {

ImageId resolve_motion(Graph& graph, const FrameContext& frame, const Sample& sample, ImageId visibility) {
  ImageId motion;
  const std::optional<MotionData>& data = frame.scene.motion();
  if (!data) return motion;
  PassBuilder pass = graph.add_pass("motion");
  pass.run(ResolveMotionParams{.visible = {frame.scene.data(), frame.view(sample.jitter), pass.read(visibility)},
                               .data = *data,
                               .motion = pass.create(motion, 3)});
  return motion;
}

}  // namespace svetlo
