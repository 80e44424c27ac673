#pragma once

#include <string_view>

#include "io/bytes.h"
#include "scene/model.h"

namespace svetlo {

inline constexpr std::string_view kRgbeSignature = "#?";

/// Decodes a Radiance `.hdr` picture with flat or run-length scanlines.
EnvironmentMap decode_rgbe(Bytes bytes);

}  // namespace svetlo
