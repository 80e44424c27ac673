#pragma once

#include <chrono>

namespace svetlo {

class Stopwatch {
 public:
  [[nodiscard]] double ms() const { return Milliseconds(Clock::now() - start_).count(); }

  /// The time so far, after which the watch starts again.
  double lap_ms() {
    const Clock::time_point previous = start_;
    start_ = Clock::now();
    return Milliseconds(start_ - previous).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  Clock::time_point start_ = Clock::now();
};

}  // namespace svetlo
