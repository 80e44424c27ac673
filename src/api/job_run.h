#pragma once

#include <future>
#include <map>

#include "api/data_set.h"
#include "io/video.h"

namespace svetlo {

/// Renders and writes the pictures of a job whose options have been checked.
class JobRun {
 public:
  struct Parts {
    const Job& job;
    const JobObserver& observer;
    const Scene& scene;
    const OutputPaths& outputs;
    const std::map<std::string, VideoEncoder>& encoders;  // by extension
    JobFrames& frames;
    DataSet& data_set;
    Renderer& renderer;
  };

  /// `shot` has the stage and the settings. Finds what is left to do.
  JobRun(const Parts& parts, Shot shot, JobStats& stats);

  /// Opens the videos, and decodes and builds what the pictures need.
  void prepare();
  void run();

 private:
  struct Task {
    PictureId picture;
    std::vector<OutputFile> files;
    bool makes_entry = false;
    std::vector<Aov> aovs;  // none if its camera is all that is missing
  };

  void plan();
  void keep_histories(std::span<const Aov> lit);
  void open_video(const std::filesystem::path& path);
  std::optional<double> exposure_for(PictureId picture);
  void note_exposure(PictureId picture, const FrameStats& stats);
  void deliver(const Task& task, Frame frame);
  void write(const Task& task, const Frame& frame, const std::optional<DataSet::Entry>& entry, bool is_cut_short);
  void report(double share_of_next) const;

  Parts parts_;
  Shot shot_;
  JobStats& stats_;
  std::vector<Task> tasks_;
  size_t delivered_ = 0;

  // Automatic exposure is held from the first frame whose first eye sees anything, whether or not that is rendered.
  std::optional<double> held_exposure_;
  size_t held_from_ = 0;  // while there is none, the first frame that has not been metered

  std::map<std::filesystem::path, VideoWriter> videos_;
  std::future<void> writing_;  // last, so that it is waited for while all that it uses is there
};

}  // namespace svetlo
