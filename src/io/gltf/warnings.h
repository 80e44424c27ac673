#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace svetlo::gltf {

using Warnings = std::vector<std::string>;

/// A thousand materials with one fault are still one line.
inline void warn_once(Warnings& warnings, std::string_view line) {
  if (std::ranges::find(warnings, line) == warnings.end()) warnings.emplace_back(line);
}

}  // namespace svetlo::gltf
