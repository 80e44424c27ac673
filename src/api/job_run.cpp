#include "api/job_run.h"

#include "api/job_files.h"
#include "api/shot_plan.h"
#include "core/fail.h"
#include "io/file.h"

namespace svetlo {

namespace fs = std::filesystem;

JobRun::JobRun(const Parts& parts, Shot shot, JobStats& stats)
    : parts_(parts), shot_(std::move(shot)), stats_(stats), held_exposure_(shot_.settings.exposure) {
  // Frames that are skipped count too, so that `auto` chooses the device of the whole run.
  shot_.sequence_length = parts.frames.numbers().size() * parts.frames.eyes().size();
  shot_.on_warning = parts.observer.on_warning;
  plan();
}

void JobRun::plan() {
  std::vector<Aov> lit = parts_.outputs.aovs();
  std::erase_if(lit, [](Aov aov) { return !is_lit(std::array{aov}); });
  for (const size_t frame : parts_.frames.numbers()) {
    for (PictureId picture{frame}; picture.eye < parts_.frames.eyes().size(); ++picture.eye) {
      Task& task = tasks_.emplace_back(Task{picture, parts_.outputs.files(picture), parts_.data_set.lacks(picture)});
      if (parts_.job.skip_existing)
        std::erase_if(task.files, [](const OutputFile& file) { return is_finished(file.path); });
      for (const OutputFile& file : task.files) add_aovs(task.aovs, file.aovs);
      // The filters weigh radiance by the exposure, which only `color` has metered.
      if (is_lit(task.aovs)) add_aovs(task.aovs, lit);
      if (task.makes_entry && parts_.data_set.needs_instances()) add_aovs(task.aovs, std::array{Aov::kInstance});
      if (parts_.job.no_output) task.files.clear();
    }
  }
  if (shot_.settings.quality == Settings::Quality::kRealtime) keep_histories(lit);
  std::erase_if(tasks_, [](const Task& task) { return task.aovs.empty() && !task.makes_entry; });
}

// A realtime picture is built on all those before it, of its own eye.
void JobRun::keep_histories(std::span<const Aov> lit) {
  std::ranges::sort(tasks_, {}, [](const Task& task) { return std::pair(task.picture.eye, task.picture.frame); });
  for (size_t index = tasks_.size() - 1; index > 0; --index) {
    Task& earlier = tasks_[index - 1];
    if (is_lit(tasks_[index].aovs) && earlier.picture.eye == tasks_[index].picture.eye) add_aovs(earlier.aovs, lit);
  }
}

void JobRun::open_video(const fs::path& path) {
  const JobFrames& frames = parts_.frames;
  const Size size = frames.size_of(frames.numbers()[0]);
  for (const size_t number : frames.numbers()) {
    if (const Size other = frames.size_of(number); other != size) {
      fail(ErrorKind::kUsage, "a video has one size, but the cameras give {}x{} and {}x{}; choose one with --size",
           size.width, size.height, other.width, other.height);
    }
  }
  videos_.try_emplace(path, parts_.encoders.at(extension_of(path)), path, size, parts_.job.timing.fps,
                      shot_.stage.background.kind == Background::Kind::kTransparent);
}

void JobRun::prepare() {
  parts_.data_set.check_no_entry_is_lost();
  shot_.aovs.clear();
  for (const Task& task : tasks_) add_aovs(shot_.aovs, task.aovs);
  parts_.frames.aim(shot_, tasks_.empty() ? parts_.frames.numbers()[0] : tasks_[0].picture.frame);
  check(shot_);
  for (const Task& task : tasks_) {
    for (const OutputFile& file : task.files) {
      if (file.is_video && !videos_.contains(file.path)) open_video(file.path);
    }
  }
  if (shot_.aovs.empty()) return;
  report(0);
  parts_.renderer.prepare(parts_.scene, shot_);
  // A video that stops short would pass for a whole one.
  if (Interrupt* interrupt = parts_.observer.interrupt;
      interrupt != nullptr && traces_paths(shot_) && videos_.empty()) {
    shot_.interrupt = &interrupt->is_requested;
    interrupt->is_heeded = true;
  }
}

std::optional<double> JobRun::exposure_for(PictureId picture) {
  const size_t end = picture.eye == 0 ? picture.frame : picture.frame + 1;
  while (wants(shot_, Aov::kColor) && !held_exposure_ && held_from_ < end) {
    shot_.settings.exposure.reset();
    parts_.frames.aim(shot_, held_from_);
    held_exposure_ = parts_.renderer.meter(parts_.scene, shot_);
    if (!held_exposure_) ++held_from_;
  }
  return picture.frame >= held_from_ ? held_exposure_ : std::nullopt;
}

void JobRun::note_exposure(PictureId picture, const FrameStats& stats) {
  if (held_exposure_ || picture.eye != 0 || !wants(shot_, Aov::kColor)) return;
  held_from_ = picture.frame + (stats.saw_nothing ? 1 : 0);
  if (!stats.saw_nothing) held_exposure_ = stats.exposure;
}

// One picture is encoded while the next is read back from a GPU, and the one after that is rendered.
void JobRun::run() {
  shot_.on_progress = [this](double share) { report(share); };
  std::optional<PendingFrame> earlier;
  const auto deliver_earlier = [&] {
    if (earlier) deliver(tasks_[delivered_], (*std::exchange(earlier, std::nullopt)).finish());
  };
  std::optional<size_t> lit_eye;
  for (const Task& task : tasks_) {
    shot_.aovs = task.aovs;
    shot_.settings.exposure = exposure_for(task.picture);
    parts_.frames.aim(shot_, task.picture.frame, task.picture.eye);
    shot_.cut = wants_light(shot_) && std::exchange(lit_eye, task.picture.eye) != task.picture.eye;
    if (task.aovs.empty()) {
      deliver_earlier();
      deliver(task, Frame{.camera = shot_.camera});
      continue;
    }
    PendingFrame pending = parts_.renderer.start(parts_.scene, shot_);
    note_exposure(task.picture, pending.stats());
    deliver_earlier();
    // Starting a path-traced frame takes all its time, and the last one should not wait that long to be written. Masks
    // are rendered before the scene moves on.
    const bool may_wait = !pending.is_finished() && !traces_paths(shot_) && !parts_.data_set.needs_renderer();
    earlier = std::move(pending);
    if (!may_wait) deliver_earlier();
    if (shot_.interrupt != nullptr && *shot_.interrupt) break;
  }
  deliver_earlier();
  if (writing_.valid()) writing_.get();
  for (auto& [path, video] : videos_) {
    video.finish();
    stats_.files.push_back(path);
  }
}

void JobRun::deliver(const Task& task, Frame frame) {
  const bool is_cut_short = shot_.interrupt != nullptr && *shot_.interrupt;
  if (!task.aovs.empty()) {
    stats_.frames.push_back(frame.stats);
    stats_.frame_numbers.push_back(task.picture.frame);
  }
  for (const OutputFile& file : task.files) {
    if (!file.is_video) stats_.files.push_back(file.path);
  }
  std::optional<DataSet::Entry> entry;
  if (task.makes_entry) {
    entry = parts_.data_set.describe(task.picture, frame, shot_, parts_.renderer);
    for (const auto& [path, mask] : entry->masks) stats_.files.push_back(path);
  }

  if (writing_.valid()) writing_.get();
  ++delivered_;
  if (delivered_ < tasks_.size() && parts_.renderer.threads() > 1 && !parts_.job.no_output) {
    writing_ = std::async(std::launch::async, [this, &task, done = std::move(frame), made = std::move(entry),
                                               is_cut_short] { write(task, done, made, is_cut_short); });
  } else {
    write(task, frame, entry, is_cut_short);
  }
  report(0);
}

void JobRun::write(const Task& task, const Frame& frame, const std::optional<DataSet::Entry>& entry,
                   bool is_cut_short) {
  FileOptions options = parts_.data_set.file_options();
  if (parts_.frames.is_animated() || parts_.frames.numbers().size() > 1 || parts_.outputs.expects_sequence())
    options.fps = parts_.job.timing.fps;
  parts_.data_set.forget(task.picture);
  for (const OutputFile& file : task.files) {
    if (file.is_video) {
      videos_.at(file.path).add(frame[Aov::kColor]);
      continue;
    }
    Frame part{.camera = frame.camera, .names = frame.names};
    for (const Aov aov : file.aovs) part.layers.push_back(frame[aov]);
    const bool is_unfinished = is_cut_short && is_lit(file.aovs);
    if (is_unfinished) write_file(unfinished_mark(file.path), std::span<const Bytes>());
    save(part, file.path, options);
    std::error_code absent;
    if (!is_unfinished) fs::remove(unfinished_mark(file.path), absent);
  }
  if (entry) parts_.data_set.write(task.picture, *entry);
}

void JobRun::report(double share_of_next) const {
  if (parts_.observer.on_progress)
    parts_.observer.on_progress(static_cast<double>(delivered_) + share_of_next, tasks_.size());
}

}  // namespace svetlo
