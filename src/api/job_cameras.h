#pragma once

#include <array>
#include <span>

#include "core/thread_pool.h"
#include "io/cameras/camera_files.h"
#include "scene/camera_path.h"
#include "scene/pose.h"
#include "svetlo/setup.h"

namespace svetlo {

/// Of a turntable or a sphere.
inline constexpr int kMaxViews = 1'000'000;
inline constexpr std::array<size_t, 4> kIntrinsicsCounts{4, 8, 9, 12};

struct CameraFault {
  std::string_view option;
  std::string message;
};

/// An option that is out of range or contradicts another. The message puts `dashes` before each option's name.
std::optional<CameraFault> find_fault(const CameraOptions& options, std::string_view dashes);
std::optional<CameraFault> find_fault(const CameraKey& key, const CameraKey* previous);

/// `options`, with whatever of `defaults` they neither give nor contradict.
CameraOptions with_defaults(CameraOptions options, const CameraOptions& defaults);

/// By name or index. Throws a usage Error if there is none.
const Camera& find_camera(const Model& model, const std::string& key);

/// The camera of each frame of a job.
class JobCameras {
 public:
  /// An automatic camera frames the whole of the pose's clip.
  JobCameras(const Setup& setup, const Pose& pose, ThreadPool& pool);

  /// None if one camera serves any number of frames.
  [[nodiscard]] std::optional<size_t> count() const;
  /// The time of the last key.
  [[nodiscard]] double seconds() const { return options_.keys.empty() ? 0 : options_.keys.back().time; }
  [[nodiscard]] std::span<const std::string_view> eyes() const;
  /// Whether it is one of the model's own, which follows its node.
  [[nodiscard]] bool is_in_file() const { return in_file_.has_value(); }
  [[nodiscard]] const std::vector<std::filesystem::path>& source_files() const { return list_.source_files; }

  [[nodiscard]] Size size_of(size_t frame) const { return *listed(static_cast<int64_t>(frame)).size; }
  /// With its `size` set. Beyond their ends, a turntable goes round again and other lists stay. The pose must be at the
  /// `time` if the camera is in the file.
  [[nodiscard]] Camera at(int64_t frame, double time, size_t eye, const Pose& pose) const;

 private:
  Camera place_camera(const Setup& setup, const Pose& pose, ThreadPool& pool);
  Camera frame_automatically(const Setup& setup, const Pose& pose, ThreadPool& pool) const;
  [[nodiscard]] const Camera& listed(int64_t frame) const;
  [[nodiscard]] Camera view_on_sphere(int64_t frame) const;

  CameraOptions options_;
  dvec3 up_;
  uint32_t seed_;
  dvec3 pivot_{0};
  CameraList list_;  // those of a file of cameras, or the one that is placed
  std::optional<size_t> in_file_;
  std::optional<CameraPath> path_;
};

}  // namespace svetlo
