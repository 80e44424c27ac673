// The lossy formats. Each takes a `color` layer, and a quality from 1 to 100.
#pragma once

#include <filesystem>

#include "svetlo/frame.h"

namespace svetlo {

/// White shows through what is transparent.
void write_jpeg(const std::filesystem::path& path, const Layer& color, int quality);

/// Alpha is always exact, and at a quality of 100 so is the colour. Throws a limit `Error` past 16383 pixels a side.
void write_webp(const std::filesystem::path& path, const Layer& color, int quality);

}  // namespace svetlo
