#include "passes/probes.h"

#include <bit>

#include "passes/visibility.h"

namespace svetlo {
namespace {

// A realtime frame's probes are 2, 4 or 8 pixels apart: as close as leaves it no more than this.
constexpr double kMaxRealtimeProbes = 80e3;
constexpr int kColdRays = 4;  // times as many, in a frame that has no history
constexpr std::array kSpacings{1, 2, 4, 8};
constexpr float kContactProbes = 12;    // about the filter's reach
constexpr float kContactFrames = 0.5F;  // of the memory

double pixels_of(const FrameContext& frame) { return 1.0 * frame.size().width * frame.size().height; }

struct Round {
  int rays;
  size_t filters = kSpacings.size();
  float max_error = 0;
};

// A still frame's second round traces only where the light is still in doubt, and aims by what the first found.
std::vector<Round> plan_rounds(const FrameContext& frame, const FrameContext& probes) {
  const double area = pixels_of(frame) / pixels_of(probes);
  if (frame.history != nullptr) {
    const int rays = std::max(static_cast<int>(std::lround(area / 16)), 1);
    return {{rays * frame.samples * (frame.continuity.memory < 1 ? kColdRays : 1)}};
  }
  if (frame.samples < 4) return {{4 * frame.samples}};
  const bool is_dense = area < 2;
  const int first = frame.samples / (is_dense ? 4 : 2);
  return {{first, 3},
          {first * (is_dense ? 4 : 6), is_dense ? 4U : 3U, 0.12F / std::sqrt(static_cast<float>(frame.samples))}};
}

ProbeSampling sampling_of(int rays, uint32_t seed) {
  return {static_cast<int>(std::bit_width(static_cast<unsigned>(rays - 1))), seed};
}

class Gatherer {
 public:
  Gatherer(Graph& graph, const FrameContext& probes, const LitCache& cache, float rounding_share)
      : graph_(graph), frame_(probes), cache_(cache), view_(probes.view()) {
    ImageId visibility;
    const bool follows_motion = frame_.continuity.age > 0 && frame_.scene.motion();
    PassBuilder pass = graph.add_pass("probes");
    pass.trace(frame_.scene.rays(), PlaceProbesParams{frame_.scene.data(), view_, frame_.camera.near(), rounding_share,
                                                      pass.create(surfaces_, kProbeSurfaceChannels),
                                                      pass.create_if(follows_motion, visibility, kVisibilityChannels)});
    if (follows_motion) motion_ = resolve_motion(graph, frame_, frame_.scene.motion(), {0, 0}, visibility);
  }

  // Each pair's `current` is null if it is to be made.
  void run(const Round& round, uint32_t seed, History::Images& means, History::Images& light) {
    ImageId plan = recall(round, means, light.previous);
    PassBuilder gather = graph_.add_pass("gi");
    gather.trace(
        frame_.scene.rays(),
        GatherLightParams{frame_.lit_scene(), view_, cache_.read(gather), sampling_of(round.rays, seed), round.rays,
                          gather.read(surfaces_), gather.read(plan), gather.modify(means.current)});
    if (frame_.settings.ao == Settings::Ao::kTraced)
      trace_contact(std::max(round.rays / (frame_.history != nullptr ? 4 : 2), 1), ~seed, plan, means.current);

    ImageId filtered = means.current;
    for (const int spacing : std::span(kSpacings).first(frame_.denoises() ? round.filters : 0))
      filtered = filter(spacing, filtered);
    PassBuilder pass = graph_.add_pass("gi_denoise");
    // A few lucky rays look like a change, and would then count for too much. So it is sought only after a true one.
    const bool is_timely = frame_.history != nullptr && frame_.continuity.is_settling;
    pass.run(
        ResolveProbesParams{.view = view_,
                            .recent_count = is_timely ? (2 * kRecentFrames - 1) * static_cast<float>(round.rays) : 0,
                            .contact_doubt = frame_.denoises() ? 4.0F : 0.0F,
                            .surfaces = pass.read_around(surfaces_),
                            .means = pass.read_around(means.current),
                            .filtered = pass.read_around(filtered),
                            .light = pass.write(light.current, kProbeLightChannels)});
  }

 private:
  ImageId recall(const Round& round, History::Images& means, ImageId earlier_light) {
    const bool is_timely = frame_.history != nullptr;
    const auto rays = static_cast<float>(round.rays);
    const float max_count = is_timely ? frame_.continuity.memory * rays : 1e9F;
    ImageId plan;
    PassBuilder pass = graph_.add_pass("gi_denoise");
    pass.run(RecallProbesParams{.view = view_,
                                .previous = is_timely ? frame_.previous_camera() : frame_.camera.project(dmat4(1)),
                                .new_count = rays,
                                .max_count = max_count,
                                .max_contact_count = max_count * kContactFrames,
                                .max_error = round.max_error,
                                .surfaces = pass.read(surfaces_),
                                .motion = pass.read(motion_),
                                .earlier_means = pass.read_around(means.previous),
                                .earlier_light = pass.read_around(earlier_light),
                                .means = pass.write(means.current, kMeanChannels),
                                .round = pass.create(plan, kRoundChannels)});
    graph_.make_sparse(means.current);
    return plan;
  }

  void trace_contact(int rays, uint32_t seed, ImageId plan, ImageId& means) {
    const std::optional<double>& radius = frame_.settings.ao_radius;
    PassBuilder pass = graph_.add_pass("occlusion");
    pass.trace(frame_.scene.rays(), TraceContactParams{.view = view_,
                                                       .sampling = sampling_of(rays, seed),
                                                       .ray_count = rays,
                                                       .radius = static_cast<float>(radius.value_or(0)),
                                                       .radius_probes = radius ? 0 : kContactProbes,
                                                       .surfaces = pass.read(surfaces_),
                                                       .round = pass.read(plan),
                                                       .means = pass.modify(means)});
  }

  // The first pass has too little to measure noise by.
  ImageId filter(int spacing, ImageId means) {
    const auto width = static_cast<float>(spacing);
    // A long memory leaves less noise than blur.
    const float settled = frame_.history != nullptr ? std::min(frame_.continuity.memory / 32, 1.0F) : 0;
    ImageId filtered;
    PassBuilder pass = graph_.add_pass("gi_denoise");
    pass.run(FilterProbesParams{.view = view_,
                                .spacing = spacing,
                                .sharpness = (0.12F + 0.08F * settled) * width,
                                .tolerance = 0.5F + 0.5F * width,
                                .per_turn = (3 + 2 * settled) * (1 + width),
                                .per_enough = 1 / (15 * width),
                                .surfaces = pass.read_around(surfaces_),
                                .means = pass.read_around(means),
                                .filtered = pass.create(filtered, kMeanChannels)});
    graph_.make_sparse(filtered);
    return filtered;
  }

  Graph& graph_;
  const FrameContext& frame_;
  const LitCache& cache_;
  View view_;
  ImageId surfaces_;
  ImageId motion_;
};

}  // namespace

bool samples_emission(const MaterialTable& materials, const vec3& mean_environment) {
  constexpr float kBrightOverSky = 4;
  return std::ranges::any_of(materials.materials, [&](const MaterialData& material) {
    return largest(material.emission) > kBrightOverSky * largest(mean_environment);
  });
}

double probe_scale(const FrameContext& frame) {
  if (frame.history != nullptr) {
    double scale = 0.5;
    while (scale > 0.125 && pixels_of(frame) * scale * scale > kMaxRealtimeProbes) scale /= 2;
    return scale;
  }
  // In a small picture, much of the geometry is too fine for fewer.
  constexpr double kMaxDensePixels = 600e3;
  constexpr int kSamplesForDense = 64;
  return frame.samples >= kSamplesForDense || (frame.samples >= 4 && pixels_of(frame) < kMaxDensePixels) ? 1 : 0.5;
}

Probes gather_light(Graph& graph, const FrameContext& frame, const FrameContext& probes, const LitCache& cache) {
  graph.set_size(probes.size());
  const vec2 scale = probes.scale / frame.scale;
  Gatherer gatherer(graph, probes, cache, scale.y / 64);
  History::Images means;
  History::Images light;
  uint32_t seed = (frame.settings.seed * 0x85EBCA6BU) ^ (frame.continuity.age * 0x9E3779B9U);
  for (const Round& round : plan_rounds(frame, probes)) {
    if (FrameHistory* history = frame.history) {
      means = history->probe_means.advance(history->device, graph, kMeanChannels);
      light = history->probe_light.advance(history->device, graph, kProbeLightChannels);
    } else {
      means = {.previous = means.current};
      light = {.previous = light.current};
    }
    gatherer.run(round, seed++, means, light);
  }
  return {{probes.view(), scale}, probes.camera.project(dmat4(1)), light.current};
}

ImageId upsample_probes(Graph& graph, const FrameContext& frame, const Sample& sample, ImageId gbuffer,
                        const Probes& probes) {
  ImageId surroundings;
  if (!probes.light) return surroundings;
  PassBuilder pass = graph.add_pass("gi_upsample");
  pass.run(UpsampleProbesParams{frame.view(sample.jitter), probes.read(pass), pass.read(gbuffer),
                                pass.create(surroundings, kSurroundingsChannels)});
  return surroundings;
}

}  // namespace svetlo
