#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "svetlo/file_options.h"

namespace svetlo {

enum class FileFormat { kPng, kJpeg, kWebp, kExr, kNpz, kFlo };

inline constexpr std::string_view kPictureExtensions = ".png, .jpg, .webp, .exr, .npz or .flo";

/// Whether `format_of` knows it.
bool is_picture(const std::filesystem::path& path);

/// By the extension, in either letter case. Any other throws a usage `Error` that lists them.
FileFormat format_of(const std::filesystem::path& path);

/// What a file of this format is taken to hold, if nothing is said.
Aov default_aov(FileFormat format);

inline bool holds_many(FileFormat format) { return format == FileFormat::kExr || format == FileFormat::kNpz; }

/// Throws a usage `Error` unless one file of this format can hold all of `aovs`.
void check_format_holds(FileFormat format, std::span<const Aov> aovs);

}  // namespace svetlo
