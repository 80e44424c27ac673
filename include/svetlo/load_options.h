#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "svetlo/camera.h"

namespace svetlo {

/// How a model or scene file is read. docs/inputs.md says what each means.
struct LoadOptions {
  bool strict = false;  ///< a texture or material file that is missing or damaged is an error, not a warning
  /// A folder that a model's files may lie under, besides its own.
  std::optional<std::filesystem::path> asset_root;
  std::optional<Vector> model_up;      ///< one of the six axes; none: as the file or its format's custom has it
  bool guesses_up = true;              ///< false: where the file does not say, +Y
  std::optional<std::string> scene;    ///< name or index, of a glTF file's
  std::optional<std::string> variant;  ///< name or index, of KHR_materials_variants
};

/// x, y or z, with an optional sign, in either case. Throws a usage `Error` that begins with `what`.
Vector parse_axis(std::string_view text, std::string_view what);

}  // namespace svetlo
