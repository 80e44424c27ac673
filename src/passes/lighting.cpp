#include "passes/lighting.h"

#include <cmath>

#include "passes/sampling.h"

namespace svetlo {
namespace {

constexpr double kOcclusionShareOfScene = 0.2;

ImageId pack_noisy(Graph& graph, ImageId sums) {
  ImageId noisy;
  if (!sums) return noisy;
  PassBuilder pass = graph.add_pass("denoise");
  pass.run(PackNoisyParams{pass.read(sums), pass.create(noisy, kNoisyChannels)});
  return noisy;
}

bool denoises_direct(const FrameContext& frame) { return frame.denoises() && frame.has_shadows(); }
bool denoises_ambient(const FrameContext& frame) { return frame.denoises() && frame.has_occlusion(); }

Sums use_sums(PassBuilder& pass, const FrameContext& frame, SumImages& sums) {
  if (sums.has_one_layer) {
    return {pass.create(sums.radiance, 4),
            pass.create_if(denoises_direct(frame), sums.direct, kNoisyChannels),
            pass.create_if(denoises_ambient(frame), sums.ambient, kNoisyChannels),
            pass.create_if(sums.needs_guide, sums.guide, kGuideChannels),
            {},
            pass.modify(sums.glossy)};
  }
  return {pass.modify(sums.radiance), pass.modify(sums.direct),       pass.modify(sums.ambient),
          pass.modify(sums.guide),    pass.modify(sums.guide_weight), pass.modify(sums.glossy)};
}

ImageId trace_shadows(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer) {
  ImageId shadows;
  if (!frame.has_shadows()) return shadows;
  PassBuilder pass = graph.add_pass("shadows");
  TraceShadowsParams params{.view = frame.view(sample.jitter),
                            .lights = frame.lights,
                            .sampling = sampling_of(sample.index, frame.samples, frame.seed()),
                            .gbuffer = pass.read(gbuffer.packed),
                            .shadows = pass.create(shadows, frame.lights.count)};
  pass.trace(frame.scene.rays(), params);
  if (!frame.scene.has_lobe(kLobeGlass)) return shadows;

  PassBuilder tinting = graph.add_pass("shadows");
  params.gbuffer = tinting.read(gbuffer.packed);
  params.shadows = tinting.modify(shadows);
  tinting.trace(frame.scene.rays(), TintShadowsParams{params, frame.scene.data(), frame.tables});
  return shadows;
}

ImageId trace_occlusion(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer) {
  ImageId openness;
  if (!frame.has_occlusion()) return openness;
  const Geometry& geometry = frame.scene.geometry();
  const auto radius =
      static_cast<float>(frame.settings.ao_radius.value_or(kOcclusionShareOfScene * geometry.diameter()));
  PassBuilder pass = graph.add_pass("occlusion");
  TraceOcclusionParams params{.view = frame.view(sample.jitter),
                              .radius = frame.has_gi() ? 0 : radius,
                              .ground_centre = geometry.bounds.centre(),
                              .ground_radius = frame.ground_radius(),
                              .gbuffer = pass.read(gbuffer.packed),
                              .openness = pass.create(openness, 1)};
  for (int ray = 0; ray < (frame.has_ground ? kGroundRays : 1); ++ray)
    params.sampling[ray] = sampling_of(sample.index, frame.samples, frame.seed(), ray);
  pass.trace(frame.scene.rays(), params);
  return openness;
}

void denoise_visibility(Graph& graph, const FrameContext& frame, ImageId motion, SumImages& sums) {
  if (!sums.direct && !sums.ambient) return;
  const ImageId direct = sums.has_one_layer ? sums.direct : pack_noisy(graph, sums.direct);
  const ImageId ambient = sums.has_one_layer ? sums.ambient : pack_noisy(graph, sums.ambient);
  History::Images kept;
  if (direct && frame.is_temporal() && frame.has_wide_lights)
    kept = frame.history->shadows.advance(frame.history->device, graph, 1);
  PassBuilder pass = graph.add_pass("denoise");
  if (!kept.current) pass.skip_where_constant({direct, ambient}, kNoisyVisibilityBits);
  pass.run(DenoiseParams{
      .view = frame.view(),
      .previous = frame.previous_camera(),
      // The error of stratified samples of a step falls with about this power of their number.
      .max_change = 2 * std::pow(static_cast<float>(frame.samples), -0.67F),
      .per_penumbra =
          0.4F / std::min(std::cbrt(static_cast<float>(frame.samples * (frame.is_temporal() ? 4 : 1))), 2.5F),
      .guide = pass.read_around(sums.guide),
      .direct = pass.read_around(direct),
      .ambient = pass.read_around(ambient),
      .motion = pass.read(motion),
      .earlier = pass.read_around(kept.previous),
      .history = pass.overwrite(kept.current),
      .radiance = pass.modify(sums.radiance),
  });
}

}  // namespace

ImageId fill(Graph& graph, int channels, float value) {
  ImageId image;
  PassBuilder pass = graph.add_pass("clear");
  pass.run(FillParams{pass.create(image, channels), channels, value});
  return image;
}

SumImages start_sums(Graph& graph, const FrameContext& frame, bool needs_guide, bool has_one_layer) {
  SumImages sums{.has_one_layer = has_one_layer,
                 .needs_guide = needs_guide || denoises_direct(frame) || denoises_ambient(frame)};
  if (frame.has_reflections() && frame.denoises()) {
    PassBuilder pass = graph.add_pass("clear");
    pass.run(FillParams{pass.create(sums.glossy, kGlossSumChannels), kGlossSumTotal + 1, 0});
  }
  if (sums.has_one_layer) return sums;
  sums.radiance = fill(graph, 4, 0);
  if (denoises_direct(frame)) sums.direct = fill(graph, kSumChannels, 0);
  if (denoises_ambient(frame)) sums.ambient = fill(graph, kSumChannels, 0);
  if (sums.needs_guide) {
    sums.guide = fill(graph, kGuideChannels, 0);
    sums.guide_weight = fill(graph, 1, 0);
  }
  return sums;
}

void light(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer,
           const Indirect& indirect, ImageId& clearness, SumImages& sums) {
  const ImageId shadows = trace_shadows(graph, frame, sample, gbuffer);
  const ImageId openness = trace_occlusion(graph, frame, sample, gbuffer);
  const ImageId surroundings = upsample_probes(graph, frame, sample, gbuffer.packed, indirect.probes);
  const ImageId echo = trace_reflections(graph, frame, sample, gbuffer, indirect, surroundings);
  PassBuilder pass = graph.add_pass("lighting");
  const ShadeParams params{
      .view = frame.view(sample.jitter),
      .lights = frame.lights,
      .environment = frame.environment,
      .tables = frame.tables,
      .gloss_falloff = frame.gloss_falloff(),
      .weight = 1.0F / static_cast<float>(frame.samples),
      .is_alone = sums.has_one_layer ? 1U : 0U,
      .gbuffer = pass.read(gbuffer.packed),
      .emission = pass.read(gbuffer.emission),
      .shadows = pass.read(shadows),
      .openness = pass.read(openness),
      .opacity = pass.read(gbuffer.opacity),
      .clearness = gbuffer.opacity ? pass.modify(clearness) : pass.read(clearness),
      .surroundings = pass.read(surroundings),
      .echo = pass.read(echo),
      .sums = use_sums(pass, frame, sums),
  };
  if (gbuffer.lobes) {
    pass.run(ShadeLayeredParams{params, pass.read(gbuffer.lobes), frame.scene.has_lobe(kLobeGlass) ? 1U : 0U});
  } else {
    pass.run(params);
  }
}

void denoise(Graph& graph, const FrameContext& frame, ImageId motion, SumImages& sums) {
  const ImageId glossy = pack_reflections(graph, sums.glossy);
  denoise_visibility(graph, frame, motion, sums);
  denoise_reflections(graph, frame, glossy, motion, sums.radiance);
}

}  // namespace svetlo
