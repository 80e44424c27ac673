#include "core/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

namespace svetlo {
namespace {

namespace fs = std::filesystem;

// An unlimited group holds "max" (version 2) or -1 (version 1).
std::optional<int> quota_in(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

}  // namespace

std::optional<int> cgroup_core_quota(const fs::path& membership, const fs::path& root) {
  std::optional<int> tightest;
  std::ifstream lines(membership);
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // A parent's quota binds too, and a container sees its own group at the root.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_in(root / controllers / group))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

int available_cores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cores, cgroup_core_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(cores)));
}

}  // namespace svetlo
