#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace svetlo {

/// Writes the pieces in order under a temporary name beside `path`, then renames, so that `path` is never partial.
/// Creates missing folders.
void write_file(const std::filesystem::path& path, std::span<const std::span<const std::byte>> pieces);

}  // namespace svetlo
