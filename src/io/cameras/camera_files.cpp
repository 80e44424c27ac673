#include "io/cameras/camera_files.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "io/cameras/formats.h"
#include "io/file.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

// In CameraFormat's order.
constexpr std::array<std::string_view, 3> kFormatNames{"nerf", "colmap", "bop"};

fs::path find_camera_file(const fs::path& folder) {
  for (const char* place : {"", "sparse/0", "sparse", "0"}) {
    for (const char* name : {"transforms.json", "scene_camera.json", "images.bin", "images.txt"}) {
      if (const std::optional<fs::path> file = find_in(folder / place, name)) return *file;
    }
  }
  fail(ErrorKind::kBadInput, "{} holds no transforms.json, scene_camera.json or COLMAP model; name the file of cameras",
       folder.string());
}

std::vector<TextFile> encode(const CameraOutput& output, std::span<const CameraRecord> records) {
  const auto in_full = [](const fs::path& path) { return (fs::current_path() / path).lexically_normal(); };
  const fs::path folder = in_full(output.folder);
  std::vector<CameraRecord> relative(records.begin(), records.end());
  for (CameraRecord& record : relative) {
    for (fs::path* path : {&record.picture, &record.depth}) {
      if (!path->empty()) *path = in_full(*path).lexically_relative(folder);
    }
  }
  if (output.format == CameraFormat::kNerf) return encode_nerf_cameras(relative);
  return output.format == CameraFormat::kColmap ? encode_colmap_cameras(relative)
                                                : encode_bop_cameras(relative, output);
}

}  // namespace

std::optional<fs::path> find_in(const fs::path& folder, std::string_view name) {
  std::error_code error;
  if (fs::exists(folder / name, error)) return folder / name;
  for (fs::directory_iterator entry(folder / ".", error), end; entry != end; entry.increment(error)) {
    if (lower_case(entry->path().filename().string()) == name) return folder / entry->path().filename();
  }
  return std::nullopt;
}

int checked_side(double pixels, std::string_view location) {
  if (pixels > kMaxPictureSide)
    fail(ErrorKind::kLimit, "{}: {} pixels is past the limit of {}", location, pixels, kMaxPictureSide);
  if (!(pixels >= 1) || pixels != std::floor(pixels))
    fail(ErrorKind::kBadInput, "{}: a picture's side must be a whole number from 1 up, not {}", location, pixels);
  return static_cast<int>(pixels);
}

Camera calibrated_camera(const Intrinsics& intrinsics) {
  return {.projection = Camera::Projection::kCalibrated, .intrinsics = intrinsics, .size = intrinsics.size};
}

CameraFormat parse_camera_format(std::string_view text, std::string_view what) {
  const auto* const found = std::ranges::find(kFormatNames, text);
  if (found == kFormatNames.end())
    fail(ErrorKind::kUsage, "{}: '{}' is not one of {}", what, text, fmt::join(kFormatNames, ", "));
  return static_cast<CameraFormat>(found - kFormatNames.begin());
}

CameraList read_cameras(const fs::path& path, const Model& model, std::optional<Size> size) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? find_camera_file(path) : path;
  const std::string name = lower_case(file.filename().string());
  if (name.ends_with(".bin") || name.ends_with(".txt")) return read_colmap_cameras(file);
  if (name.starts_with("scene_camera") || name.starts_with("scene_gt")) return read_bop_cameras(file, model, size);
  return read_nerf_cameras(file);
}

std::vector<fs::path> camera_file_paths(const CameraOutput& output, std::span<const CameraRecord> records) {
  std::vector<fs::path> paths;
  for (const TextFile& file : encode(output, records)) paths.push_back(output.folder / file.name);
  return paths;
}

void write_cameras(const CameraOutput& output, std::span<const CameraRecord> records) {
  for (const TextFile& file : encode(output, records))
    write_file(output.folder / file.name, std::array{bytes_of(file.text)});
}

}  // namespace svetlo
