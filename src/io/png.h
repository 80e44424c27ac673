#pragma once

#include <filesystem>
#include <string_view>

#include "svetlo/frame.h"

namespace svetlo {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

/// Any layer but `hdr`. Throws a limit `Error` if a depth or an id does not fit in 16 bits.
void write_png(const std::filesystem::path& path, const Layer& layer);

}  // namespace svetlo
