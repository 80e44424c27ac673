#pragma once

#include <filesystem>
#include <vector>

#include "svetlo/camera.h"

namespace svetlo {

/// Reads NeRF's or nerfstudio's `transforms.json`: one camera for each frame, never re-oriented.
std::vector<Camera> read_nerf_cameras(const std::filesystem::path& path);

}  // namespace svetlo
