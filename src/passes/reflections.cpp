#include "passes/reflections.h"
#include "passes/knob.h"

#include <bit>

namespace svetlo {
namespace {

// Over so many frames, a pixel's rays go on along one sequence.
constexpr uint32_t kFrames = 64;

int turn_of(const FrameContext& frame, int sample) { return static_cast<int>(frame.continuity.age % kFrames) * frame.samples + sample; }

int sparse_turn(const FrameContext& frame, int sample) {
  constexpr std::array kCrosswise{0, 3, 1, 2};
  return frame.denoises() && !frame.settings.reflection_samples ? kCrosswise.at(turn_of(frame, sample) % 4) : -1;
}

}  // namespace

ImageId trace_reflections(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer,
                          const Indirect& indirect) {
  ImageId echo;
  if (!frame.has_reflections()) return echo;
  const int rays = frame.settings.reflection_samples.value_or(1);
  const int branches = gbuffer.opacity && frame.scene.has_lobe(kLobeGlass) ? 2 : 1;
  const uint32_t age = frame.continuity.age;
  const int turn = turn_of(frame, sample.index);
  const int turns = (frame.history != nullptr ? kFrames : 1) * frame.samples;
  PassBuilder pass = graph.add_pass("reflections");
  pass.trace(frame.scene.rays(),
             TraceReflectionsParams{.lit = frame.lit_scene(),
                                    .background = frame.background,
                                    .view = frame.view(sample.jitter),
                                    .cache = indirect.cache.read(pass),
                                    .probes = indirect.probes.read(pass),
                                    .to_probes = indirect.probes.projection,
                                    .gloss_falloff = frame.gloss_falloff(),
                                    .footprint_scale = frame.footprint_scale(),
                                    .max_bounces = frame.settings.reflection_bounces,
                                    .branches = branches,
                                    .sparse_turn = sparse_turn(frame, sample.index),
.level_dither = frame.is_temporal() ? static_cast<float>(glm::fract(age * 0.618)) : sample.level_dither,
                                    .dense_roughness = frame.history != nullptr ? 0.12F : 1.0F,
.sample_bits = std::min<int>(std::bit_width(static_cast<unsigned>(turns * rays - 1)), 20),
                                    .first_ray = turn * rays,
                                    .seed = frame.settings.seed * 0x9E3779B9U + 1 + age / kFrames,
                                    .sample_count = rays * branches,
                                    .gbuffer = pass.read(gbuffer.packed),
                                    .lobes = pass.read(gbuffer.lobes),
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
  if (FrameHistory* history = frame.history) images = history->reflections.advance(history->device, graph, kReflectedChannels);
  constexpr float kMaxFrames = 24;
  PassBuilder first = graph.add_pass("reflections_denoise");
  first.run(AccumulateReflectionsParams{.view = frame.view(),
                                        .previous = frame.previous_camera(),
                                        .max_frames = std::min(frame.continuity.memory, kMaxFrames),
                                        .haste = frame.continuity.is_still ? 0.0F : frame.continuity.has_changed ? 20.0F : 4.0F,
                                        .sparse_turn = frame.samples == 1 ? sparse_turn(frame, 0) : -1, .blur_share = knob("BLUR", 0.6),
                                        .glossy = first.read_around(glossy),
                                        .motion = first.read(motion),
                                        .earlier = first.read_around(images.previous),
                                        .reflected = first.write(images.current, kReflectedChannels)});
  ImageId reflected = images.current;
  constexpr std::array kSpacings{2, 5};
  for (const int spacing : kSpacings) {
    graph.make_sparse(reflected);
    const bool is_last = spacing == kSpacings.back();
    PassBuilder pass = graph.add_pass("reflections_denoise");
    pass.run(FilterReflectionsParams{.view = frame.view(),
                                     .spacing = spacing, .blur_share = knob("BLUR", 0.6), .sharpness = knob("RS", 0.04),
                                     .glossy = pass.read_around(glossy),
                                     .reflected = pass.read_around(reflected),
                                     .filtered = pass.create_if(!is_last, reflected, kReflectedChannels),
                                     .radiance = is_last ? pass.modify(radiance) : Image{}});
  }
}

}  // namespace svetlo
