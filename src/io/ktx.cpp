#include "io/ktx.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>

#include "core/fail.h"
#include "io/image.h"

namespace svetlo {
namespace {

constexpr std::string_view kSignature = "\xABKTX 20\xBB\r\n\x1A\n";

// The start of a file, from the KTX 2.0 specification.

struct Header {
  std::array<char, 12> signature;
  uint32_t format;  // Vulkan's number, or 0 for Basis Universal
  uint32_t type_size, width, height, depth, layers, faces, levels, supercompression;
  uint32_t description_offset, description_length, metadata_offset, metadata_length;
  uint64_t codebook_offset, codebook_length;
};

struct Level {
  uint64_t offset, length, inflated_length;
};

constexpr std::array<uint32_t, 3> kFormats{0, 37, 43};  // the last two: R8G8B8A8_UNORM and R8G8B8A8_SRGB

/// The part of libktx 4's documented C interface that Svetlo calls.
struct Library {
  static constexpr uint32_t kLoadImageData = 1;
  static constexpr int kRgba32 = 13;

  struct Texture;
  struct Methods {
    void (*destroy)(Texture*);
    int (*get_image_offset)(Texture*, uint32_t level, uint32_t layer, uint32_t face, size_t* offset);
  };
  struct Texture {
    int class_id;
    const Methods* methods;
  };

  Library() {
    constexpr const char* kName = "libktx.so.4";
    const char* chosen = std::getenv("SVETLO_KTX");
    // Given a name with no slash, the loader would search for it.
    const std::string file = chosen != nullptr && *chosen != '\0' ? std::filesystem::absolute(chosen).string() : kName;
    void* handle = dlopen(file.c_str(), RTLD_NOW);
    const auto bind = [&]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(dlsym(handle, name));
      return function != nullptr;
    };
    if (handle != nullptr && bind(create, "ktxTexture2_CreateFromMemory") &&
        bind(transcode, "ktxTexture2_TranscodeBasis") && bind(get_data, "ktxTexture_GetData") &&
        bind(get_data_size, "ktxTexture_GetDataSize") && bind(describe, "ktxErrorString")) {
      return;
    }
    obstacle =
        fmt::format("KTX2 needs libktx ({}). Install Khronos's KTX-Software 4, or set SVETLO_KTX to the path of a {}",
                    dlerror(), kName);
  }

  void check(int status) const {
    if (status != 0) fail(ErrorKind::kBadInput, "damaged or unsupported KTX2: {}", describe(status));
  }

  std::string obstacle;
  int (*create)(const std::byte* bytes, size_t size, uint32_t flags, Texture** texture) = nullptr;
  int (*transcode)(Texture*, int format, uint32_t flags) = nullptr;
  const uint8_t* (*get_data)(Texture*) = nullptr;
  size_t (*get_data_size)(Texture*) = nullptr;
  const char* (*describe)(int status) = nullptr;
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

/// libktx fills its tables during the first transcoding that it starts, with no lock.
void transcode_to_rgba(Library::Texture* texture) {
  static std::mutex mutex;
  static bool has_tables = false;
  std::unique_lock lock(mutex);
  if (has_tables) lock.unlock();
  library().check(library().transcode(texture, Library::kRgba32, 0));
  if (lock.owns_lock()) has_tables = true;
}

/// libktx allocates what the header says, so every length is held against the file or the picture first.
Header read_checked_header(Bytes bytes) {
  const auto expect = [](bool is_sound) {
    if (!is_sound) fail(ErrorKind::kBadInput, "damaged KTX2: its header does not fit the file");
  };
  const auto expect_inside = [&](uint64_t offset, uint64_t length) {
    expect(offset <= bytes.size() && length <= bytes.size() - offset);
  };
  expect_inside(0, sizeof(Header));
  const auto header = load<Header>(bytes.data());
  if (header.depth > 1 || header.layers > 1 || header.faces != 1 || std::ranges::count(kFormats, header.format) == 0)
    fail(ErrorKind::kBadInput, "a KTX2 texture must be one flat picture, in Basis Universal or RGBA8");
  checked_image_size(header.width, header.height);
  const uint32_t levels = std::max(header.levels, 1U);
  expect(levels <= static_cast<uint32_t>(std::bit_width(std::max(header.width, header.height))));
  expect_inside(sizeof(Header), levels * sizeof(Level));
  expect_inside(header.description_offset, header.description_length);
  expect_inside(header.metadata_offset, header.metadata_length);
  expect_inside(header.codebook_offset, header.codebook_length);
  for (uint32_t index = 0; index < levels; ++index) {
    const auto level = load<Level>(&bytes[sizeof(Header) + index * sizeof(Level)]);
    expect_inside(level.offset, level.length);
    expect(level.inflated_length <= uint64_t{4} * round_up(header.width, 4U) * round_up(header.height, 4U));
  }
  return header;
}

}  // namespace

const std::string& ktx_obstacle() { return library().obstacle; }

bool KtxDecoder::recognises(Bytes bytes) { return text_of(bytes).starts_with(kSignature); }

SourceImage KtxDecoder::read_header() const {
  const Header header = read_checked_header(bytes);
  if (!ktx_obstacle().empty()) fail(ErrorKind::kBadInput, "{}", ktx_obstacle());
  return {.size = checked_image_size(header.width, header.height), .has_alpha = true};
}

void KtxDecoder::decode(std::span<uint8_t> rgba) const {
  const Header header = read_checked_header(bytes);
  const Library& ktx = library();
  Library::Texture* texture = nullptr;
  ktx.check(ktx.create(bytes.data(), bytes.size(), Library::kLoadImageData, &texture));
  const std::unique_ptr<Library::Texture, void (*)(Library::Texture*)> owner(texture, texture->methods->destroy);
  if (header.format == 0) transcode_to_rgba(texture);

  size_t offset = 0;
  ktx.check(texture->methods->get_image_offset(texture, 0, 0, 0, &offset));
  const size_t length = size_t{4} * header.width * header.height;
  if (offset > ktx.get_data_size(texture) || length > ktx.get_data_size(texture) - offset)
    fail(ErrorKind::kBadInput, "damaged KTX2: it has too few pixels");
  std::copy_n(ktx.get_data(texture) + offset, length, rgba.begin());
}

}  // namespace svetlo
