#include "passes/path.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/fail.h"
#include "passes/beacons.h"

namespace svetlo {
namespace {

// With fewer, a pixel's variance cannot be trusted.
constexpr int kSamplesBeforeJudging = 16;
constexpr int kMaxRoundSamples = 32;
// Smaller rounds trace more slowly, but come closer to a time limit.
constexpr int kMinRoundPaths = 1 << 21;
constexpr int kMinTimedRoundPaths = 1 << 17;
constexpr int kSurveySide = 128;
// With fewer, the survey would take more time than it saves.
constexpr int kPathsForSurvey = 16 * kSurveySide * kSurveySide;
constexpr int kFilterPasses = 5;
// Of a full-frame camera, in metres.
constexpr double kSensorHeight = 0.024;

Aperture make_aperture(const FrameContext& frame, Size size, double focus) {
  Aperture lens{.near = frame.camera.near()};
  if (frame.settings.f_stop == 0) return lens;
  const View view = frame.view();
  if (const uint kind = frame.camera.lens().kind; kind == kLensOrthographic || kind == kLensPanorama)
    fail(ErrorKind::kUsage, "an orthographic camera or a panorama has no lens, so dof.f_stop must be 0");
  const double focal_length = kSensorHeight / (glm::length(view.direction.per_y) * static_cast<double>(size.height));
  const auto radius = static_cast<float>(focal_length / (2 * frame.settings.f_stop));
  lens.right = glm::normalize(view.direction.per_x) * radius;
  lens.down = glm::normalize(view.direction.per_y) * radius;
  lens.focus = static_cast<float>(focus);
  return lens;
}

TracePathsParams path_params(const FrameContext& frame, Size size, const PathSetup& setup) {
  const bool is_plain = is_plain_estimator(frame.settings);
  const DBox& bounds = frame.scene.geometry().bounds;
  PathGround ground{};
  if (frame.has_ground && !bounds.empty())
    ground = {{bounds.centre().x, bounds.min.y, bounds.centre().z}, frame.ground_radius()};
  return {.scene = frame.scene.data(),
          .view = frame.view(),
          .environment = frame.environment,
          .tables = frame.tables,
          .lights = setup.lights,
          .all_lights = frame.lights,
          .lens = frame.camera.lens(),
          .aperture = make_aperture(frame, size, setup.focus),
          .ground = ground,
          .seed = frame.seed(),
          .sample_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(frame.samples - 1))),
          .max_bounces = frame.settings.bounces.value_or(INT_MAX),
          .jitter = frame.settings.aa == Settings::Aa::kOff ? 0.0F : 1.0F,
          .footprint_scale = is_plain ? 0 : frame.footprint_scale(),
          .clear_roughness = is_plain ? 0 : kClearRoughness,
          .run_samples = film_scale(frame, setup).run_samples,
          .typical_luminance = setup.typical_luminance,
          .has_distant_light = setup.lights.suns.count > 0 || frame.environment.scale != vec3(0) ? 1U : 0U,
          .shows_environment = frame.shows_environment ? 1U : 0U,
          .has_dispersion = frame.scene.has_lobe(kLobeDispersion) ? 1U : 0U,
          .has_glass = frame.scene.has_lobe(kLobeGlass) ? 1U : 0U};
}

// The more samples share a speck, the brighter it may be: so the limit's bias fades as they grow.
float limit_for(int samples, float typical_luminance) {
  return std::min(typical_luminance * 8 * std::sqrt(static_cast<float>(std::max(samples, 16))), 1e30F);
}

// Likewise the blur of caustics.
float blur_for(int samples) { return 0.3F * std::pow(16 / static_cast<float>(std::max(samples, 16)), 1 / 6.0F); }

void clear(Graph& graph, ImageId& image, int channels, float value) {
  PassBuilder pass = graph.add_pass("clear");
  pass.run(FillParams{pass.overwrite(image), channels, value});
}

// The same view as `params` has of the picture.
BeaconPlan survey(Device& device, Size picture, const FrameContext& frame, TracePathsParams params, FrameStats& stats) {
  for (ScreenField* field : {&params.view.origin, &params.view.direction}) {
    field->per_x *= static_cast<float>(picture.width) / kSurveySide;
    field->per_y *= static_cast<float>(picture.height) / kSurveySide;
  }
  const vec2 shrinkage = vec2(kSurveySide) / vec2(picture.width, picture.height);
  params.lens.focal *= shrinkage;
  params.lens.centre *= shrinkage;
  params.view.first_sample = vec2(0.5F - kSurveySide / 2.0F);
  params.seed = ~params.seed;
  params.sample_bits = 0;
  params.sample_count = 1;
  params.max_indirect = params.max_filtered = kInfinity;
  params.max_bounces = std::min(params.max_bounces, kSurveyBounces);

  Graph graph({kSurveySide, kSurveySide});
  ImageId film;
  ImageId points;
  for (const auto& [image, channels] : {std::pair(&film, kFilmChannels), std::pair(&points, 4 * kSurveyBounces)}) {
    PassBuilder pass = graph.add_pass("survey");
    pass.run(FillParams{pass.create(*image, channels), channels, 0});
  }
  PassBuilder pass = graph.add_pass("survey");
  const DBox& bounds = frame.scene.geometry().bounds;
  params.film = pass.modify(film);
  params.survey = {bounds.centre(), bounds.extent() / 2.0, pass.modify(points)};
  pass.trace(frame.scene.rays(false), params);
  std::vector<vec4> found(size_t{kSurveySide} * kSurveySide * kSurveyBounces);
  graph.read_back(points, found.data());
  device.execute(graph, stats);
  return plan_beacons(found);
}

}  // namespace

FilmScale film_scale(const FrameContext& frame, const PathSetup& setup) {
  // At least two runs must be whole when the film is first read.
  return {
      setup.typical_luminance,
      static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(frame.samples, 2, kSamplesBeforeJudging) / 2)))};
}

bool is_plain_estimator(const Settings& settings) {
  return settings.samples && settings.denoiser == Settings::Denoiser::kOff;
}

std::unique_ptr<Resource> expose_film(Device& device, Size size, const FrameContext& frame, const PathSetup& setup,
                                      FrameStats& stats) {
  const bool is_plain = is_plain_estimator(frame.settings);
  const bool adapts = !is_plain && frame.settings.max_noise > 0 && frame.samples > kSamplesBeforeJudging;
  std::unique_ptr<Resource> film_memory = device.make_image(size, kFilmChannels);
  const std::unique_ptr<Resource> wanted_memory = adapts ? device.make_image(size, 1) : nullptr;
  TracePathsParams params = path_params(frame, size, setup);

  const bool surveys = params.max_bounces > 0 && 1.0 * size.width * size.height * frame.samples >= kPathsForSurvey;
  const BeaconPlan plan = surveys ? survey(device, size, frame, params, stats) : BeaconPlan();
  BufferSet buffers(device);
  params.beacons = {buffers.add(plan.list), static_cast<int>(plan.list.size()), plan.share, plan.softening};

  // Rounds start small, so that there is soon a whole picture, and double. Their sizes never depend on time.
  const int round_paths = frame.settings.time_limit > 0 ? kMinTimedRoundPaths : kMinRoundPaths;
  const int fewest =
      static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(round_paths / size.width / size.height, 1))));
  const int least = adapts ? std::min(fewest, kSamplesBeforeJudging) : fewest;
  for (int done = 0; done < frame.samples && (done == 0 || !setup.should_stop());) {
    Graph graph(size);
    ImageId film = graph.import(*film_memory, kFilmChannels);
    ImageId wanted = adapts ? graph.import(*wanted_memory, 1) : ImageId{};
    if (done == 0) {
      clear(graph, film, kFilmChannels, 0);
      if (adapts) clear(graph, wanted, 1, 1);
    } else {
      graph.stop_when(setup.should_stop);
    }
    if (adapts && done >= kSamplesBeforeJudging) {
      PassBuilder pass = graph.add_pass("judge");
      pass.run(JudgePixelsParams{film_scale(frame, setup), static_cast<float>(frame.settings.max_noise),
                                 pass.read_around(film), pass.modify(wanted)});
    }
    params.first_sample = done;
    params.sample_count = std::min(std::clamp(done, least, std::max(fewest, kMaxRoundSamples)), frame.samples - done);
    done += params.sample_count;
    params.max_indirect = is_plain || !setup.is_metered ? kInfinity : limit_for(done, setup.typical_luminance);
    params.min_roughness = is_plain ? 0 : blur_for(done);
    params.max_filtered = 2 * params.max_indirect;
    PassBuilder pass = graph.add_pass("paths");
    params.film = pass.modify(film);
    params.wanted = pass.read(wanted);
    pass.trace(frame.scene.rays(false), params);

    const uint64_t rays_before = stats.rays;
    device.execute(graph, stats);
    if (stats.rays == rays_before) break;
    stats.samples = done;
    if (setup.on_progress) setup.on_progress(1.0 * done / frame.samples);
  }
  return film_memory;
}

Developed develop_film(Graph& graph, const Resource& film_memory, std::optional<FilmScale> filtering) {
  const ImageId film = graph.import(film_memory, kFilmChannels);
  ImageId signal;
  if (filtering) {
    ImageId guide;
    PassBuilder first = graph.add_pass("denoise");
    first.run(PrepareStillParams{*filtering, first.read_around(film), first.create(signal, kSignalChannels),
                                 first.create(guide, kStillChannels)});
    for (int level = 0; level < kFilterPasses; ++level) {
      PassBuilder pass = graph.add_pass("denoise");
      pass.run(FilterStillParams{1 << level, filtering->typical_luminance, pass.read_around(signal),
                                 pass.read_around(guide), pass.create(signal, kSignalChannels)});
    }
  }
  Developed images;
  PassBuilder pass = graph.add_pass("develop");
  pass.run(DevelopFilmParams{pass.read(film), pass.read(signal), pass.create(images.radiance, 4),
                             pass.create(images.albedo, 3), pass.create(images.normal, 3),
                             pass.create(images.depth, 1)});
  return images;
}

ImageId upload(Graph& graph, Buffer<vec4> rows) {
  ImageId image;
  PassBuilder pass = graph.add_pass("upload");
  pass.run(UploadParams{rows, {graph.size().width, graph.size().height}, pass.create(image, 4)});
  return image;
}

}  // namespace svetlo
