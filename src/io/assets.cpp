#include "io/assets.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <set>

#include "io/blame.h"
#include "io/encoding.h"
#include "io/file.h"
#include "io/folder_index.h"
#include "io/image.h"
#include "scene/warning_log.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 4096;
constexpr size_t kLongestTail = 8;  // of an exporter's absolute path, in folders

constexpr std::string_view kMissing = "there is no such file";
constexpr std::string_view kOutside =
    "it lies outside the folders that the model may read; --asset-root DIR allows those under DIR";

/// A file, or why there is none.
struct Found {
  fs::path path;
  std::string_view obstacle;
  explicit operator bool() const { return obstacle.empty(); }
};

/// A `%` that starts no escape stays.
std::string percent_decoded(std::string_view text) {
  std::string result;
  for (size_t index = 0; index < text.size(); ++index) {
    const char* digits = text.data() + index + 1;
    uint8_t code = 0;
    const bool is_escape = text[index] == '%' && index + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    result += is_escape ? static_cast<char>(code) : text[index];
    if (is_escape) index += 2;
  }
  return result;
}

/// A `file:` URL, and a path from a drive letter, become absolute paths.
fs::path to_path(std::string name) {
  std::ranges::replace(name, '\\', '/');
  if (lower_case(name).starts_with("file:")) name.erase(0, 5);
  if (name.find(":/") == 1) name.insert(name.begin(), '/');
  return fs::path(name).lexically_normal();
}

/// A name with its accents composed, and decomposed as macOS has them. One that is not UTF-8 is from Windows.
std::vector<std::string> respellings(const std::string& name) {
  std::vector<std::string> names;
  const auto add_forms = [&](const std::string& text) {
    for (const auto normalize : {utf8proc_NFC, utf8proc_NFD}) {
      const std::unique_ptr<void, void (*)(void*)> form(normalize(reinterpret_cast<const uint8_t*>(text.c_str())),
                                                        std::free);
      if (form) names.emplace_back(static_cast<const char*>(form.get()));
    }
  };
  add_forms(name);
  if (names.empty()) {
    const Converted converted = to_utf8(name, "WINDOWS-1252", 1);
    if (converted.unread == 0) add_forms(std::string(text_of(converted.text.span())));
  }
  std::erase(names, name);
  return names;
}

bool is_url(std::string_view name) {
  const size_t colon = name.find("://");
  return colon > 1 && colon < name.find('/') && !lower_case(name).starts_with("file:");
}

bool is_under(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

fs::path real_folder(const fs::path& folder, ErrorKind kind, std::string_view what) {
  std::error_code error;
  fs::path real = fs::canonical(folder, error);
  if (!fs::is_directory(real, error)) fail(kind, "{} {} is not a folder", what, folder.string());
  return real;
}

/// Takes out the images that a reader did not get.
void drop_empty_images(Model& model) {
  std::vector<uint32_t> places;
  places.reserve(model.images.size());
  for (uint32_t kept = 0; const SourceImage& image : model.images) places.push_back(image.decode ? kept++ : kept);
  for (Material& material : model.materials) {
    for (std::optional<TextureUse>* use : textures_of(material)) {
      if (!*use) continue;
      if (model.images[(*use)->image].decode) {
        (*use)->image = places[(*use)->image];
        continue;
      }
      // Most of an emission texture is black, so its factor alone would make the whole surface glow.
      if (use == &material.emission_texture) material.emission = vec3(0);
      use->reset();
    }
  }
  std::erase_if(model.images, [](const SourceImage& image) { return !image.decode; });
}

using Texel = std::array<uint8_t, 4>;

/// For each image, the colour that makes its materials look as they would if it were missing.
std::vector<Texel> neutral_colors(const Model& model) {
  // Where one image serves several ends, the later of these wins.
  enum Role : uint8_t { kEmission, kFactor, kDirection, kNormal };
  constexpr std::array<Texel, 4> kColors{
      {{0, 0, 0, 255}, {255, 255, 255, 255}, {255, 128, 255, 255}, {128, 128, 255, 255}}};
  std::vector<Role> roles(model.images.size(), kEmission);
  for (const Material& material : model.materials) {
    for (const std::optional<TextureUse>* use : textures_of(material)) {
      if (!*use || use == &material.emission_texture) continue;
      const bool is_normal = use == &material.normal_texture || use == &material.clearcoat.normal_texture;
      const Role role = is_normal ? kNormal : use == &material.anisotropy.texture ? kDirection : kFactor;
      roles[(*use)->image] = std::max(roles[(*use)->image], role);
    }
  }
  std::vector<Texel> colors(roles.size());
  std::ranges::transform(roles, colors.begin(), [&](Role role) { return kColors[role]; });
  return colors;
}

void forgive_late_damage(Model& model, const std::string& model_name) {
  if (model.images.empty()) return;
  const auto log = model.late_warnings.emplace_back(std::make_shared<WarningLog>());
  const std::vector<Texel> colors = neutral_colors(model);
  for (size_t index = 0; index < colors.size(); ++index) {
    auto& decode = model.images[index].decode;
    decode = [log, model_name, color = colors[index], original = std::move(decode)](std::span<uint8_t> rgba) {
      try {
        original(rgba);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kBadInput) throw;
        log->add(fmt::format("{}: leaving out {}", model_name, error.what()));
        for (size_t byte = 0; byte < rgba.size(); ++byte) rgba[byte] = color[byte % 4];
      }
    };
  }
}

}  // namespace

class Assets::State {
 public:
  State(const fs::path& model_file, const LoadOptions& options)
      : model_name(model_file.string()), strict(options.strict), sources_{model_file} {
    const fs::path folder = model_file.has_parent_path() ? model_file.parent_path() : ".";
    roots_.push_back(real_folder(folder, ErrorKind::kBadInput, fmt::format("cannot read {}:", model_name)));
    if (options.asset_root) roots_.push_back(real_folder(*options.asset_root, ErrorKind::kUsage, "--asset-root"));
  }

  Found find(std::string_view name, const fs::path& base) {
    if (name.size() > kLongestName) return {.obstacle = "it is not a file name"};
    if (is_url(name)) return {.obstacle = "it is a URL, and nothing is fetched from the network"};
    const std::string decoded = percent_decoded(name);
    if (name.empty() || decoded.find('\0') != std::string::npos) return {.obstacle = "it is not a file name"};

    std::vector<fs::path> places;
    add_places(to_path(decoded), base, places);
    if (decoded != name) add_places(to_path(std::string(name)), base, places);
    const std::lock_guard lock(mutex_);
    for (const fs::path& place : places) {
      if (Found found = walk_to(place)) return found;
    }
    return {places.front(), walk_to(places.front()).obstacle};
  }

  /// Also a file that is out of reach is the user's, so no output may replace it.
  Found find_source(std::string_view name, const fs::path& base) {
    Found found = find(name, base);
    const std::lock_guard lock(mutex_);
    if (!found.path.empty()) sources_.insert(found.path);
    return found;
  }

  /// `fault` starts with the thing's kind and name.
  void leave_out(std::string_view fault) {
    if (strict) fail(ErrorKind::kBadInput, "{}: {}", model_name, fault);
    warnings.add(fmt::format("leaving out {}", fault));
  }

  template <class Open>
  auto forgiving(const Open& open) -> std::optional<decltype(open())> {
    try {
      return open();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) fail(error.kind(), "{}: {}", model_name, error.what());
      leave_out(error.what());
      return std::nullopt;
    }
  }

  File read(std::string_view name, const fs::path& base) {
    const Found found = find_source(name, base);
    if (!found) fail(ErrorKind::kBadInput, "{}", found.obstacle);
    return {found.path, read_file(found.path)};
  }

  [[nodiscard]] const std::set<fs::path>& sources() const { return sources_; }

  const std::string model_name;
  const bool strict;
  WarningLog warnings;

 private:
  /// Where a name may lead, the likeliest first.
  void add_places(const fs::path& name, const fs::path& base, std::vector<fs::path>& places) const {
    const auto add_from_model = [&](const fs::path& relative) {
      if (!base.empty()) places.push_back((base / relative).lexically_normal());
      places.push_back((roots_.front() / relative).lexically_normal());
    };
    add_from_model(name);
    if (name.is_relative()) return;

    const fs::path relative = name.relative_path();
    std::deque<fs::path> tails;
    for (auto step = relative.end(); step != relative.begin() && tails.size() < kLongestTail;)
      tails.push_front(tails.empty() ? *--step : *--step / tails.front());
    tails.push_back("textures" / name.filename());
    for (const fs::path& tail : tails) {
      add_from_model(tail);
      places.push_back(roots_.back() / tail);
    }
  }

  fs::path find_entry(const fs::path& folder, const fs::path& name) {
    if (fs::path entry = folders_.find(folder, name); !entry.empty()) return entry;
    for (const std::string& spelling : respellings(name.string())) {
      if (fs::path entry = folders_.find(folder, spelling); !entry.empty()) return entry;
    }
    return {};
  }

  /// Each step is judged before the disk is asked about the next, so that nothing is learnt of what lies outside.
  Found walk_to(const fs::path& place) {
    const auto root_of = [&](const fs::path& path) {
      return std::ranges::find_if(roots_, [&](const fs::path& root) { return is_under(path, root); });
    };
    const auto root = root_of(place);
    if (root == roots_.end()) return {.obstacle = kOutside};
    fs::path reached = *root;
    std::error_code error;
    for (const fs::path& step : place.lexically_relative(*root)) {
      reached = find_entry(reached, step);
      if (reached.empty()) return {.obstacle = kMissing};
      if (!fs::is_symlink(reached, error)) continue;
      reached = fs::canonical(reached, error);
      if (error || root_of(reached) == roots_.end()) return {.obstacle = kOutside};
    }
    return {reached, fs::is_regular_file(reached, error) ? "" : "it is not a regular file"};
  }

  std::vector<fs::path> roots_;  // the model's folder, and perhaps the asset root; with no links in them
  std::mutex mutex_;
  FolderIndex folders_;
  std::set<fs::path> sources_;
};

Assets::Assets(const fs::path& model_file, const LoadOptions& options)
    : state_(std::make_unique<State>(model_file, options)) {}

Assets::~Assets() = default;

bool Assets::has(std::string_view name, const fs::path& base) const {
  return static_cast<bool>(state_->find(name, base));
}

Assets::File Assets::read(std::string_view name, const fs::path& base) const {
  return blame(fmt::format("'{}'", name), [&] { return state_->read(name, base); });
}

std::optional<Assets::File> Assets::try_read(std::string_view kind, std::string_view name, const fs::path& base) const {
  return state_->forgiving(
      [&] { return blame(fmt::format("{} '{}'", kind, name), [&] { return state_->read(name, base); }); });
}

std::optional<SourceImage> Assets::open_texture(std::string_view name, const fs::path& base) const {
  const std::optional<File> file = try_read("texture", name, base);
  return file ? open_texture(file->bytes, name) : std::nullopt;
}

std::optional<SourceImage> Assets::open_texture(const SharedBytes& bytes, std::string_view name) const {
  return state_->forgiving([&] {
    SourceImage image = open_image(bytes, fmt::format("texture '{}'", name));
    image.name = name;
    // So that the verdict does not depend on whether a frame comes to need the texture.
    if (state_->strict) image.decode(RawArray<uint8_t>(size_t{4} * image.size.width * image.size.height).span());
    return image;
  });
}

void Assets::leave_out(std::string_view kind, std::string_view name, std::string_view cause) const {
  state_->leave_out(fmt::format("{} '{}': {}", kind, name, cause));
}

void Assets::mention(std::string_view name) const { state_->find_source(name, {}); }

void Assets::finish(Model& model) const {
  drop_empty_images(model);
  forgive_late_damage(model, state_->model_name);
  state_->warnings.append_to(model.warnings);
  model.source_files.insert(model.source_files.end(), state_->sources().begin(), state_->sources().end());
}

}  // namespace svetlo
