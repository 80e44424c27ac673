// Lists of cameras in the files of NeRF, COLMAP and BOP. docs/cameras.md has their conventions.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "svetlo/setup.h"

namespace svetlo {

struct Model;

/// How many of BOP's millimetres a scene unit is: 1000, but 1 for a PLY file by itself, as BOP's own models are.
double millimetres_per_unit(const Model& model);

struct CameraList {
  std::vector<Camera> cameras;  // at least one
  std::vector<std::filesystem::path> source_files;
};

/// `path` is a file or a folder. Only BOP needs to know the `model` that the cameras look at, and the picture's `size`
/// where a scene does not tell its own.
CameraList read_cameras(const std::filesystem::path& path, const Model& model, std::optional<Size> size = {});

/// The camera of one picture. Paths are as the job wrote them; the files hold them relative to their folder.
struct CameraRecord {
  size_t frame = 0;
  std::string eye;  // of a stereo pair, else empty
  Camera camera;    // with its `size`
  std::filesystem::path picture;
  std::filesystem::path depth;  // empty if there is none
};

struct CameraOutput {
  CameraFormat format = CameraFormat::kNerf;
  std::filesystem::path folder;
  double millimetres_per_unit = 1000;
  double depth_steps_per_unit = 1000;  // of a depth picture of whole numbers
};

/// What `write_cameras` would write. Throws a usage Error if the format cannot hold one of the cameras or names, so
/// call it before rendering.
std::vector<std::filesystem::path> camera_file_paths(const CameraOutput& output, std::span<const CameraRecord> records);

/// `transforms.json`; `cameras.txt`, `images.txt` and `points3D.txt`; or `scene_camera.json`, which for a stereo pair
/// is `scene_camera_left.json` and `scene_camera_right.json`.
void write_cameras(const CameraOutput& output, std::span<const CameraRecord> records);

}  // namespace svetlo
