#pragma once

#include <filesystem>
#include <optional>

namespace svetlo {

/// The cores that this process may keep busy: its affinity mask, capped by its cgroup's quota.
int available_cores();

/// The tightest CPU quota, in whole cores, on the cgroups (version 1 or 2) that `membership` lists under `root`.
std::optional<int> cgroup_core_quota(const std::filesystem::path& membership, const std::filesystem::path& root);

}  // namespace svetlo
