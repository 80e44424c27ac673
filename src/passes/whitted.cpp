#include "passes/whitted.h"

#include "passes/curved_lens.h"
#include "passes/lighting.h"
#include "passes/sampling.h"

namespace svetlo {
namespace {

constexpr int kDefaultBounces = 8;

// Returns what the sample leaves uncovered, if there is a ground to show there.
ImageId trace_sample(Graph& graph, const FrameContext& frame, const Sample& sample, SumImages& sums) {
  const ImageId rays = aim_rays(graph, frame, sample.jitter);
  ImageId clearness;
  PassBuilder pass = graph.add_pass("whitted");
  pass.trace(frame.scene.rays(), TraceWhittedParams{.scene = frame.scene.data(),
                                                    .view = frame.view(sample.jitter),
                                                    .environment = frame.environment,
                                                    .tables = frame.tables,
                                                    .lights = frame.lights,
                                                    .footprint_scale = frame.footprint_scale(),
                                                    .forward = frame.camera.forward(),
                                                    .near = frame.camera.near(),
                                                    .weight = 1.0F / static_cast<float>(frame.samples),
                                                    .max_bounces = frame.settings.bounces.value_or(kDefaultBounces),
                                                    .has_shadows = frame.has_shadows() ? 1U : 0U,
                                                    .radiance = pass.modify(sums.radiance),
                                                    .guide = pass.modify(sums.guide),
                                                    .clearness = pass.create_if(frame.has_ground, clearness, 1),
                                                    .rays = pass.read(rays)});
  return clearness;
}

}  // namespace

Rendered render_whitted(Graph& graph, const FrameContext& frame) {
  SumImages sums = frame.has_ground
                       ? start_sums(graph, frame, frame.is_temporal(), false)
                       : SumImages{.radiance = fill(graph, 4, 0),
                                   .guide = frame.is_temporal() ? fill(graph, kGuideChannels, 0) : ImageId{}};
  for (int index = 0; index < frame.samples; ++index) {
    const Sample sample = choose_sample(frame, index);
    ImageId clearness = trace_sample(graph, frame, sample, sums);
    if (!clearness) continue;
    // The ground is the hybrid pipeline's, since without occlusion it would catch nothing under an environment.
    GBuffer ground{.packed = fill(graph, kGBufferChannels, 0)};
    add_ground(graph, frame, sample.jitter, ground);
    light(graph, frame, sample, ground, {}, clearness, sums);
  }
  denoise(graph, frame, {}, sums);
  return {sums.radiance, sums.guide, {}, mean_jitter(frame)};
}

}  // namespace svetlo
