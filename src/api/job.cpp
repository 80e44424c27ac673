#include "svetlo/job.h"

#include <algorithm>
#include <set>

#include "api/job_files.h"
#include "api/job_run.h"
#include "core/fail.h"
#include "core/memory.h"
#include "core/parse.h"
#include "core/stopwatch.h"
#include "io/file.h"
#include "io/frame_file.h"
#include "scene/environments.h"
#include "svetlo/reports.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

/// Passes each warning on once.
class Warnings {
 public:
  explicit Warnings(const JobObserver& observer) : observer_(observer) {}

  void add(const std::string& warning) {
    if (observer_.on_warning && given_.insert(warning).second) observer_.on_warning(warning);
  }
  /// A scene has more once its textures have been decoded.
  void add_those_of(const Scene& scene) {
    for (const std::string& warning : scene.warnings()) add(warning);
  }

 private:
  const JobObserver& observer_;
  std::set<std::string> given_;
};

/// Throws a usage Error for options that are wrong whatever `setup` holds.
Setup with_options(Setup setup, const Job& job) {
  if (const auto fault = find_fault(job.view, "--")) fail(ErrorKind::kUsage, "{}", fault->message);
  setup.view = with_defaults(job.view, setup.view);
  if (job.size) setup.size = job.size;
  Stage& stage = setup.stage;
  stage.environment = job.stage.environment.value_or(stage.environment);
  stage.environment_intensity = job.stage.environment_intensity.value_or(stage.environment_intensity);
  stage.environment_rotation = job.stage.environment_rotation.value_or(stage.environment_rotation);
  if (job.stage.sun) stage.sun = job.stage.sun;
  stage.background = job.stage.background.value_or(stage.background);
  stage.ground = job.stage.ground.value_or(stage.ground);
  for (const auto& [key, value] : job.settings) setup.settings.set(key, value);
  return setup;
}

Shot shot_of(const Setup& setup) {
  Shot shot;
  shot.stage = setup.stage;
  shot.settings = setup.settings;
  return shot;
}

// A fisheye's corners are about as many radians from its axis as they are focal lengths from its centre.
bool is_too_wide_to_rasterise(const Camera& camera) {
  constexpr double kWidest = glm::radians(75.0);
  if (camera.projection == Camera::Projection::kPanorama) return true;
  const Intrinsics& k = camera.intrinsics;
  return camera.is_curved() && k.is_fisheye &&
         std::hypot(std::max(k.cx, k.size.width - k.cx) / k.fx, std::max(k.cy, k.size.height - k.cy) / k.fy) > kWidest;
}

void trace_wide_lenses(const Job& job, JobFrames& frames, Settings& settings) {
  const auto names_pipeline = [](const auto& setting) { return lower_case(setting.first) == "pipeline"; };
  if (settings.pipeline != Settings::Pipeline::kHybrid || std::ranges::any_of(job.settings, names_pipeline)) return;
  Shot first;
  frames.aim(first, 0);
  if (is_too_wide_to_rasterise(first.camera)) settings.pipeline = Settings::Pipeline::kPath;
}

void check_options(const Job& job) {
  with_options({}, job);
  check(job.timing);
  job.file_options().check();
  const auto refuse = [&](bool is_given, std::string_view option) {
    if (job.no_output && is_given) fail(ErrorKind::kUsage, "--no-output and {} contradict each other", option);
  };
  refuse(job.output.has_value(), "-o");
  refuse(!job.aov_outputs.empty(), "--aov-output");
  refuse(job.skip_existing, "--skip-existing");
}

std::map<std::string, VideoEncoder> find_encoders(const OutputPaths& outputs) {
  std::map<std::string, VideoEncoder> encoders;
  for (const OutputFile& file : outputs.files({})) {
    if (file.is_video) encoders.emplace(extension_of(file.path), VideoEncoder::find(file.path));
  }
  return encoders;
}

void warn_of_idle_options(const Job& job, const Setup& setup, const OutputPaths& outputs, const JobFrames& frames,
                          Warnings& warnings) {
  for (const std::string& key : setup.settings.without_effect())
    warnings.add(fmt::format("{} has no effect in the {} pipeline", key, setup.settings.get("pipeline")));
  if (!frames.is_animated()) {
    if (job.timing.time != 0 || (job.timing.fps != TimeOptions().fps && !outputs.has_video()))
      warnings.add("--time and --fps move nothing without --animation");
    if (outputs.has_video() && frames.numbers().size() == 1)
      warnings.add("the video has one frame; --animation, --turntable or --cameras gives it more");
  }
  bool has_quality = false;
  bool has_depth_unit = false;
  for (const OutputFile& file : outputs.files({})) {
    if (file.is_video) continue;
    const FileFormat format = format_of(file.path);
    has_quality |= format == FileFormat::kJpeg || format == FileFormat::kWebp;
    has_depth_unit |= format == FileFormat::kPng && (file.aovs[0] == Aov::kDepth || file.aovs[0] == Aov::kDistance);
  }
  if (job.output_quality && !has_quality) warnings.add("--output-quality has no effect without a .jpg or .webp");
  if (job.depth_unit && !has_depth_unit) warnings.add("--depth-unit has no effect without a .png of depth or distance");
}

Inputs inputs_of(const Setup& setup, const Model& model, const JobFrames& frames) {
  Inputs inputs;
  for (const fs::path& path : model.source_files) inputs.add(path);
  for (const fs::path& path : frames.source_files()) inputs.add(path);
  inputs.add(setup.stage.environment.source()->file);
  return inputs;
}

template <class Visit>
void for_each_picture(const JobFrames& frames, const Visit& visit) {
  for (const size_t number : frames.numbers()) {
    for (size_t eye = 0; eye < frames.eyes().size(); ++eye) visit(PictureId{number, eye});
  }
}

OutputPaths name_outputs(const Job& job, const JobFrames& frames, const Inputs& inputs) {
  // A job with one frame of a data set must name it as the others name theirs.
  const bool has_other_frames = frames.numbers().size() > 1 || (makes_data_set(job) && !job.timing.frames.empty());
  OutputPaths outputs(job);
  outputs.set_sequence(has_other_frames, frames.eyes());
  if (job.output) return outputs;
  // duck.gltf often has a texture called duck.png beside it.
  bool clashes = false;
  for_each_picture(frames, [&](PictureId picture) {
    for (const OutputFile& file : outputs.files(picture, outputs.patterns()[0])) clashes |= inputs.include(file.path);
  });
  if (!clashes) return outputs;
  outputs = OutputPaths(job, "{name}_render");
  outputs.set_sequence(has_other_frames, frames.eyes());
  return outputs;
}

/// Throws if a file that the job writes would replace an input, or another that it writes.
void check_nothing_is_lost(const Job& job, const JobFrames& frames, const OutputPaths& outputs, const DataSet& data_set,
                           const Inputs& inputs) {
  std::set<std::string> claimed;
  const auto claim = [&](const fs::path& path) {
    if (inputs.include(path))
      fail(ErrorKind::kCannotWrite, "{} is one of this job's inputs; choose another name for the output",
           path.string());
    if (!claimed.insert(fs::absolute(path).lexically_normal()).second)
      fail(ErrorKind::kUsage, "two outputs would be written to {}", path.string());
  };
  if (job.stats_file) claim(*job.stats_file);
  if (job.no_output) return;
  std::ranges::for_each(data_set.shared_files(), claim);
  for_each_picture(frames, [&](PictureId picture) {
    for (const OutputFile& file : outputs.files(picture)) {
      if (!file.is_video || picture.frame == frames.numbers()[0]) claim(file.path);
    }
    std::ranges::for_each(data_set.own_files(picture), claim);
  });
}

}  // namespace

Shot default_shot(const Scene& scene) {
  ThreadPool one_thread(1);
  Shot shot = shot_of(scene.setup());
  JobFrames({}, scene.setup(), *scene.model(), false, one_thread).aim(shot, 0);
  return shot;
}

JobStats run_job(const Job& job, const JobObserver& observer) {
  const Stopwatch stopwatch;
  // All that can be refused without the scene is, before a long load.
  check_options(job);
  const OutputPaths asked_for(job);
  check_data_set(job, asked_for);
  const std::map<std::string, VideoEncoder> encoders = find_encoders(asked_for);
  Renderer renderer(job.device, job.threads);

  LoadOptions loading = job.loading;
  // A guess would roll a camera that is given by its eye alone.
  loading.guesses_up &= !job.view.eye || job.view.up == Vector{0, 0, 1};
  const Scene scene = job.scene ? Scene::load(*job.scene, renderer.threads(), loading) : Scene::built_in();
  Warnings warnings(observer);
  warnings.add_those_of(scene);
  ThreadPool pool(renderer.threads());
  Setup setup = with_options(scene.setup(), job);
  JobFrames frames(job.timing, setup, *scene.model(), asked_for.expects_sequence(), pool);
  trace_wide_lenses(job, frames, setup.settings);

  const Inputs inputs = inputs_of(setup, *scene.model(), frames);
  const OutputPaths outputs = name_outputs(job, frames, inputs);
  warn_of_idle_options(job, setup, outputs, frames, warnings);
  DataSet data_set(job, scene, outputs, frames);
  check_nothing_is_lost(job, frames, outputs, data_set, inputs);

  JobStats stats{.threads = renderer.threads()};
  JobRun run({job, observer, scene, outputs, encoders, frames, data_set, renderer}, shot_of(setup), stats);
  run.prepare();
  stats.load_ms = stopwatch.ms();
  warnings.add_those_of(scene);
  run.run();
  warnings.add_those_of(scene);
  data_set.gather();

  std::ranges::copy(data_set.shared_files(), std::back_inserter(stats.files));
  stats.exposure_is_automatic = !setup.settings.exposure && !stats.frames.empty();
  stats.device = renderer.device();
  stats.peak_bytes = peak_resident_bytes();
  if (job.stats_file) {
    const std::string json = to_json(stats);
    write_file(*job.stats_file, std::array{std::as_bytes(std::span(json))});
  }
  return stats;
}

Vector parse_vector(std::string_view text, std::string_view what) {
  const std::vector<double> values = parse_numbers(text, ',', "X,Y,Z", what);
  return {values[0], values[1], values[2]};
}

Size parse_size(std::string_view text, std::string_view what) {
  const std::vector<double> values = parse_numbers(text, 'x', "WxH", what);
  for (const double value : values) {
    if (value < 1 || value != std::floor(value))
      fail(ErrorKind::kUsage, "{}: '{}' is not two whole numbers from 1 up", what, text);
  }
  return {static_cast<int>(std::min(values[0], 1e9)), static_cast<int>(std::min(values[1], 1e9))};
}

Orbit parse_orbit(std::string_view text, std::string_view what) {
  const std::vector<double> values = parse_numbers(text, ',', "AZIMUTH,ELEVATION", what);
  return {values[0], values[1]};
}

AnnotationFormat parse_annotation_format(std::string_view text, std::string_view what) {
  if (text != "coco" && text != "bop") fail(ErrorKind::kUsage, "{}: '{}' is neither coco nor bop", what, text);
  return text == "coco" ? AnnotationFormat::kCoco : AnnotationFormat::kBop;
}

}  // namespace svetlo
