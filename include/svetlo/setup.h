// How a scene is to be photographed. docs/cameras.md says what each option means.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "svetlo/camera.h"
#include "svetlo/settings.h"
#include "svetlo/stage.h"

namespace svetlo {

struct Orbit {
  double azimuth = 30;    ///< degrees from the model's front, counter-clockwise from above
  double elevation = 20;  ///< degrees above the horizon
};

/// Where a moving camera is at one time. What a key leaves unsaid comes from the keys that say it, else from the
/// options.
struct CameraKey {
  double time = 0;
  std::optional<Vector> eye;
  std::optional<Vector> target;
  std::optional<Vector> up;
  std::optional<double> fov;
};

struct CameraOptions {
  std::optional<Vector> eye;
  std::optional<Vector> target;
  std::optional<Vector> up;
  std::optional<double> fov;
  std::optional<double> ortho;
  /// OpenCV's fx, fy, cx and cy, with the first pixel's centre at (0, 0), and then 0, 4, 5 or 8 of its coefficients.
  std::optional<std::vector<double>> intrinsics;
  bool fisheye = false;  ///< `intrinsics` are of OpenCV's fisheye model
  bool panorama = false;
  std::optional<Orbit> orbit;
  std::optional<std::string> camera;  ///< name or index in the scene
  std::optional<std::filesystem::path> cameras;
  std::optional<int> turntable;
  std::optional<int> views;
  std::optional<double> stereo;  ///< the distance between the eyes
  std::vector<CameraKey> keys;   ///< at rising times
};

/// What a scene file's [camera], [environment] and [settings] say. Other scenes have the defaults.
struct Setup {
  CameraOptions view;
  /// Whether the model's first camera is the default. In a scene file, one that came with some prop would take over.
  bool prefers_own_camera = true;
  std::optional<Size> size;
  Stage stage;
  Settings settings;
};

enum class CameraFormat { kNerf, kColmap, kBop };

/// These throw a usage `Error` that begins with `what`. The formats are `nerf`, `colmap` and `bop`.
CameraFormat parse_camera_format(std::string_view text, std::string_view what);
std::vector<double> parse_intrinsics(std::string_view text, std::string_view what);

}  // namespace svetlo
