#include "io/gltf/document.h"

#include "io/blame.h"
#include "io/file.h"
#include "io/gltf/uri.h"

namespace svetlo::gltf {
namespace {

struct GlbHeader {
  uint32_t signature;
  uint32_t version;
  uint32_t length;
};

struct ChunkHeader {
  uint32_t length;
  uint32_t type;
};

constexpr uint32_t kJsonChunk = 0x4E4F534A;
constexpr uint32_t kBinaryChunk = 0x004E4942;

/// Removes the first `count` bytes from `rest` and returns them.
SharedBytes take(SharedBytes& rest, size_t count) {
  if (count > rest.size()) fail(ErrorKind::kBadInput, "the GLB file ends {} bytes early", count - rest.size());
  SharedBytes taken = rest.slice(0, count);
  rest = rest.slice(count, rest.size() - count);
  return taken;
}

template <class Header>
Header take_header(SharedBytes& rest) {
  return load<Header>(take(rest, sizeof(Header)).span().data());
}

/// Some exporters pad the JSON chunk with zeros instead of spaces.
std::string_view without_padding(std::string_view json) { return json.substr(0, json.find_last_not_of('\0') + 1); }

}  // namespace

Document::Document(const std::filesystem::path& path) : Document(path, read_chunks(path)) {}

Document::Document(const std::filesystem::path& path, const Chunks& chunks)
    : folder_(path.has_parent_path() ? path.parent_path() : "."),
      json_(path.string(), without_padding(text_of(chunks.json.span()))),
      binary_chunk_(chunks.binary) {
  const Json version = (*this)["asset"]["version"];
  if (version.text() != "2" && !version.text().starts_with("2."))
    version.reject("only glTF 2 is read, not {}", version.text());
  buffers_.resize((*this)["buffers"].size());
}

Document::Chunks Document::read_chunks(const std::filesystem::path& path) {
  SharedBytes file = read_file(path);
  if (!text_of(file.span()).starts_with("glTF")) return {.json = file};

  return blame(path.string(), [&] {
    SharedBytes start = file;
    const auto header = take_header<GlbHeader>(start);
    if (header.version != 2) fail(ErrorKind::kBadInput, "only GLB version 2 is read, not {}", header.version);
    SharedBytes rest = take(file, header.length);
    take(rest, sizeof(GlbHeader));

    const auto first = take_header<ChunkHeader>(rest);
    if (first.type != kJsonChunk) fail(ErrorKind::kBadInput, "the first GLB chunk is not JSON");
    Chunks chunks{.json = take(rest, first.length)};
    if (rest.size() >= sizeof(ChunkHeader)) {
      const auto second = take_header<ChunkHeader>(rest);
      if (second.type == kBinaryChunk) chunks.binary = take(rest, second.length);
    }
    return chunks;
  });
}

SharedBytes Document::read_uri(const Json& uri) const {
  const std::string_view text = uri.text();
  return blame(uri.location(), [&] { return gltf::read_uri(text, folder_); });
}

const SharedBytes& Document::read_buffer(const Json& buffer) const {
  const std::lock_guard lock(buffers_mutex_);
  std::optional<SharedBytes>& cached = buffers_[buffer.index()];
  if (!cached) {
    const bool is_chunk = buffer.index() == 0 && binary_chunk_ && !buffer["uri"];
    const SharedBytes bytes = is_chunk ? *binary_chunk_ : read_uri(buffer["uri"]);
    const Json length = buffer["byteLength"];
    if (length.integer() > bytes.size()) length.reject("is {}, but there are {} bytes", length.integer(), bytes.size());
    cached = bytes.slice(0, length.integer());
  }
  return *cached;
}

SharedBytes Document::read_view(const Json& view) const {
  const SharedBytes& buffer = read_buffer(view["buffer"].follow((*this)["buffers"]));
  const uint64_t offset = view["byteOffset"].integer_or(0);
  const uint64_t length = view["byteLength"].integer();
  if (offset + length > buffer.size()) {
    view.reject("bytes {} to {} are past the buffer's {}", offset, offset + length, buffer.size());
  }
  return buffer.slice(offset, length);
}

}  // namespace svetlo::gltf
