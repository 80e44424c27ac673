#pragma once

#include <string_view>

#include "io/bytes.h"

namespace svetlo::gltf {

inline bool is_data_uri(std::string_view uri) { return uri.starts_with("data:"); }

/// The contents of a base64 `data:` URI.
SharedBytes read_data_uri(std::string_view uri);

}  // namespace svetlo::gltf
