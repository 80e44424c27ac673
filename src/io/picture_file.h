#pragma once

#include <filesystem>

#include "io/picture.h"

namespace svetlo {

/// Reads a PNG, JPEG, WebP, OpenEXR, Radiance or `.npz` file, told apart by content. `preferred` chooses between the
/// `hdr` and the `color` of an `.npz` that holds both.
Picture read_picture(const std::filesystem::path& path, PictureKind preferred);

}  // namespace svetlo
