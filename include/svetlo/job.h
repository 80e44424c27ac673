// A whole run of `svetlo render`, so that its options mean the same to every client. docs/command-line.md has them.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "svetlo/file_options.h"
#include "svetlo/renderer.h"

namespace svetlo {

struct StageOptions {
  std::optional<Environment> environment;
  std::optional<double> environment_intensity;
  std::optional<double> environment_rotation;
  std::optional<Sun> sun;
  std::optional<Background> background;
  std::optional<bool> ground;
};

/// Frame k is at `time + k / fps`.
struct TimeOptions {
  std::optional<std::string> animation;  ///< a clip's name or index
  double time = 0;
  double fps = 24;
  /// None: one for each camera; with one camera, the whole clip for a video or numbered pictures, else frame 0.
  std::vector<size_t> frames;
};

enum class AnnotationFormat { kCoco, kBop };

/// What `size`, `view`, `stage` and `settings` leave unsaid comes from the scene's `Setup`.
struct Job {
  std::optional<std::filesystem::path> scene;  ///< none: the built-in scene
  LoadOptions loading;
  std::optional<std::string> output;  ///< a pattern
  bool no_output = false;
  std::optional<Size> size;
  std::vector<Aov> aovs;  ///< none: by the output's format
  /// Outputs that go to a pattern of their own, and not to `output`.
  std::vector<std::pair<Aov, std::string>> aov_outputs;
  std::optional<int> output_quality;  ///< these two: as in `FileOptions`
  std::optional<double> depth_unit;
  std::vector<AnnotationFormat> annotations;
  std::vector<CameraFormat> camera_formats;
  bool skip_existing = false;
  CameraOptions view;
  TimeOptions timing;
  StageOptions stage;
  std::vector<std::pair<std::string, std::string>> settings;  ///< keys and values, applied in order
  std::string device = "auto";
  int threads = 0;
  std::optional<std::filesystem::path> stats_file;

  [[nodiscard]] FileOptions file_options() const {
    return {output_quality.value_or(FileOptions().quality), depth_unit.value_or(FileOptions().depth_unit)};
  }
};

struct JobStats {
  std::string device;
  int threads = 0;
  double load_ms = 0;  ///< reading and preparing the scene and the environment
  size_t peak_bytes = 0;
  bool exposure_is_automatic = false;
  std::vector<FrameStats> frames;            ///< one for each eye; none if all were there already
  std::vector<size_t> frame_numbers;         ///< of each of those
  std::vector<std::filesystem::path> files;  ///< those that were written
};

/// Ends a job of path-traced frames early: the frame in hand is written as it stands, and no other is begun. A signal
/// handler may use both flags.
struct Interrupt {
  std::atomic<bool> is_heeded = false;  ///< the job sets this once it has such a frame in hand
  std::atomic<bool> is_requested = false;
};

struct JobObserver {
  std::function<void(std::string_view warning)> on_warning;
  std::function<void(double frames_done, size_t total)> on_progress;
  Interrupt* interrupt = nullptr;
};

JobStats run_job(const Job& job, const JobObserver& observer = {});

/// The first frame that a job with no options would render: the scene's own camera, size, stage and settings.
Shot default_shot(const Scene& scene);

/// These throw a usage `Error` that begins with `what`.
double parse_number(std::string_view text, std::string_view what);
Vector parse_vector(std::string_view text, std::string_view what);
Size parse_size(std::string_view text, std::string_view what);
Orbit parse_orbit(std::string_view text, std::string_view what);
AnnotationFormat parse_annotation_format(std::string_view text, std::string_view what);
/// Such as "0-99x2,105". They come in order, without repeats.
std::vector<size_t> parse_frames(std::string_view text, std::string_view what);

}  // namespace svetlo
