#pragma once

#include <filesystem>
#include <optional>

#include "svetlo/frame.h"

namespace svetlo {

/// How outputs are stored. docs/outputs.md says what each format holds.
struct FileOptions {
  int quality = 92;           ///< of JPEG and WebP, from 1 to 100; at 100, WebP is lossless
  double depth_unit = 0.001;  ///< the scene units in one step of a PNG of depth or distance
  std::optional<double> fps;  ///< of the sequence that the frame is in, for OpenEXR's header

  /// Throws a usage `Error` for a value that is out of range.
  void check() const;
};

/// `Frame::save` with options. Creates missing folders, and may run on any thread.
void save(const Frame& frame, const std::filesystem::path& path, const FileOptions& options);

}  // namespace svetlo
