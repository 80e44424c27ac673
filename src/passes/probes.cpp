#include "passes/probes.h"
#include "passes/knob.h"

#include "passes/motion.h"

namespace svetlo {
namespace {

// A realtime frame's probes are 2, 4 or 8 pixels apart: as close as leaves it no more than this.
constexpr double kMaxRealtimeProbes = 80e3;
constexpr int kColdRays = 4;  // times as many, in a frame that has no history
constexpr float kContactFrames = 0.5F;  // of the memory

double pixels_of(const FrameContext& frame) { return 1.0 * frame.size().width * frame.size().height; }

struct Round {
  int rays;
  int filters;
  float max_error = 0;
};

// A still frame's later rounds trace only where the light is still in doubt, and aim by what the earlier ones found.
std::vector<Round> plan_rounds(const FrameContext& frame, const FrameContext& probes) {
  const double area = pixels_of(frame) / pixels_of(probes);
  if (frame.history != nullptr) {
    const int rays = std::max(static_cast<int>(std::lround(area / 16)), 1);
    return {{rays * frame.samples * (frame.continuity.memory < 1 ? kColdRays : 1), int(knob("RF", 3))}};
  }
  if (frame.samples < 4) return {{4 * frame.samples, 3}};
  const int first = frame.samples / (area > 2 ? 2 : 4);
  const float max_error = knob("ERR", 0.1) / std::sqrt(static_cast<float>(frame.samples));
  return {{first, 3}, {first * int(area > 2 ? knob("R3", 6) : knob("R3", 3)), int(knob("HF", 3)), max_error}};
}

class Gatherer {
 public:
  Gatherer(Graph& graph, const FrameContext& probes, const LitCache& cache, float rounding_share)
      : graph_(graph), frame_(probes), cache_(cache), view_(probes.view()) {
    ImageId visibility;
    const bool follows_motion = frame_.continuity.age > 0 && frame_.scene.motion();
    PassBuilder pass = graph.add_pass("probes");
    pass.trace(frame_.scene.rays(),
               PlaceProbesParams{frame_.scene.data(), view_, frame_.camera.near(), rounding_share,
                                 pass.create(surfaces_, kProbeSurfaceChannels),
                                 pass.create_if(follows_motion, visibility, kVisibilityChannels)});
    if (follows_motion) motion_ = resolve_motion(graph, frame_, {}, visibility);
  }

  // Each pair's `current` is null if it is to be made.
  void run(const Round& round, int first_ray, History::Images& means, History::Images& light) {
    ImageId plan = recall(round, means, light.previous);
    const ProbeSampling sampling{first_ray, frame_.settings.seed};
    PassBuilder gather = graph_.add_pass("gi");
    gather.trace(frame_.scene.rays(), GatherLightParams{frame_.lit_scene(), view_, cache_.read(gather), sampling, round.rays,
                                                        gather.read(surfaces_), gather.read(plan), gather.modify(means.current)});
    const int filters = frame_.denoises() ? round.filters : 0;
    if (frame_.settings.ao == Settings::Ao::kTraced) trace_contact(round, sampling, plan, means.current);

    ImageId filtered = means.current;
    for (int level = 0; level < filters; ++level) filtered = filter(level, filtered);
    PassBuilder pass = graph_.add_pass("gi_denoise");
    const bool is_timely = frame_.history != nullptr;
    pass.run(ResolveProbesParams{.view = view_,
                                 .recent_count = is_timely ? (2 * kRecentFrames - 1) * static_cast<float>(round.rays) : 0,
                                 .contact_doubt = frame_.denoises() ? knob("DOUBT", 12) : 0.0F,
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

  void trace_contact(const Round& round, ProbeSampling sampling, ImageId plan, ImageId& means) {
    const std::optional<double>& radius = frame_.settings.ao_radius;
    sampling.seed = ~sampling.seed;
    PassBuilder pass = graph_.add_pass("occlusion");
    pass.trace(frame_.scene.rays(), TraceContactParams{.view = view_,
                                                       .sampling = sampling,
                                                       .ray_count = std::max(round.rays / 4, 1),
                                                       .radius = static_cast<float>(radius.value_or(0)),
                                                       .radius_probes = radius ? 0 : knob("CR", 1) * static_cast<float>(1 << round.filters),
                                                       .surfaces = pass.read(surfaces_),
                                                       .round = pass.read(plan),
                                                       .means = pass.modify(means)});
  }

  // The first pass has too little to measure noise by.
  ImageId filter(int level, ImageId means) {
    ImageId filtered;
    PassBuilder pass = graph_.add_pass("gi_denoise");
    pass.run(FilterProbesParams{.view = view_,
                                .spacing = int(std::lround(std::pow(knob("BASE", frame_.history != nullptr ? 2.3 : 2), level))),
                                .sharpness = level == 0 ? knob("S0", 0.1) : knob("S1", 0.5),
                                .tolerance = knob("TOL", 1) * (0.5F + 0.5F * float(1 << level)), .per_turn = knob("TURN", 6) * std::pow(knob("TURNG", 1.7), float(level)), .per_enough = 1.0F / (knob("EN", 40) * static_cast<float>(1 << level)),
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
  constexpr int kSamplesForDense = 64;
  return frame.samples >= kSamplesForDense || (frame.samples >= 4 && pixels_of(frame) < knob("DENSE", 600e3)) ? 1 : 0.5;
}

Probes gather_light(Graph& graph, const FrameContext& frame, const FrameContext& probes, const LitCache& cache) {
  graph.set_size(probes.size());
  const vec2 scale = probes.scale / frame.scale;
  Gatherer gatherer(graph, probes, cache, scale.y / 64);
  History::Images means;
  History::Images light;
  int own_count = 0;
  int& traced = frame.history != nullptr ? frame.history->probe_rays : own_count;
  for (const Round& round : plan_rounds(frame, probes)) {
    if (FrameHistory* history = frame.history) {
      means = history->probe_means.advance(history->device, graph, kMeanChannels);
      light = history->probe_light.advance(history->device, graph, kProbeLightChannels);
    } else {
      means = {.previous = means.current};
      light = {.previous = light.current};
    }
    gatherer.run(round, std::exchange(traced, (traced + round.rays) % (1 << 30)), means, light);
  }
  return {{probes.view(), scale}, probes.camera.project(dmat4(1)), light.current};
}

ImageId upsample_probes(Graph& graph, const FrameContext& frame, const Sample& sample, ImageId gbuffer, const Probes& probes) {
  ImageId surroundings;
  if (!probes.light) return surroundings;
  PassBuilder pass = graph.add_pass("gi_upsample");
  pass.run(UpsampleProbesParams{frame.view(sample.jitter), probes.read(pass), pass.read(gbuffer),
                                pass.create(surroundings, kSurroundingsChannels)});
  return surroundings;
}

}  // namespace svetlo
