#include "api/output_paths.h"

#include "core/fail.h"
#include "io/frame_file.h"
#include "io/video.h"

namespace svetlo {

void add_aovs(std::vector<Aov>& aovs, std::span<const Aov> more) {
  for (const Aov aov : more) {
    if (!includes(aovs, aov)) aovs.push_back(aov);
  }
}

OutputPattern::OutputPattern(std::string pattern, std::string name, std::vector<Aov> aovs)
    : pattern_(std::move(pattern)),
      name_(std::move(name)),
      aovs_(std::move(aovs)),
      is_video_(svetlo::is_video(pattern_)) {
  if (is_video_) {
    if (aovs_.empty()) aovs_ = {Aov::kColor};
    if (aovs_ != std::vector{Aov::kColor})
      fail(ErrorKind::kUsage, "a video holds only 'color'; give other outputs files of their own with --aov-output");
    if (numbers_frames())
      fail(ErrorKind::kUsage, "'{}': a video holds all frames, so its name takes no frame's number", pattern_);
    return;
  }
  if (!is_picture(pattern_))
    fail(ErrorKind::kUsage, "{}: the name must end in {}, or in .mp4, .webm or .gif", pattern_, kPictureExtensions);
  const FileFormat format = format_of(pattern_);
  if (aovs_.empty()) aovs_ = {default_aov(format)};
  is_split_ = expand("", 0, "").has_aov || (!holds_many(format) && aovs_.size() > 1);
  for (const OutputFile& file : files(0, false, "")) check_format_holds(format, file.aovs);
}

OutputPattern::Expansion OutputPattern::expand(std::string_view aov, size_t frame, std::string_view eye) const {
  Expansion result;
  const auto add_varying = [&](std::string_view text, bool& flag) {
    result.varying.push_back(result.text.size());
    result.text += text;
    flag = true;
  };
  for (std::string_view rest = pattern_; !rest.empty();) {
    size_t length = 1;
    if (rest.starts_with("##")) {
      length = std::min(rest.find_first_not_of('#'), rest.size());
      add_varying(fmt::format("{:0{}}", frame, length), result.has_frame);
    } else if (rest.starts_with("{name}")) {
      length = 6;
      result.text += name_;
    } else if (rest.starts_with("{aov}")) {
      length = 5;
      add_varying(aov, result.has_aov);
    } else if (rest.starts_with("{eye}")) {
      length = 5;
      add_varying(eye, result.has_eye);
    } else if (rest.starts_with("{frame")) {
      const bool is_padded =
          rest.size() > 9 && rest.starts_with("{frame:0") && rest[8] >= '1' && rest[8] <= '9' && rest[9] == '}';
      if (!is_padded && !rest.starts_with("{frame}")) {
        fail(ErrorKind::kUsage, "'{}': a frame's number is written {{frame}}, {{frame:04}} or ####", pattern_);
      }
      length = is_padded ? 10 : 7;
      add_varying(fmt::format("{:0{}}", frame, is_padded ? rest[8] - '0' : 1), result.has_frame);
    } else {
      result.text += rest[0];
    }
    rest.remove_prefix(length);
  }
  return result;
}

std::vector<OutputFile> OutputPattern::files(size_t frame, bool has_other_frames, std::string_view eye) const {
  const auto path_of = [&](Aov aov) {
    const std::string_view name = aov_info(aov).name;
    Expansion path = expand(name, frame, eye);
    std::string suffix;
    if (is_split_ && !path.has_aov) suffix += fmt::format("_{}", name);
    if (!eye.empty() && !path.has_eye) suffix += fmt::format("_{}", eye);
    if (has_other_frames && !is_video_ && !path.has_frame) suffix += fmt::format("_{:04}", frame);
    return path.text.insert(path.text.rfind('.'), suffix);
  };
  if (!is_split_) return {{path_of(aovs_[0]), aovs_, is_video_}};
  std::vector<OutputFile> result;
  result.reserve(aovs_.size());
  for (const Aov aov : aovs_) result.push_back({path_of(aov), {aov}});
  return result;
}

std::filesystem::path OutputPattern::folder() const {
  const Expansion path = expand("x", 0, "x");
  return std::filesystem::path(path.varying.empty() ? path.text : path.text.substr(0, path.varying[0] + 1))
      .parent_path();
}

std::string OutputPattern::stem() const {
  const Expansion path = expand("x", 0, "x");
  const size_t begin = path.text.rfind('/') + 1;
  const auto varying = std::ranges::lower_bound(path.varying, begin);
  const std::string start =
      path.text.substr(begin, (varying == path.varying.end() ? path.text.rfind('.') : *varying) - begin);
  return start.substr(0, start.find_last_not_of("_-. ") + 1);
}

OutputPaths::OutputPaths(const Job& job, std::string_view default_stem) {
  const std::string name = job.scene ? job.scene->stem().string() : "demo";
  std::vector<Aov> rest;
  add_aovs(rest, job.aovs);
  for (const auto& [aov, pattern] : job.aov_outputs) std::erase(rest, aov);
  if (job.aovs.empty() || !rest.empty()) {
    // Jobs that each take some frames of one sequence must not share a name.
    const std::string by_default =
        fmt::format("{}{}.png", default_stem, job.timing.frames.empty() ? "" : "_{frame:04}");
    // With no output, the format that holds everything.
    patterns_.emplace_back(job.output.value_or(job.no_output ? "unused.npz" : by_default), name, rest);
  } else if (job.output) {
    fail(ErrorKind::kUsage, "--aov-output takes all of --aov, and leaves nothing for {}", *job.output);
  }
  for (const auto& [aov, pattern] : job.aov_outputs) patterns_.emplace_back(pattern, name, std::vector{aov});
  for (const OutputPattern& pattern : patterns_) add_aovs(aovs_, pattern.aovs());
}

void OutputPaths::set_sequence(bool has_other_frames, std::span<const std::string_view> eyes) {
  if (eyes.size() == 1 && std::ranges::any_of(patterns_, &OutputPattern::names_eyes))
    fail(ErrorKind::kUsage, "{{eye}} in an output's name needs --stereo");
  has_other_frames_ = has_other_frames;
  eyes_.assign(eyes.begin(), eyes.end());
}

std::vector<OutputFile> OutputPaths::files(PictureId picture, const OutputPattern& pattern) const {
  return pattern.files(picture.frame, has_other_frames_, eyes_[picture.eye]);
}

std::vector<OutputFile> OutputPaths::files(PictureId picture) const {
  std::vector<OutputFile> all;
  for (const OutputPattern& pattern : patterns_) std::ranges::move(files(picture, pattern), std::back_inserter(all));
  return all;
}

bool OutputPaths::has_video() const { return std::ranges::any_of(patterns_, &OutputPattern::is_video); }

bool OutputPaths::expects_sequence() const {
  return has_video() || std::ranges::any_of(patterns_, &OutputPattern::numbers_frames);
}

}  // namespace svetlo
