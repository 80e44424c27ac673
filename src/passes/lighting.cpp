#include "passes/lighting.h"

#include <cmath>

namespace svetlo {
namespace {

constexpr double kOcclusionShareOfScene = 0.2;
// The ground shows nothing but occlusion, and looks bare unless that spreads about as far as the model is wide.
constexpr float kGroundRadiusFactor = 3;

ImageId pack_noisy(Graph& graph, ImageId sums) {
  ImageId noisy;
  if (!sums) return noisy;
  PassBuilder pass = graph.add_pass("denoise");
  pass.run(PackNoisyParams{pass.read(sums), pass.create(noisy, kNoisyChannels)});
  return noisy;
}

}  // namespace

ImageId fill(Graph& graph, int channels, float value) {
  ImageId image;
  PassBuilder pass = graph.add_pass("clear");
  pass.run(FillParams{pass.create(image, channels), channels, value});
  return image;
}

ImageId trace_shadows(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer) {
  ImageId shadows;
  if (!frame.has_shadows()) return shadows;
  PassBuilder pass = graph.add_pass("shadows");
  pass.trace(frame.scene.rays(), TraceShadowsParams{.view = frame.view(sample.jitter),
                                                    .lights = frame.lights,
                                                    .sampling = sample.sampling,
                                                    .gbuffer = pass.read(gbuffer.packed),
                                                    .shadows = pass.create(shadows, frame.lights.count)});
  return shadows;
}

ImageId trace_occlusion(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer) {
  ImageId openness;
  if (!frame.has_occlusion()) return openness;
  const auto radius =
      static_cast<float>(frame.settings.ao_radius.value_or(kOcclusionShareOfScene * frame.scene.geometry().diameter()));
  PassBuilder pass = graph.add_pass("occlusion");
  pass.trace(frame.scene.rays(), TraceOcclusionParams{.view = frame.view(sample.jitter),
                                                      .sampling = sample.sampling,
                                                      .radius = radius,
                                                      .ground_radius = radius * kGroundRadiusFactor,
                                                      .gbuffer = pass.read(gbuffer.packed),
                                                      .openness = pass.create(openness, 1)});
  return openness;
}

SumImages start_sums(Graph& graph, const FrameContext& frame, bool needs_guide) {
  const bool denoises = frame.settings.denoiser == Settings::Denoiser::kBuiltin;
  SumImages sums{.radiance = fill(graph, 4, 0)};
  if (denoises && frame.has_shadows()) sums.direct = fill(graph, kSumChannels, 0);
  if (denoises && frame.has_occlusion()) sums.ambient = fill(graph, kSumChannels, 0);
  if (needs_guide || sums.direct || sums.ambient) {
    sums.guide = fill(graph, kGuideChannels, 0);
    sums.guide_weight = fill(graph, 1, 0);
  }
  return sums;
}

void shade(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer,
           const RayVisibility& rays, ImageId& clearness, SumImages& sums) {
  PassBuilder pass = graph.add_pass("lighting");
  pass.run(ShadeParams{
      .view = frame.view(sample.jitter),
      .lights = frame.lights,
      .environment = frame.environment,
      .albedo_table = frame.albedo_table,
      .weight = 1.0F / static_cast<float>(frame.samples),
      .gbuffer = pass.read(gbuffer.packed),
      .emission = pass.read(gbuffer.emission),
      .shadows = pass.read(rays.shadows),
      .openness = pass.read(rays.openness),
      .opacity = pass.read(gbuffer.opacity),
      .clearness = gbuffer.opacity ? pass.modify(clearness) : pass.read(clearness),
      .sums = {pass.modify(sums.radiance), pass.modify(sums.direct), pass.modify(sums.ambient), pass.modify(sums.guide),
               pass.modify(sums.guide_weight)},
  });
}

ImageId denoise(Graph& graph, const FrameContext& frame, const SumImages& sums) {
  if (!sums.direct && !sums.ambient) return sums.radiance;
  const ImageId direct = pack_noisy(graph, sums.direct);
  const ImageId ambient = pack_noisy(graph, sums.ambient);
  ImageId denoised;
  PassBuilder pass = graph.add_pass("denoise");
  pass.run(DenoiseParams{
      .view = frame.view(),
      // The error of stratified samples of a step falls with about this power of their number.
      .max_change = 2 * std::pow(static_cast<float>(frame.samples), -0.67F),
      .guide = pass.read_around(sums.guide),
      .direct = pass.read_around(direct),
      .ambient = pass.read_around(ambient),
      .radiance = pass.read(sums.radiance),
      .denoised = pass.create(denoised, 4),
  });
  return denoised;
}

}  // namespace svetlo
