#pragma once

#include <filesystem>
#include <span>

#include "svetlo/frame.h"

namespace svetlo {

/// NumPy's archive: an uncompressed zip of one `.npy` array for each layer. Throws a limit `Error` past 4 GB.
void write_npz(const std::filesystem::path& path, std::span<const Layer> layers);

}  // namespace svetlo
