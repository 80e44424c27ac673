#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "svetlo/file_options.h"

namespace svetlo {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

bool has_png_encoding(Aov aov);

/// Throws a limit `Error` if a value does not fit in 16 bits.
void write_png(const std::filesystem::path& path, const Layer& layer, const FileOptions& options = {});

/// Of 8 bits, top row first.
void write_grey_png(const std::filesystem::path& path, Size size, std::span<const uint8_t> pixels);

}  // namespace svetlo
