#pragma once

#include "core/thread_pool.h"
#include "scene/pose.h"
#include "svetlo/setup.h"

namespace svetlo {

inline constexpr int kMaxTurntableFrames = 1'000'000;

struct CameraFault {
  std::string_view option;
  std::string message;
};

/// An option that is out of range or contradicts another. The message puts `dashes` before each option's name.
std::optional<CameraFault> find_fault(const CameraOptions& options, std::string_view dashes);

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
  /// Whether it is one of the model's own, which follows its node.
  [[nodiscard]] bool is_in_file() const { return in_file_.has_value(); }
  /// With its `size` set. The pose must be at the frame's time if the camera is in the file.
  [[nodiscard]] Camera at(size_t frame, const Pose& pose) const;

 private:
  void place_camera(const Setup& setup, const Pose& pose, ThreadPool& pool);

  CameraOptions options_;
  std::vector<Camera> cameras_;  // those of a list, or the one that is placed
  std::optional<size_t> in_file_;
  dvec3 pivot_{0};
};

}  // namespace svetlo
