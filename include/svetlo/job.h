// A whole run of `svetlo render`, so that its options mean the same to every client. docs/command-line.md has them.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "svetlo/renderer.h"

namespace svetlo {

struct Orbit {
  double azimuth = 30;    ///< degrees from +Z towards +X
  double elevation = 20;  ///< degrees above the horizon
};

struct CameraOptions {
  std::optional<Vector> eye;
  std::optional<Vector> target;
  std::optional<Vector> up;
  std::optional<double> fov;
  std::optional<double> ortho;
  std::optional<Orbit> orbit;
  std::optional<std::string> camera;  ///< name or index in the scene
  std::optional<std::filesystem::path> cameras;
  std::optional<int> turntable;
};

struct Job {
  std::optional<std::filesystem::path> scene;  ///< none: the built-in scene
  std::optional<std::string> output;           ///< a pattern
  bool no_output = false;
  std::optional<Size> size;
  std::vector<Aov> aovs;  ///< none: by the output's format
  CameraOptions view;
  Stage stage;
  Settings settings;
  std::string device = "auto";
  int threads = 0;
  std::optional<std::filesystem::path> stats_file;
};

struct JobStats {
  std::string device;
  int threads = 0;
  double load_ms = 0;  ///< reading and preparing the scene and the environment
  size_t peak_bytes = 0;
  std::vector<FrameStats> frames;
  std::vector<std::filesystem::path> files;
};

struct JobObserver {
  std::function<void(std::string_view warning)> on_warning;
  std::function<void(size_t done, size_t total)> on_progress;
};

JobStats run_job(const Job& job, const JobObserver& observer = {});

/// These throw a usage `Error` that begins with `what`.
double parse_number(std::string_view text, std::string_view what);
Vector parse_vector(std::string_view text, std::string_view what);
Size parse_size(std::string_view text, std::string_view what);
Orbit parse_orbit(std::string_view text, std::string_view what);

}  // namespace svetlo
