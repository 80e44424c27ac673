#include "io/ktx.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <memory>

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

constexpr int kUnfinished = -1;  // beside libktx's own statuses

/// It frees nothing and throws nothing, being the whole work of a child process.
int unpack_top_level(Bytes bytes, bool is_basis, std::span<uint8_t> rgba) noexcept {
  const Library& ktx = library();
  Library::Texture* texture = nullptr;
  size_t offset = 0;
  int status = ktx.create(bytes.data(), bytes.size(), Library::kLoadImageData, &texture);
  if (status == 0 && is_basis) status = ktx.transcode(texture, Library::kRgba32, 0);
  if (status == 0) status = texture->methods->get_image_offset(texture, 0, 0, 0, &offset);
  if (status != 0) return status;
  const size_t size = ktx.get_data_size(texture);
  if (offset > size || rgba.size() > size - offset) return kUnfinished;
  std::copy_n(ktx.get_data(texture) + offset, rgba.size(), rgba.begin());
  return 0;
}

/// Calls `work(out)` in a child process, and returns its result, or `kUnfinished` if it crashes.
template <class Work>
int isolated(std::span<uint8_t> out, const Work& work) {
  const size_t size = sizeof(int) + out.size();
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [size](int* start) { munmap(start, size); };
  const std::unique_ptr<int, decltype(unmap)> result(new (memory) int(kUnfinished), unmap);
  const std::span shared(static_cast<uint8_t*>(memory) + sizeof(int), out.size());

  const pid_t child = fork();
  if (child < 0) fail(ErrorKind::kLimit, "cannot start a process: {}", std::generic_category().message(errno));
  if (child == 0) {
    // A crash is to leave no core file and no words.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    close(STDERR_FILENO);
    *result = work(shared);
    _exit(0);
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  std::ranges::copy(shared, out.begin());
  return *result;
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

// libktx aborts on some damaged ETC1S data, and sets up its tables with no lock, so it runs in a process of its own.
void KtxDecoder::decode(std::span<uint8_t> rgba) const {
  const Header header = read_checked_header(bytes);
  const int status = isolated(rgba.first(size_t{4} * header.width * header.height),
                              [&](std::span<uint8_t> out) { return unpack_top_level(bytes, header.format == 0, out); });
  if (status != 0) {
    fail(ErrorKind::kBadInput, "damaged or unsupported KTX2: {}",
         status == kUnfinished ? "its pixels cannot be read" : library().describe(status));
  }
}

}  // namespace svetlo
