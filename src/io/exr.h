#pragma once

#include <string_view>

#include "io/bytes.h"
#include "io/picture.h"
#include "scene/model.h"

namespace svetlo {

inline constexpr std::string_view kExrSignature = "v/1\x01";

/// The data window of the R, G and B channels, or of Y. Values are as stored, so they may not be finite.
EnvironmentMap decode_exr(Bytes bytes);

/// The display window of the same channels and of A. What the data window leaves out is empty.
Picture decode_exr_picture(Bytes bytes);

}  // namespace svetlo
