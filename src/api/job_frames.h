#pragma once

#include <vector>

#include "api/job_cameras.h"
#include "scene/pose.h"
#include "svetlo/job.h"

namespace svetlo {

/// Throws a usage Error for options that are wrong whatever the scene holds.
void check(const TimeOptions& options);

/// A job's frames: which to render, and the time and camera of any.
class JobFrames {
 public:
  /// With `plays_whole_clip`, a job that neither lists frames nor has several cameras runs to the clip's end.
  JobFrames(const TimeOptions& options, const Setup& setup, const Model& model, bool plays_whole_clip,
            ThreadPool& pool);

  /// In order, and at least one.
  [[nodiscard]] const std::vector<size_t>& numbers() const { return numbers_; }
  [[nodiscard]] Size size_of(size_t number) const { return *cameras_.at(number, pose_).size; }
  [[nodiscard]] bool is_animated() const { return pose_.clip() || pose_.seconds() > 0; }
  /// Sets the clip, time, camera and size.
  void aim(Shot& shot, size_t number);

 private:
  double start_;
  double fps_;
  Pose pose_;
  JobCameras cameras_;
  std::vector<size_t> numbers_;
};

}  // namespace svetlo
