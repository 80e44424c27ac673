#include "api/job_frames.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <ranges>

#include "api/shot_plan.h"
#include "core/fail.h"

namespace svetlo {
namespace {

constexpr size_t kMaxFrames = 1'000'000;

// Takes `lead` and a whole number after it from the front of the text, if both are there.
std::optional<size_t> take_number(std::string_view& text, std::string_view lead) {
  if (!text.starts_with(lead)) return std::nullopt;
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + lead.size(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

size_t count_frames(double seconds, double fps) {
  // Keys are floats, so a clip of a whole number of frames may seem a little longer.
  const double count = std::max(std::ceil(seconds * fps * (1 - 1e-6) - 1e-3), 1.0);
  if (count > kMaxFrames) fail(ErrorKind::kLimit, "the clip has {:g} frames; the limit is {}", count, kMaxFrames);
  return static_cast<size_t>(count);
}

}  // namespace

std::vector<size_t> parse_frames(std::string_view text, std::string_view what) {
  std::vector<bool> is_listed(kMaxFrames);
  if (text.empty()) fail(ErrorKind::kUsage, "{}: the list is empty", what);
  for (const auto item : std::views::split(text, ',')) {
    std::string_view rest(item.begin(), item.end());
    const std::optional<size_t> first = take_number(rest, "");
    const std::optional<size_t> last = take_number(rest, "-");
    const size_t step = last ? take_number(rest, "x").value_or(1) : 1;
    if (!first || !rest.empty() || step == 0 || last.value_or(*first) < *first)
      fail(ErrorKind::kUsage, "{}: '{}' is not a list of frames and rising ranges, such as 0-99x2,105", what, text);
    if (last.value_or(*first) >= kMaxFrames)
      fail(ErrorKind::kUsage, "{}: frames count from 0 to {}", what, kMaxFrames - 1);
    for (size_t frame = *first; frame <= last.value_or(*first); frame += std::min(step, kMaxFrames))
      is_listed[frame] = true;
  }
  std::vector<size_t> frames;
  for (size_t frame = 0; frame < kMaxFrames; ++frame) {
    if (is_listed[frame]) frames.push_back(frame);
  }
  return frames;
}

void check(const TimeOptions& options) {
  check_range(options.time, -kMaxSeconds, kMaxSeconds, "--time");
  check_range(options.fps, 1e-3, 1e3, "--fps");
}

JobFrames::JobFrames(const TimeOptions& options, const Setup& setup, const Model& model, bool plays_whole_clip,
                     ThreadPool& pool)
    : start_(options.time),
      fps_(options.fps),
      pose_(model, options.animation ? std::optional(find_clip(model, *options.animation)) : std::nullopt, start_),
      cameras_(setup, pose_, pool),
      numbers_(options.frames) {
  const std::optional<size_t> count = cameras_.count();
  if (numbers_.empty()) {
    numbers_.resize(count ? *count : plays_whole_clip ? count_frames(seconds() - start_, fps_) : 1);
    std::iota(numbers_.begin(), numbers_.end(), size_t{0});
  }
  std::ranges::sort(numbers_);
  numbers_.erase(std::unique(numbers_.begin(), numbers_.end()), numbers_.end());
  if (count && numbers_.back() >= *count)
    fail(ErrorKind::kUsage, "--frames: there is no frame {}; the cameras give frames 0 to {}", numbers_.back(),
         *count - 1);
}

Moment JobFrames::moment(int64_t number, size_t eye) {
  const double time = start_ + static_cast<double>(number) / fps_;
  if (cameras_.is_in_file()) pose_.seek(time);
  return {cameras_.at(number, time, eye, pose_), time};
}

void JobFrames::aim(Shot& shot, size_t number, size_t eye) {
  const auto frame = static_cast<int64_t>(number);
  const bool has_flow = wants(shot, Aov::kFlow) || wants(shot, Aov::kBackwardFlow);
  shot.previous = has_flow ? std::optional(moment(frame - 1, eye)) : std::nullopt;
  shot.next = has_flow ? std::optional(moment(frame + 1, eye)) : std::nullopt;
  Moment now = moment(frame, eye);
  shot.clip = pose_.clip();
  shot.time = now.time;
  shot.camera = std::move(now.camera);
  shot.size = *shot.camera.size;
}

}  // namespace svetlo
