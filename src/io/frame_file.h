#pragma once

#include <filesystem>
#include <span>

#include "svetlo/frame.h"

namespace svetlo {

enum class FileFormat { kPng, kExr, kNpz };

/// Whether `format_of` knows it.
bool is_picture(const std::filesystem::path& path);

/// By the extension, in either letter case. Any other throws a usage `Error` that lists the three.
FileFormat format_of(const std::filesystem::path& path);

/// Throws a usage `Error` unless one file of this format can hold all of `aovs`.
void check_format_holds(FileFormat format, std::span<const Aov> aovs);

/// Writes under a temporary name and renames. Creates missing folders. May run on any thread.
void write_layers(const std::filesystem::path& path, std::span<const Layer> layers);

}  // namespace svetlo
