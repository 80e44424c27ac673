#pragma once

#include <filesystem>
#include <string_view>

#include "io/bytes.h"

namespace svetlo::gltf {

inline bool is_data_uri(std::string_view uri) { return uri.starts_with("data:"); }

/// The contents of a base64 `data:` URI, or of a file under `folder`. Models come from strangers, so any other file,
/// however it is reached, is refused.
SharedBytes read_uri(std::string_view uri, const std::filesystem::path& folder);

/// Where a URI that is not `data:` would lead. The disk is not asked.
std::filesystem::path file_of_uri(std::string_view uri, const std::filesystem::path& folder);

}  // namespace svetlo::gltf
