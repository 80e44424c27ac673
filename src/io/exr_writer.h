#pragma once

#include <filesystem>

#include "svetlo/file_options.h"

namespace svetlo {

/// One lossless part. The layers are distinct and of one size.
void write_exr(const std::filesystem::path& path, const Frame& frame, const FileOptions& options);

}  // namespace svetlo
