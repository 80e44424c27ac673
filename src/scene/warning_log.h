#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace svetlo {

/// Warnings from any thread. Each is kept once, and they are sorted, so that their order does not depend on timing.
class WarningLog {
 public:
  void add(std::string line) {
    const std::lock_guard lock(mutex_);
    lines_.insert(std::move(line));
  }

  void append_to(std::vector<std::string>& warnings) const {
    const std::lock_guard lock(mutex_);
    warnings.insert(warnings.end(), lines_.begin(), lines_.end());
  }

 private:
  mutable std::mutex mutex_;
  std::set<std::string> lines_;
};

}  // namespace svetlo
