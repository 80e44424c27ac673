#pragma once

#include <span>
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
  /// With `plays_whole_clip`, a job that neither lists frames nor has several cameras runs to the end of the clip or of
  /// the camera's keys.
  JobFrames(const TimeOptions& options, const Setup& setup, const Model& model, bool plays_whole_clip,
            ThreadPool& pool);

  /// In order, and at least one.
  [[nodiscard]] const std::vector<size_t>& numbers() const { return numbers_; }
  /// The names of each frame's pictures: one that is empty, or "left" and "right".
  [[nodiscard]] std::span<const std::string_view> eyes() const { return cameras_.eyes(); }
  [[nodiscard]] Size size_of(size_t number) const { return cameras_.size_of(number); }
  [[nodiscard]] bool is_animated() const { return pose_.clip() || seconds() > 0; }
  /// Those that `--cameras` read, which no output may replace.
  [[nodiscard]] const std::vector<std::filesystem::path>& source_files() const { return cameras_.source_files(); }

  /// Sets the clip, time, camera and size; and `next` and `previous`, if the shot's outputs include a flow.
  void aim(Shot& shot, size_t number, size_t eye = 0);

 private:
  [[nodiscard]] double seconds() const { return std::max(pose_.seconds(), cameras_.seconds()); }
  Moment moment(int64_t number, size_t eye);

  double start_;
  double fps_;
  Pose pose_;
  JobCameras cameras_;
  std::vector<size_t> numbers_;
};

}  // namespace svetlo
