#pragma once

#include <filesystem>

#include "core/thread_pool.h"
#include "scene/model.h"
#include "svetlo/load_options.h"

namespace svetlo {

/// Reads a model in any format that docs/inputs.md lists.
Model read_model(const std::filesystem::path& path, const LoadOptions& options, ThreadPool& pool);

}  // namespace svetlo
