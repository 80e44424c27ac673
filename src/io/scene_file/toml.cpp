#include "io/scene_file/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <glm/gtc/color_space.hpp>
#include <set>

#include "core/edit_distance.h"
#include "core/parse.h"
#include "io/file.h"
#include "io/folder_index.h"
#include "io/pose.h"

namespace svetlo {

/// toml++ keeps a table's members by name, and its nodes know no keys, so we copy its tree.
struct TomlCopier {
  static Toml& add_child(Toml& parent, std::string table, std::string_view key, const toml::source_region& source) {
    Toml& child = parent.children_.emplace_back();
    child.file_ = parent.file_;
    child.table_ = std::move(table);
    child.key_ = key;
    child.line_ = source.begin.line;
    child.column_ = source.begin.column;
    return child;
  }

  static void copy(const toml::node& node, Toml& value) {
    using Kind = Toml::Kind;
    if (const toml::table* table = node.as_table()) {
      value.kind_ = Kind::kTable;
      const std::string path = value.key_.empty() ? value.table_ : value.table_ + value.key_ + ".";
      // Keys may be in any letter case. Those that are the names of materials keep theirs.
      const bool has_names = path == "material." || path == "model.materials.";
      std::set<std::string> keys;
      for (const auto& [key, member] : *table) {
        Toml& child = add_child(value, path, has_names ? std::string(key.str()) : lower_case(key.str()), key.source());
        if (!keys.insert(child.key_).second) child.reject("is also given in another letter case");
        copy(member, child);
      }
      std::ranges::sort(value.children_, {}, &Toml::line_and_column);
    } else if (const toml::array* array = node.as_array()) {
      value.kind_ = Kind::kArray;
      for (const toml::node& element : *array)
        copy(element, add_child(value, value.table_, value.key_, element.source()));
    } else if (node.is_string()) {
      value.kind_ = Kind::kText;
      value.text_ = node.as_string()->get();
    } else if (node.is_boolean()) {
      value.kind_ = Kind::kFlag;
      value.number_ = node.as_boolean()->get() ? 1 : 0;
    } else if (node.is_number()) {
      value.kind_ = Kind::kNumber;
      value.number_ =
          node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
    } else {
      value.kind_ = Kind::kTime;
    }
  }
};

Toml Toml::read(const std::filesystem::path& path) try {
  Toml root;
  root.file_ = std::make_shared<const std::filesystem::path>(path);
  TomlCopier::copy(toml::parse(text_of(read_file(path).span())), root);
  return root;
} catch (const toml::parse_error& error) {
  const bool extends_value = error.description().find("as dotted key") != std::string_view::npos;
  fail(ErrorKind::kBadInput, "{}:{}: not valid TOML: {}{}", path.string(), error.source().begin.line,
       error.description(),
       extends_value ? R"(; a dotted setting beside its plain one needs quotes, as in "ao.radius" = 1)" : "");
}

void Toml::expect(Kind kind, std::string_view expected) const {
  if (kind_ != kind) reject("must be {}", expected);
}

std::span<const Toml> Toml::members() const {
  if (*this) expect(Kind::kTable, "a table");
  return children_;
}

const Toml& Toml::operator[](std::string_view key) const {
  static const Toml absent;
  const std::span<const Toml> all = members();
  const auto found = std::ranges::find(all, key, &Toml::key_);
  return found == all.end() ? absent : *found;
}

const Toml& Toml::required(std::string_view key) const {
  const Toml& member = (*this)[key];
  if (!member) reject("needs '{}'", key);
  return member;
}

void Toml::allow(const Keys& keys) const {
  for (const Toml& member : members()) {
    if (std::ranges::count(keys, member.key_) == 0) member.reject_unknown("key", member.key_, keys);
  }
}

std::span<const Toml> Toml::tables() const {
  if ((*this && !is_array()) || !std::ranges::all_of(children_, &Toml::is_table))
    reject("must be a list of tables, each headed [[{}]]", key_);
  return children_;
}

const std::string& Toml::text() const {
  expect(Kind::kText, "a string");
  return text_;
}

size_t Toml::choice(const Keys& names) const {
  const auto found = std::ranges::find(names, lower_case(text()));
  if (found == names.end()) reject_unknown(key_, text_, names);
  return found - names.begin();
}

std::filesystem::path Toml::existing_file() const {
  namespace fs = std::filesystem;
  fs::path written = file_->parent_path() / text();
  std::error_code ignored;
  if (fs::is_regular_file(written, ignored)) return written;

  // The scene may have been made on Windows.
  std::string name = text();
  std::ranges::replace(name, '\\', '/');
  fs::path path = file_->has_parent_path() ? file_->parent_path() : ".";
  for (FolderIndex folders; const fs::path& step : fs::path(name)) {
    if (!path.empty()) path = folders.find(path, step);
  }
  if (!fs::is_regular_file(path, ignored)) reject("there is no file '{}'", written.string());
  return path;
}

std::string Toml::spelling() const {
  if (kind_ == Kind::kNumber) return fmt::to_string(number_);
  if (kind_ == Kind::kFlag) return fmt::to_string(flag());
  expect(Kind::kText, "a string or a number");
  return text_;
}

bool Toml::flag() const {
  expect(Kind::kFlag, "true or false");
  return number_ != 0;
}

double Toml::number(Limits limits) const {
  expect(Kind::kNumber, "a number");
  if (!(number_ >= limits.low && number_ <= limits.high))
    reject("must be from {:.10g} to {:.10g}, not {}", limits.low, limits.high, number_);
  return number_;
}

int64_t Toml::integer(Limits limits) const {
  if (number(limits) != std::floor(number_)) reject("must be a whole number, not {}", number_);
  return static_cast<int64_t>(number_);
}

vec3 Toml::color(Limits limits) const {
  if (is_array() || kind_ == Kind::kNumber) return factors<3>(limits);
  const auto bytes = parse_hex_color(text_);
  if (!bytes) reject(R"(must be [R, G, B], a number or "#RRGGBB")");
  return glm::min(glm::convertSRGBToLinear(dvec3((*bytes)[0], (*bytes)[1], (*bytes)[2]) / 255.0), 1.0);
}

std::span<const Toml> Toml::elements(size_t count) const {
  if (!is_array() || children_.size() != count) reject("must be an array of {} numbers", count);
  return children_;
}

dvec3 Toml::direction() const {
  const std::optional<dvec3> unit = direction_of(vector<3>(kCoordinates));
  if (!unit) reject("must not be zero");
  return *unit;
}

std::string Toml::location() const {
  return line_ == 0 ? file_->string() : fmt::format("{}:{}: {}{}", file_->string(), line_, table_, key_);
}

void Toml::reject_unknown(std::string_view thing, std::string_view name, const Keys& names) const {
  if (names.empty()) reject("there is no {} '{}', nor any other", thing, name);
  constexpr size_t kTypo = 2;
  constexpr size_t kMostListed = 40;
  // Past a typo, a name that holds the wrong one is the better guess: base_color for color, and not ior.
  const std::string_view nearest = *std::ranges::min_element(names, {}, [&](std::string_view other) {
    const size_t distance = edit_distance(name, other);
    return std::pair(distance > kTypo && other.find(name) == std::string_view::npos, distance);
  });
  const bool lists_all = edit_distance(name, nearest) > kTypo && names.size() <= kMostListed;
  reject("there is no {} '{}'; did you mean '{}'?{}", thing, name, nearest,
         lists_all ? fmt::format(" There are {}", fmt::join(names, ", ")) : "");
}

}  // namespace svetlo
