#include "progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace svetlo::cli {
namespace {

constexpr const char* kWipeLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (is_terminal_) std::fputs(kWipeLine, stderr);
}

void ProgressBar::show(size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  const Clock::time_point now = Clock::now();
  if (done == 1) first_done_ = now;
  if (!is_terminal_ || (done > 1 && done < total && now - last_drawn_ < std::chrono::milliseconds(100))) return;
  last_drawn_ = now;

  std::string line = fmt::format("[{:<{}}] {}/{} frames", std::string(done * kWidth / total, '#'), kWidth, done, total);
  // The first frame's time includes loading, so the rate leaves it out.
  if (done > 1) {
    const double rate = static_cast<double>(done - 1) / std::chrono::duration<double>(now - first_done_).count();
    line += fmt::format(", {:.1f} a second, {:.0f} s left", rate, static_cast<double>(total - done) / rate);
  }
  fmt::print(stderr, "{}{}", kWipeLine, line);
}

}  // namespace svetlo::cli
