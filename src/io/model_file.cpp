#include "io/model_file.h"

#include <fstream>

#include "io/file.h"
#include "io/gltf.h"
#include "io/mesh/formats.h"
#include "io/mesh/words.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::string_view name;
  std::string_view extension;
  void (*read)(mesh::Reading&) = nullptr;  // none for glTF
  dvec3 customary_up{0, 1, 0};
};

const Format kGltf{"glTF", ".gltf"};
const Format kGlb{"GLB", ".glb"};
const Format kObj{"OBJ", ".obj", mesh::read_obj};
const Format kPly{"PLY", ".ply", mesh::read_ply};
const Format kStl{"STL", ".stl", mesh::read_stl, {0, 0, 1}};
const Format kFbx{"FBX", ".fbx", mesh::read_fbx};
const Format kCollada{"COLLADA", ".dae", mesh::read_collada};
const Format k3mf{"3MF", ".3mf", mesh::read_3mf, {0, 0, 1}};
const Format kOff{"OFF", ".off", mesh::read_off};
const std::array kFormats{&kGltf, &kGlb, &kObj, &kPly, &kStl, &kFbx, &kCollada, &k3mf, &kOff};

/// Only by signs that no other format can show.
const Format* format_by_content(std::string_view start, size_t file_size) {
  if (mesh::is_binary_stl(bytes_of(start), file_size)) return &kStl;
  if (start.starts_with("glTF")) return &kGlb;
  if (start.starts_with("Kaydara FBX Binary") || start.starts_with("; FBX")) return &kFbx;
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  mesh::Words words(start);
  const std::string_view word = words.find_word() ? words.word() : "";
  if (mesh::is_word(word, "ply")) return &kPly;
  if (mesh::is_word(word, "solid")) return &kStl;
  if (word == "OFF" || word == "COFF" || word == "NOFF") return &kOff;
  if (word.starts_with('<') && start.find("<COLLADA") != std::string_view::npos) return &kCollada;
  return word.starts_with('{') && start.find('\0') == std::string_view::npos ? &kGltf : nullptr;
}

const Format& format_of(const fs::path& path) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  std::string start(error ? 0 : std::min<size_t>(size, 1024), '\0');
  // `read_file` says why it cannot be read.
  if (error || !std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start))) read_file(path);
  if (const Format* format = format_by_content(start, size)) return *format;
  std::vector<std::string> known;
  for (const Format* format : kFormats) {
    if (format->extension == extension_of(path)) return *format;
    known.push_back(fmt::format("{} ({})", format->name, format->extension));
  }
  fail(ErrorKind::kBadInput, "{}: not a model in a known format; those are {}", path.string(), fmt::join(known, ", "));
}

}  // namespace

Model read_model(const fs::path& path, const LoadOptions& options, ThreadPool& pool) {
  const Format& format = format_of(path);
  Model model;
  if (format.read == nullptr) {
    model = read_gltf(path, pool, options);
  } else {
    if (options.scene || options.variant)
      fail(ErrorKind::kUsage, "{}: only glTF has scenes and variants to choose from, and this is {}", path.string(),
           format.name);
    const Assets assets(path, options);
    mesh::Reading file{read_file(path, &pool), path.stem().string(), assets, pool};
    try {
      format.read(file);
      if (file.model.instances.empty()) fail(ErrorKind::kBadInput, "as {}, it holds nothing to draw", format.name);
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with(path.string() + ':')) throw;  // as those of `assets` do
      fail(error.kind(), "{}: {}", path.string(), error.what());
    }
    model = std::move(file.model);
    assets.finish(model);
    model.up = file.declared_up.value_or(options.guesses_up ? format.customary_up : model.up);
  }
  if (options.model_up) model.up = to_glm(*options.model_up);
  return model;
}

}  // namespace svetlo
