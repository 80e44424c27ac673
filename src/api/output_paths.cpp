#include "api/output_paths.h"

#include <algorithm>

#include "core/fail.h"
#include "io/video.h"

namespace svetlo {

OutputPaths::OutputPaths(std::string pattern, std::string name, const std::vector<Aov>& aovs)
    : pattern_(std::move(pattern)), name_(std::move(name)), is_video_(svetlo::is_video(pattern_)) {
  for (const Aov aov : aovs) {
    if (std::ranges::find(aovs_, aov) == aovs_.end()) aovs_.push_back(aov);
  }
  if (is_video_) {
    if (aovs_.empty()) aovs_ = {Aov::kColor};
    if (aovs_ != std::vector{Aov::kColor})
      fail(ErrorKind::kUsage, "a video holds only 'color'; write other outputs to .png, .exr or .npz");
    if (numbers_frames())
      fail(ErrorKind::kUsage, "'{}': a video holds all frames, so its name takes no frame's number", pattern_);
    return;
  }
  if (!is_picture(pattern_))
    fail(ErrorKind::kUsage, "{}: the name must end in .png, .exr or .npz, or in .mp4, .webm or .gif", pattern_);
  const FileFormat format = format_of(pattern_);
  if (aovs_.empty()) aovs_ = {format == FileFormat::kExr ? Aov::kHdr : Aov::kColor};
  is_split_ = expand("", 0).has_aov || (format == FileFormat::kPng && aovs_.size() > 1);
  for (const File& file : files(0, 1)) check_format_holds(format, file.aovs);
}

OutputPaths::Expansion OutputPaths::expand(std::string_view aov, size_t frame) const {
  Expansion result;
  for (std::string_view rest = pattern_; !rest.empty();) {
    size_t length = 1;
    if (rest.starts_with("##")) {
      length = std::min(rest.find_first_not_of('#'), rest.size());
      result.text += fmt::format("{:0{}}", frame, length);
      result.has_frame = true;
    } else if (rest.starts_with("{name}")) {
      length = 6;
      result.text += name_;
    } else if (rest.starts_with("{aov}")) {
      length = 5;
      result.text += aov;
      result.has_aov = true;
    } else if (rest.starts_with("{frame")) {
      const bool is_padded =
          rest.size() > 9 && rest.starts_with("{frame:0") && rest[8] >= '1' && rest[8] <= '9' && rest[9] == '}';
      if (!is_padded && !rest.starts_with("{frame}")) {
        fail(ErrorKind::kUsage, "'{}': a frame's number is written {{frame}}, {{frame:04}} or ####", pattern_);
      }
      length = is_padded ? 10 : 7;
      result.text += fmt::format("{:0{}}", frame, is_padded ? rest[8] - '0' : 1);
      result.has_frame = true;
    } else {
      result.text += rest[0];
    }
    rest.remove_prefix(length);
  }
  return result;
}

std::vector<OutputPaths::File> OutputPaths::files(size_t frame, size_t frame_count) const {
  if (is_video_) return {{expand("color", frame).text, aovs_}};
  const auto path_of = [&](std::string_view aov) {
    Expansion path = expand(aov, frame);
    const std::string suffix = (is_split_ && !path.has_aov ? fmt::format("_{}", aov) : "") +
                               (frame_count > 1 && !path.has_frame ? fmt::format("_{:04}", frame) : "");
    return path.text.insert(path.text.rfind('.'), suffix);
  };
  if (!is_split_) return {{path_of(""), aovs_}};
  std::vector<File> result;
  result.reserve(aovs_.size());
  for (const Aov aov : aovs_) result.push_back({path_of(aov_info(aov).name), {aov}});
  return result;
}

}  // namespace svetlo
