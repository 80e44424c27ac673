#pragma once

#include <filesystem>

#include "scene/model.h"

namespace svetlo {

/// Reads an equirectangular Radiance (`.hdr`) or OpenEXR picture.
EnvironmentMap read_environment(const std::filesystem::path& path);

}  // namespace svetlo
