// Each format's reader and writer, and what they share.
#pragma once

#include "core/math.h"
#include "io/cameras/camera_files.h"

namespace svetlo {

struct TextFile {
  std::string name;
  std::string text;
};

CameraList read_nerf_cameras(const std::filesystem::path& path);
/// `file` is any of the model's, and chooses between text and binary.
CameraList read_colmap_cameras(const std::filesystem::path& file);
CameraList read_bop_cameras(const std::filesystem::path& path, const Model& model, std::optional<Size> size);

/// The records' paths are relative to the files' folder.
std::vector<TextFile> encode_nerf_cameras(std::span<const CameraRecord> records);
std::vector<TextFile> encode_colmap_cameras(std::span<const CameraRecord> records);
std::vector<TextFile> encode_bop_cameras(std::span<const CameraRecord> records, const CameraOutput& output);

/// The file or folder of this lower-case name, in any letter case.
std::optional<std::filesystem::path> find_in(const std::filesystem::path& folder, std::string_view name);

/// Throws an Error that begins with `location` unless it is a whole number from 1 to `kMaxPictureSide`.
int checked_side(double pixels, std::string_view location);

Camera calibrated_camera(const Intrinsics& intrinsics);

}  // namespace svetlo
