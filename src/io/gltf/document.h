#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "io/bytes.h"
#include "io/json.h"

namespace svetlo::gltf {

/// A glTF or GLB file: its JSON and the bytes that the JSON points to. Any number of threads may read it.
class Document {
 public:
  explicit Document(const std::filesystem::path& path);

  /// A top-level field.
  Json operator[](std::string_view key) const { return json_.root()[key]; }

  [[nodiscard]] SharedBytes read_uri(const Json& uri) const;

  /// The bytes of an element of `bufferViews`. Its buffer is read on first use.
  [[nodiscard]] SharedBytes read_view(const Json& view) const;

 private:
  struct Chunks {
    SharedBytes json;
    std::optional<SharedBytes> binary;
  };

  Document(const std::filesystem::path& path, const Chunks& chunks);
  static Chunks read_chunks(const std::filesystem::path& path);
  [[nodiscard]] const SharedBytes& read_buffer(const Json& buffer) const;

  std::filesystem::path folder_;
  JsonFile json_;
  std::optional<SharedBytes> binary_chunk_;
  mutable std::mutex buffers_mutex_;
  mutable std::vector<std::optional<SharedBytes>> buffers_;
};

}  // namespace svetlo::gltf
