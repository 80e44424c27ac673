#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "core/parse.h"
#include "core/thread_pool.h"
#include "io/bytes.h"
#include "io/descriptor.h"

namespace svetlo {

[[noreturn]] void cannot_write(const std::filesystem::path& path, std::string_view cause);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// All of a regular file. It is copied, not mapped: images are decoded long after, when the file may have changed.
SharedBytes read_file(const std::filesystem::path& path, ThreadPool* pool = nullptr);

/// Writes the pieces in order under a temporary name beside `path`, then renames, so that `path` is never partial.
/// Creates missing folders.
void write_file(const std::filesystem::path& path, std::span<const std::span<const std::byte>> pieces);
void write_file(const std::filesystem::path& path, const Descriptor& contents);

/// An empty file with no name, so that nothing is left of it however the process ends. Throws as `write_file` would.
Descriptor open_scratch_beside(const std::filesystem::path& path);

}  // namespace svetlo
