#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <vector>

#include "io/file.h"
#include "io/json.h"

namespace svetlo::gltf {

inline std::vector<std::string> names_in(const Json& list) {
  std::vector<std::string> names;
  for (const Json& item : list.items()) names.emplace_back(item["name"].text_or(""));
  return names;
}

/// The place of the scene or variant that a user chose: by its name, else its index, else its name in any letter case.
inline uint32_t find_choice(const std::vector<std::string>& names, const std::string& key, std::string_view kind) {
  if (const auto named = std::ranges::find(names, key); named != names.end()) return named - names.begin();
  size_t index = names.size();
  const char* end = key.data() + key.size();
  if (std::from_chars(key.data(), end, index).ptr == end && index < names.size()) return index;
  if (const auto named = std::ranges::find(names, lower_case(key), lower_case); named != names.end())
    return named - names.begin();
  if (names.empty()) fail(ErrorKind::kUsage, "there is no {} '{}': the model has none", kind, key);
  fail(ErrorKind::kUsage, "there is no {} '{}'; `svetlo info` lists the {} that there are", kind, key, names.size());
}

}  // namespace svetlo::gltf
