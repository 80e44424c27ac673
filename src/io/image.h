#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/bytes.h"
#include "io/picture.h"
#include "scene/model.h"

namespace svetlo {

inline constexpr std::string_view kJpegSignature = "\xFF\xD8\xFF";

/// Reads the header of a picture, whose contents tell its format, and leaves the pixels for `SourceImage::decode`.
/// Errors, now and then, start with `location`.
SourceImage open_image(const SharedBytes& bytes, const std::string& location);

/// Unlike a texture, a picture keeps all of 16 bits.
Picture decode_png_picture(Bytes bytes);
Picture decode_jpeg_picture(Bytes bytes);

/// Throws unless both sides are from 1 to `kMaxTextureSide`.
Size checked_image_size(int64_t width, int64_t height);

}  // namespace svetlo
