#include "passes/reflections.h"

#include <bit>

namespace svetlo {
namespace {

// Over so many frames, a pixel's rays go on along one sequence.
constexpr uint32_t kFrames = 64;

int turn_of(const FrameContext& frame, int sample) {
  return static_cast<int>(frame.continuity.age % kFrames) * frame.samples + sample;
}

Rota rota_of(const FrameContext& frame, int sample) {
  if (!frame.denoises() || frame.settings.reflection_samples) return {-1, -1};
  // Whole samples in turn make fuller vectors than pixels in turn do.
  // In a small picture few neighbours are alike, and all cost little.
  constexpr int kSmallPicture = 1 << 17;
  const bool is_small = frame.size().width * frame.size().height <= kSmallPicture;
  if (frame.samples > 1) return {sample % (is_small ? 2 : 4) == 0 ? -1 : 4, -1};
  // Likewise whole squares, once there is a history that no change has outdated.
  constexpr std::array kCrosswise{0, 3, 1, 2};
  constexpr float kMemoryToRest = 4;
  const Continuity& continuity = frame.continuity;
  if (continuity.has_changed || continuity.memory < kMemoryToRest) return {kCrosswise.at(continuity.age % 4), -1};
  return {kCrosswise.at(continuity.age / 2 % 4), static_cast<int>(continuity.age % 2)};
}

}  // namespace

ImageId trace_reflections(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer,
                          const Indirect& indirect, ImageId surroundings) {
  ImageId echo;
  if (!frame.has_reflections()) return echo;
  const int rays = frame.settings.reflection_samples.value_or(1);
  const int branches = gbuffer.opacity && frame.scene.has_lobe(kLobeGlass) ? 2 : 1;
  const uint32_t age = frame.continuity.age;
  const int turn = turn_of(frame, sample.index);
  const int turns = (frame.history != nullptr ? kFrames : 1) * frame.samples;
  PassBuilder pass = graph.add_pass("reflections");
  pass.trace(
      frame.scene.rays(),
      TraceReflectionsParams{
          .lit = frame.lit_scene(),
          .background = frame.background,
          .view = frame.view(sample.jitter),
          .cache = indirect.cache.read(pass),
          .probes = indirect.probes.read(pass),
          .to_probes = indirect.probes.projection,
          .gloss_falloff = frame.gloss_falloff(),
          .footprint_scale = frame.footprint_scale(),
          .max_bounces = frame.settings.reflection_bounces,
          .branches = branches,
          .rota = rota_of(frame, sample.index),
          .level_dither = sample.level_dither,
          .sample_bits = std::min<int>(std::bit_width(static_cast<unsigned>(turns * rays - 1)), 20),
          .first_ray = turn * rays,
          .seed = frame.settings.seed * 0x9E3779B9U + 1 + age / kFrames,
          .sample_count = rays * branches,
          .gbuffer = pass.read(gbuffer.packed),
          .lobes = pass.read(gbuffer.lobes),
          .surroundings = pass.read(
              frame.samples > 1 && frame.denoises() && !frame.settings.reflection_samples ? surroundings : ImageId{}),
          .echo = pass.create(echo, kEchoChannels)});
  return echo;
}

ImageId pack_reflections(Graph& graph, ImageId sums) {
  ImageId glossy;
  if (!sums) return glossy;
  PassBuilder pass = graph.add_pass("reflections_denoise");
  pass.run(PackReflectionsParams{pass.read(sums), pass.create(glossy, kGlossyChannels)});
  graph.make_sparse(glossy);
  return glossy;
}

void denoise_reflections(Graph& graph, const FrameContext& frame, ImageId glossy, ImageId motion, ImageId& radiance) {
  if (!glossy) return;
  History::Images images;
  if (FrameHistory* history = frame.history)
    images = history->reflections.advance(history->device, graph, kReflectedChannels);
  constexpr float kMaxFrames = 24;
  PassBuilder first = graph.add_pass("reflections_denoise");
  first.run(AccumulateReflectionsParams{.view = frame.view(),
                                        .previous = frame.previous_camera(),
                                        .max_frames = std::min(frame.continuity.memory, kMaxFrames),
                                        .haste = frame.continuity.is_still      ? 0.0F
                                                 : frame.continuity.has_changed ? 20.0F
                                                                                : 4.0F,
                                        .rota = frame.samples == 1 ? rota_of(frame, 0) : Rota{-1, -1},
                                        .glossy = first.read_around(glossy),
                                        .motion = first.read(motion),
                                        .earlier = first.read_around(images.previous),
                                        .reflected = first.write(images.current, kReflectedChannels)});
  ImageId reflected = images.current;
  // Earlier frames do the work of the first.
  constexpr std::array kSpacings{2, 4};
  for (const int spacing : std::span(kSpacings).subspan(images.previous ? 1 : 0)) {
    graph.make_sparse(reflected);
    const bool is_last = spacing == kSpacings.back();
    PassBuilder pass = graph.add_pass("reflections_denoise");
    pass.run(FilterReflectionsParams{.view = frame.view(),
                                     .spacing = spacing,
                                     .glossy = pass.read_around(glossy),
                                     .reflected = pass.read_around(reflected),
                                     .filtered = pass.create_if(!is_last, reflected, kReflectedChannels),
                                     .radiance = is_last ? pass.modify(radiance) : Image{}});
  }
}

}  // namespace svetlo
