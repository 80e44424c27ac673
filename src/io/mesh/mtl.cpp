// Ramey, Rose and Tyerman, "MTL material format" (1995), with the physically based keys that Blender writes.
#include "io/mesh/mtl.h"

#include <set>

#include "io/mesh/materials.h"
#include "io/mesh/words.h"

namespace svetlo::mesh {
namespace {

constexpr std::string_view kKind = "material file";
constexpr size_t kMostFaultsTold = 10;  // for each file

struct Entry {
  ClassicMaterial material;
  std::optional<float> dissolve;      // d
  std::optional<float> transparency;  // Tr
};

template <class Value, size_t N>
const Value* look_up(const std::array<std::pair<std::string_view, Value>, N>& table, std::string_view key) {
  const auto found = std::ranges::find_if(table, [&](const auto& row) { return is_word(key, row.first); });
  return found == table.end() ? nullptr : &found->second;
}

std::string_view unquoted(std::string_view name) {
  return name.size() > 1 && name.starts_with('"') && name.ends_with('"') ? name.substr(1, name.size() - 2) : name;
}

/// Some exporters write numbers in their user's locale, with a decimal comma.
bool read_number(Words& words, double& value) {
  if (words.try_number(value)) return true;
  Words after = words;
  std::string word(after.word());
  std::ranges::replace(word, ',', '.');
  if (!Words(word).try_number(value)) return false;
  words = after;
  return true;
}

/// Overwrites as many of the components as there are numbers, and says how many that is.
int read_numbers(Words& words, vec3& values, int most = 3) {
  int count = 0;
  for (double value = 0; count < most && read_number(words, value); ++count) values[count] = static_cast<float>(value);
  return count;
}

/// A # after a space may start a comment, or be part of the name: the longest reading that names a file wins.
std::string_view file_named(std::string_view line, const Assets& assets, const std::filesystem::path& folder) {
  constexpr size_t kMostReadings = 8;
  std::vector<std::string_view> readings;
  for (size_t mark = 1; readings.size() < kMostReadings && (mark = line.find('#', mark)) != std::string_view::npos;
       ++mark) {
    if (line[mark - 1] == ' ' || line[mark - 1] == '\t')
      readings.push_back(unquoted(Words(line.substr(0, mark)).rest()));
  }
  if (readings.empty() || assets.has(unquoted(line), folder)) return unquoted(line);
  const auto found =
      std::find_if(readings.rbegin(), readings.rend(), [&](std::string_view name) { return assets.has(name, folder); });
  return found == readings.rend() ? unquoted(line) : *found;
}

TextureMap read_map(Words& words, const Assets& assets, const std::filesystem::path& folder) {
  TextureMap map;
  for (Words before = words;; before = words) {
    const std::string_view option = words.word();
    vec3 values(option == "-s" ? 1 : 0);
    if (option == "-s" || option == "-o" || option == "-t") {
      read_numbers(words, values);
      if (option != "-t") (option == "-s" ? map.options.scale : map.options.offset) = values;
    } else if (option == "-mm") {
      read_numbers(words, values, 2);
    } else if (option == "-bm") {
      if (read_numbers(words, values, 1) == 1) map.options.strength = values.x;
    } else if (option == "-clamp") {
      if (is_word(words.word(), "on")) map.options.sampler = {Wrap::kClamp, Wrap::kClamp};
    } else if (option == "-imfchan") {
      const size_t channel = std::string_view("rgbm").find(words.word());
      if (channel != std::string_view::npos) map.options.channel = static_cast<int>(channel);
    } else if (option == "-blendu" || option == "-blendv" || option == "-boost" || option == "-cc" ||
               option == "-colorspace" || option == "-texres" || option == "-type") {
      words.word();
    } else {
      map.file = file_named(before.rest(), assets, folder);
      return map;
    }
  }
}

/// False if the key is one that counts, and its value makes no sense.
bool read_statement(std::string_view key, Words& words, const Assets& assets, Entry& entry) {
  using Factors = ClassicFactors;
  static constexpr auto kMaps = std::to_array<std::pair<std::string_view, MapKind>>({{"map_kd", kDiffuseMap},
                                                                                     {"map_d", kOpacityMap},
                                                                                     {"map_ke", kEmissionMap},
                                                                                     {"map_ks", kSpecularMap},
                                                                                     {"map_pr", kRoughnessMap},
                                                                                     {"map_pm", kMetallicMap},
                                                                                     {"norm", kNormalMap},
                                                                                     {"map_kn", kNormalMap},
                                                                                     {"map_bump", kNormalMap},
                                                                                     {"bump", kNormalMap}});
  static constexpr auto kNumbers =
      std::to_array<std::pair<std::string_view, float Factors::*>>({{"ni", &Factors::ior},
                                                                    {"ps", &Factors::sheen},
                                                                    {"pc", &Factors::clearcoat},
                                                                    {"pcr", &Factors::clearcoat_roughness},
                                                                    {"aniso", &Factors::anisotropy},
                                                                    {"anisor", &Factors::anisotropy_turns},
                                                                    {"pt", &Factors::transmission}});
  static constexpr auto kOptionalNumbers = std::to_array<std::pair<std::string_view, std::optional<float> Factors::*>>(
      {{"ns", &Factors::shininess}, {"pr", &Factors::roughness}, {"pm", &Factors::metallic}});

  if (const MapKind* kind = look_up(kMaps, key)) {
    TextureMap& map = entry.material.maps[*kind];
    if (map.file.empty() || !(is_word(key, "bump") || is_word(key, "map_bump")))
      map = read_map(words, assets, entry.material.folder);
    return true;
  }
  vec3 values(0);
  const int count = read_numbers(words, values);
  const bool is_number = count > 0 && std::isfinite(values.x + values.y + values.z);
  Factors& factors = entry.material.factors;
  const auto set_number = [&](auto& target) {
    if (is_number) target = values.x;
    return is_number;
  };
  const auto set_color = [&](auto& target) {
    const bool is_color = is_number && (count == 3 || (count == 1 && !words.has_word()));
    if (is_color) target = count == 3 ? values : vec3(values.x);
    return is_color;
  };
  if (const auto* number = look_up(kNumbers, key)) return set_number(factors.**number);
  if (const auto* number = look_up(kOptionalNumbers, key)) return set_number(factors.**number);
  if (is_word(key, "kd")) return set_color(factors.diffuse);
  if (is_word(key, "ks")) return set_color(factors.specular);
  if (is_word(key, "ke")) return set_color(factors.emission);
  if (is_word(key, "d")) return set_number(entry.dissolve);
  if (is_word(key, "tr")) return set_number(entry.transparency);
  if (is_word(key, "illum")) {
    if (!is_number || values.x < 0 || values.x > 10) return false;
    factors.illumination = static_cast<int>(values.x);
  }
  return true;
}

class Library {
 public:
  explicit Library(Reading& file) : file_(file) {}

  /// The line is one name, which may hold spaces, or else a list.
  void read_line(std::string_view line) {
    std::vector<std::string_view> names;
    for (Words words(line); words.has_word();) names.push_back(unquoted(words.word()));
    const auto is_there = [&](std::string_view name) { return file_.assets.has(name); };
    if (!names.empty() && (is_there(unquoted(line)) || std::ranges::none_of(names, is_there))) names = {unquoted(line)};
    for (const std::string_view name : names) {
      if (names_.emplace(name).second) read_file(name);
    }
  }

  /// People rename the pair of files, and leave the line that names one.
  void try_namesake() {
    if (const std::string name = file_.name + ".mtl"; !is_any_read_ && file_.assets.has(name)) read_file(name);
  }

  std::optional<ClassicMaterial> find(std::string_view name) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
      if (is_any_read_ && !name.empty() && name != "(null)" && !is_word(name, "default") &&
          !std::exchange(has_warned_of_name_, true))
        file_.model.warnings.push_back(fmt::format("no material file defines '{}'; such are drawn grey", name));
      return std::nullopt;
    }
    const Entry& entry = found->second;
    ClassicMaterial material = entry.material;
    // Some exporters mean opacity by Tr, and none means a surface that cannot be seen.
    const bool is_ambiguous = !entry.dissolve && entry.transparency >= 1;
    if (is_ambiguous && !std::exchange(has_warned_of_tr_, true))
      file_.model.warnings.push_back(fmt::format("material '{}' has 'Tr 1' and no 'd'; such are drawn opaque", name));
    material.factors.opacity = is_ambiguous ? 1 : entry.dissolve.value_or(1 - entry.transparency.value_or(0));
    return material;
  }

 private:
  void read_file(std::string_view name) {
    const std::optional<Assets::File> library = file_.assets.try_read(kKind, name);
    if (!library) return;
    SharedBytes bytes;
    try {
      bytes = unmarked(library->bytes);
    } catch (const Error& error) {
      return file_.assets.leave_out(kKind, name, error.what());
    }
    is_any_read_ = true;
    Entry* entry = nullptr;
    size_t faults = 0;
    for (Words words(text_of(bytes.span())); words.find_word(); words.skip_line()) {
      const std::string_view key = words.word();
      if (is_word(key, "newmtl")) {
        const std::string material(words.rest());
        entry = &(entries_[material] = {{.name = material, .folder = library->path.parent_path()}});
      } else if (entry != nullptr && !read_statement(key, words, file_.assets, *entry) && ++faults <= kMostFaultsTold) {
        file_.assets.leave_out(fmt::format("line {} of {}", words.line(), kKind), name,
                               fmt::format("the value of {} is not understood", key));
      }
    }
  }

  Reading& file_;
  std::set<std::string_view> names_;
  std::map<std::string, Entry, std::less<>> entries_;
  bool is_any_read_ = false;
  bool has_warned_of_name_ = false;
  bool has_warned_of_tr_ = false;
};

}  // namespace

std::vector<Material> read_materials(std::span<const std::string_view> libraries,
                                     std::span<const std::string_view> names, Reading& file) {
  Library library(file);
  for (const std::string_view line : libraries) library.read_line(line);
  if (!names.empty()) library.try_namesake();
  MaterialMaker maker(file.assets, file.model);
  std::vector<Material> materials;
  for (const std::string_view name : names)
    materials.push_back(maker.make(library.find(name).value_or(ClassicMaterial{.name = std::string(name)})));
  return materials;
}

}  // namespace svetlo::mesh
