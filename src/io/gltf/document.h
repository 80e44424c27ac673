#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "io/assets.h"
#include "io/bytes.h"
#include "io/json.h"

namespace svetlo::gltf {

/// A glTF or GLB file: its JSON and the bytes that the JSON points to. Any number of threads may read it.
class Document {
 public:
  Document(const std::filesystem::path& path, const LoadOptions& options);

  /// A top-level field.
  Json operator[](std::string_view key) const { return json_.root()[key]; }

  [[nodiscard]] const Assets& assets() const { return assets_; }

  /// The bytes of an element of `bufferViews`. They are read, and decompressed, on first use, and then kept.
  [[nodiscard]] SharedBytes read_view(const Json& view) const;

 private:
  struct Chunks {
    SharedBytes json;
    std::optional<SharedBytes> binary;
  };

  class Kept {
   public:
    template <class Make>
    const SharedBytes& get(const Make& make) {
      const std::lock_guard lock(mutex_);
      if (!bytes_) bytes_ = make();
      return *bytes_;
    }

   private:
    std::mutex mutex_;
    std::optional<SharedBytes> bytes_;
  };

  Document(const std::filesystem::path& path, const LoadOptions& options, const Chunks& chunks);
  static Chunks read_chunks(const std::filesystem::path& path);
  [[nodiscard]] bool is_binary_chunk(const Json& buffer) const;
  [[nodiscard]] SharedBytes read_buffer(const Json& buffer) const;
  /// `range` has a `buffer`, a `byteOffset` and a `byteLength`.
  [[nodiscard]] SharedBytes read_range(const Json& range) const;
  [[nodiscard]] SharedBytes decompress(const Json& view, const Json& extension) const;

  JsonFile json_;
  Assets assets_;
  std::optional<SharedBytes> binary_chunk_;
  mutable std::vector<Kept> buffers_;
  mutable std::vector<Kept> decompressed_views_;
  mutable std::atomic<size_t> decompressed_bytes_ = 0;
};

}  // namespace svetlo::gltf
