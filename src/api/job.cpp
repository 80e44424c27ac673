#include "svetlo/job.h"

#include <algorithm>
#include <future>

#include "api/job_frames.h"
#include "api/output_paths.h"
#include "api/shot_plan.h"
#include "core/fail.h"
#include "core/memory.h"
#include "core/parse.h"
#include "core/stopwatch.h"
#include "io/file.h"
#include "io/video.h"
#include "scene/environments.h"
#include "svetlo/reports.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

class Inputs {
 public:
  Inputs(const Setup& setup, const Model& model) : files_(model.source_files) {
    files_.push_back(setup.stage.environment.source()->file);
    if (setup.view.cameras) files_.push_back(*setup.view.cameras);
  }

  [[nodiscard]] bool include(const fs::path& path) const {
    std::error_code ignored;
    return fs::exists(path, ignored) &&
           std::ranges::any_of(files_, [&](const fs::path& input) { return fs::equivalent(path, input, ignored); });
  }

  [[nodiscard]] std::optional<fs::path> first_among(const OutputPaths& outputs, std::span<const size_t> frames) const {
    for (const size_t frame : frames) {
      for (const OutputPaths::File& file : outputs.files(frame, frames.size())) {
        if (include(file.path)) return file.path;
      }
    }
    return std::nullopt;
  }

 private:
  std::vector<fs::path> files_;
};

[[noreturn]] void refuse_to_overwrite(const fs::path& path) {
  fail(ErrorKind::kCannotWrite, "{} is one of this job's inputs; choose another name for the output", path.string());
}

void write_frame(const Frame& frame, const std::vector<OutputPaths::File>& files) {
  for (const OutputPaths::File& file : files) {
    std::vector<Layer> layers;
    layers.reserve(file.aovs.size());
    for (const Aov aov : file.aovs) layers.push_back(frame[aov]);
    write_layers(file.path, layers);
  }
}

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

std::optional<VideoWriter> open_video(const VideoEncoder& encoder, const fs::path& path, const JobFrames& frames,
                                      const Stage& stage, double fps) {
  const Size size = frames.size_of(frames.numbers()[0]);
  for (const size_t number : frames.numbers()) {
    if (const Size other = frames.size_of(number); other != size) {
      fail(ErrorKind::kUsage, "a video has one size, but the cameras give {}x{} and {}x{}; choose one with --size",
           size.width, size.height, other.width, other.height);
    }
  }
  return std::optional<VideoWriter>(std::in_place, encoder, path, size, fps,
                                    stage.background.kind == Background::Kind::kTransparent);
}

// Automatic exposure is held from the sequence's first frame that shows anything, whether or not that is rendered.
class HeldExposure {
 public:
  void meter_frames_before(size_t number, Renderer& renderer, const Scene& scene, JobFrames& frames, Shot& shot) {
    for (; next_ < number && !shot.settings.exposure && wants(shot, Aov::kColor); ++next_) {
      frames.aim(shot, next_);
      shot.settings.exposure = renderer.meter(scene, shot);
    }
    next_ = number + 1;
  }

 private:
  size_t next_ = 0;
};

}  // namespace

Shot default_shot(const Scene& scene) {
  ThreadPool one_thread(1);
  Shot shot = shot_of(scene.setup());
  JobFrames({}, scene.setup(), *scene.model(), false, one_thread).aim(shot, 0);
  return shot;
}

JobStats run_job(const Job& job, const JobObserver& observer) {
  const Stopwatch stopwatch;
  with_options({}, job);  // finds a wrong option before a long load
  check(job.timing);
  if (job.no_output && job.output) fail(ErrorKind::kUsage, "--no-output and -o contradict each other");
  const std::string name = job.scene ? job.scene->stem().string() : "demo";
  // Jobs that each take some frames of one sequence must not share a name.
  const std::string default_ending = job.timing.frames.empty() ? ".png" : "_{frame:04}.png";
  // With no output, the format that holds everything.
  OutputPaths outputs(job.output.value_or(job.no_output ? "unused.npz" : "{name}" + default_ending), name, job.aovs);
  const auto encoder =
      outputs.is_video() ? std::optional(VideoEncoder::find(outputs.files(0, 1)[0].path)) : std::nullopt;
  Renderer renderer(job.device, job.threads);

  const Scene scene = job.scene ? Scene::load(*job.scene, renderer.threads(), job.loading) : Scene::built_in();
  for (const std::string& warning : scene.warnings()) {
    if (observer.on_warning) observer.on_warning(warning);
  }
  ThreadPool pool(renderer.threads());
  const Setup setup = with_options(scene.setup(), job);
  for (const std::string& key : setup.settings.without_effect()) {
    if (observer.on_warning)
      observer.on_warning(fmt::format("{} has no effect in the {} pipeline", key, setup.settings.get("pipeline")));
  }
  JobFrames frames(job.timing, setup, *scene.model(), outputs.is_video() || outputs.numbers_frames(), pool);
  const std::vector<size_t>& numbers = frames.numbers();

  if (observer.on_warning && !frames.is_animated()) {
    if (job.timing.time != 0 || (job.timing.fps != TimeOptions().fps && !outputs.is_video()))
      observer.on_warning("--time and --fps move nothing without --animation");
    if (outputs.is_video() && numbers.size() == 1)
      observer.on_warning("the video has one frame; --animation, --turntable or --cameras gives it more");
  }

  const Inputs inputs(setup, *scene.model());
  if (!job.no_output) {
    // duck.gltf often has a texture called duck.png beside it.
    if (!job.output && inputs.first_among(outputs, numbers))
      outputs = {"{name}_render" + default_ending, name, job.aovs};
    if (const auto clash = inputs.first_among(outputs, numbers)) refuse_to_overwrite(*clash);
  }
  if (job.stats_file && inputs.include(*job.stats_file)) refuse_to_overwrite(*job.stats_file);

  Shot shot = shot_of(setup);
  shot.aovs = outputs.aovs();
  frames.aim(shot, numbers[0]);
  check(shot);
  const fs::path first_path = outputs.files(numbers[0], numbers.size())[0].path;
  std::optional<VideoWriter> video =
      encoder ? open_video(*encoder, first_path, frames, setup.stage, job.timing.fps) : std::nullopt;
  shot.sequence_length = numbers.size();
  shot.on_warning = observer.on_warning;
  const auto report = [&](double frames_done) {
    if (observer.on_progress) observer.on_progress(frames_done, numbers.size());
  };
  report(0);
  renderer.prepare(scene, shot);
  JobStats stats{
      .threads = renderer.threads(), .load_ms = stopwatch.ms(), .exposure_is_automatic = !setup.settings.exposure};

  // A video that stops short would pass for a whole one.
  if (observer.interrupt != nullptr && traces_paths(shot) && !video) {
    shot.interrupt = &observer.interrupt->is_requested;
    observer.interrupt->is_heeded = true;
  }

  // One frame is encoded while the next is read back from a GPU, and the one after that is rendered.
  std::future<void> writing;
  const auto deliver = [&](PendingFrame pending) {
    const size_t index = stats.frames.size();
    Frame frame = std::move(pending).finish();
    stats.frames.push_back(frame.stats);
    stats.frame_numbers.push_back(numbers[index]);
    if (!job.no_output) {
      std::vector<OutputPaths::File> files = outputs.files(numbers[index], numbers.size());
      for (const OutputPaths::File& file : files) {
        if (!video || index == 0) stats.files.push_back(file.path);
      }
      if (writing.valid()) writing.get();
      const bool overlaps = index + 1 < numbers.size() && renderer.threads() > 1;
      writing = std::async(overlaps ? std::launch::async : std::launch::deferred,
                           [&video, done = std::move(frame), files = std::move(files)] {
                             video ? video->add(done[Aov::kColor]) : write_frame(done, files);
                           });
      if (!overlaps) writing.get();
    }
    report(static_cast<double>(index + 1));
  };
  std::optional<PendingFrame> earlier;
  HeldExposure exposure;
  for (size_t index = 0; index < numbers.size(); ++index) {
    exposure.meter_frames_before(numbers[index], renderer, scene, frames, shot);
    frames.aim(shot, numbers[index]);
    shot.on_progress = [&](double share) { report(static_cast<double>(index) + share); };
    PendingFrame pending = renderer.start(scene, shot);
    if (!pending.stats().saw_nothing) shot.settings.exposure = pending.stats().exposure;
    if (earlier) deliver(*std::exchange(earlier, std::nullopt));
    // Starting a path-traced frame takes all its time, and the last one should not wait that long to be written.
    if (pending.is_finished() || traces_paths(shot)) {
      deliver(std::move(pending));
    } else {
      earlier = std::move(pending);
    }
    if (shot.interrupt != nullptr && *shot.interrupt) break;
  }
  if (earlier) deliver(*std::move(earlier));
  if (writing.valid()) writing.get();
  if (video) video->finish();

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

}  // namespace svetlo
