// KTX2 textures, through Khronos's libktx. Few systems have that, so it is looked for when a model first needs it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/bytes.h"
#include "scene/model.h"

namespace svetlo {

/// Why KTX2 cannot be read here, with the remedy. Empty if it can.
const std::string& ktx_obstacle();

/// Basis Universal (ETC1S and UASTC) and plain RGBA8. It throws a bad-input `Error` for anything else, or an obstacle.
struct KtxDecoder {
  static bool recognises(Bytes bytes);
  [[nodiscard]] SourceImage read_header() const;
  void decode(std::span<uint8_t> rgba) const;
  Bytes bytes;
};

}  // namespace svetlo
