#include "io/gltf/document.h"

#include "io/blame.h"
#include "io/file.h"
#include "io/gltf/meshopt.h"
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

// Views may share compressed data, so a small file can unpack to more than any machine holds.
constexpr size_t kMaxDecompressedBytes = size_t{1} << 33;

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

Document::Document(const std::filesystem::path& path, const LoadOptions& options)
    : Document(path, options, read_chunks(path)) {}

Document::Document(const std::filesystem::path& path, const LoadOptions& options, const Chunks& chunks)
    : json_(path.string(), without_padding(text_of(chunks.json.span()))),
      assets_(path, options),
      binary_chunk_(chunks.binary) {
  const Json version = (*this)["asset"]["version"];
  if (version.text() != "2" && !version.text().starts_with("2."))
    version.reject("only glTF 2 is read, not {}", version.text());
  buffers_ = std::vector<Kept>((*this)["buffers"].size());
  decompressed_views_ = std::vector<Kept>((*this)["bufferViews"].size());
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

bool Document::is_binary_chunk(const Json& buffer) const {
  return buffer.index() == 0 && binary_chunk_ && !buffer["uri"];
}

SharedBytes Document::read_buffer(const Json& buffer) const {
  const auto read_uri = [&](const Json& field) {
    const std::string_view uri = field.text();
    return blame(field.location(), [&] { return is_data_uri(uri) ? read_data_uri(uri) : assets_.read(uri).bytes; });
  };
  const SharedBytes bytes = is_binary_chunk(buffer) ? *binary_chunk_ : read_uri(buffer["uri"]);
  const Json length = buffer["byteLength"];
  if (length.integer() > bytes.size()) length.reject("is {}, but there are {} bytes", length.integer(), bytes.size());
  return bytes.slice(0, length.integer());
}

SharedBytes Document::read_range(const Json& range) const {
  const Json json = range["buffer"].follow((*this)["buffers"]);
  const SharedBytes& buffer = buffers_[json.index()].get([&] { return read_buffer(json); });
  const uint64_t offset = range["byteOffset"].integer_or(0);
  const uint64_t length = range["byteLength"].integer();
  if (offset + length > buffer.size()) {
    range.reject("bytes {} to {} are past the buffer's {}", offset, offset + length, buffer.size());
  }
  return buffer.slice(offset, length);
}

SharedBytes Document::decompress(const Json& view, const Json& extension) const try {
  const SharedBytes compressed = read_range(extension);
  decompressed_bytes_ += meshopt_size(extension, compressed.span());
  if (decompressed_bytes_ > kMaxDecompressedBytes) {
    fail(ErrorKind::kLimit, "{}: they unpack to more than {} bytes", (*this)["bufferViews"].location(),
         kMaxDecompressedBytes);
  }
  return decode_meshopt(extension, compressed.span());
} catch (const Error& error) {
  const Json fallback = view["buffer"].follow((*this)["buffers"]);
  if (error.kind() != ErrorKind::kBadInput || (!fallback["uri"] && !is_binary_chunk(fallback))) throw;
  return read_range(view);
}

SharedBytes Document::read_view(const Json& view) const {
  const Json extension = meshopt_extension(view);
  if (!extension) return read_range(view);
  return decompressed_views_[view.index()].get([&] { return decompress(view, extension); });
}

}  // namespace svetlo::gltf
