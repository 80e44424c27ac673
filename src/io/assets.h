// The one way in which a model reads the files that it refers to. docs/inputs.md gives the rules.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/bytes.h"
#include "scene/model.h"
#include "svetlo/load_options.h"

namespace svetlo {

/// Models come from strangers, so this reaches only what lies under the model's own folder or the asset root.
/// Any number of threads may use it.
///
/// A `name` is as the model spells it: with either kind of slash, in any letter case or Unicode normal form, in
/// Windows-1252, percent-encoded or not, or as an absolute path on the exporter's machine. It counts from `base`, which
/// is the folder of some `File::path`; if that is empty, or holds no such file, from the model's folder.
class Assets {
 public:
  struct File {
    std::filesystem::path path;
    SharedBytes bytes;
  };

  Assets(const std::filesystem::path& model_file, const LoadOptions& options);
  ~Assets();

  /// Whether there is such a file within reach. It never warns.
  [[nodiscard]] bool has(std::string_view name, const std::filesystem::path& base = {}) const;

  /// For a file that the model cannot do without: throws a bad-input `Error` that names it and the cause.
  [[nodiscard]] File read(std::string_view name, const std::filesystem::path& base = {}) const;

  // Where the next three cannot, they give none and a warning that names the file; under `strict` they throw.

  /// `kind` is what the warning calls it, such as "material file".
  [[nodiscard]] std::optional<File> try_read(std::string_view kind, std::string_view name,
                                             const std::filesystem::path& base = {}) const;
  [[nodiscard]] std::optional<SourceImage> open_texture(std::string_view name,
                                                        const std::filesystem::path& base = {}) const;
  /// For a picture inside the model's file.
  [[nodiscard]] std::optional<SourceImage> open_texture(const SharedBytes& bytes, std::string_view name) const;

  /// Warns that a `kind` of thing is left out for some `cause`, or under `strict` throws.
  void leave_out(std::string_view kind, std::string_view name, std::string_view cause) const;

  /// Counts a file among the model's sources, though it is not read.
  void mention(std::string_view name) const;

  /// Call it once, when the model has its materials and images. It adds the warnings and the `source_files`, the
  /// model's own among them, and makes damage that only decoding finds a late warning. A reader may put `SourceImage{}`
  /// in `images` for a texture that it did not get: that is taken out again, with its uses and any emission that it
  /// shaped.
  void finish(Model& model) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace svetlo
