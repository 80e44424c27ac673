#pragma once

#include <cstdint>
#include <string>

#include "io/bytes.h"
#include "scene/model.h"

namespace svetlo {

/// Reads the header of a PNG or JPEG picture and leaves the pixels for `SourceImage::decode`. Errors, now and then,
/// start with `location`.
SourceImage open_image(const SharedBytes& bytes, const std::string& location);

/// Throws unless both sides are from 1 to `kMaxTextureSide`.
Size checked_image_size(int64_t width, int64_t height);

}  // namespace svetlo
