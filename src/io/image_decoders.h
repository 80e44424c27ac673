// Decoders of the formats that only textures come in. Each throws a bad-input `Error` for a damaged picture.
#pragma once

#include <cstdint>
#include <span>

#include "io/bytes.h"
#include "scene/model.h"

namespace svetlo {

struct WebpDecoder {
  static bool recognises(Bytes bytes);
  [[nodiscard]] SourceImage read_header() const;
  void decode(std::span<uint8_t> rgba) const;
  Bytes bytes;
};

/// TGA, BMP and the first frame of a GIF.
struct StbDecoder {
  static bool recognises(Bytes bytes);
  [[nodiscard]] SourceImage read_header() const;
  void decode(std::span<uint8_t> rgba) const;
  Bytes bytes;
};

struct TiffDecoder {
  static bool recognises(Bytes bytes);
  [[nodiscard]] SourceImage read_header() const;
  void decode(std::span<uint8_t> rgba) const;
  Bytes bytes;
};

}  // namespace svetlo
