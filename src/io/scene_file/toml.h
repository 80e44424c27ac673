// TOML whose values know where they are, so that any fault names its file, line and key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "core/math.h"

namespace svetlo {

/// The values that a number may take, both ends included.
struct Limits {
  double low = 0;
  double high = 1;
};

inline constexpr Limits kCoordinates{-1e12, 1e12};
inline constexpr Limits kLengths{1e-9, 1e9};
inline constexpr Limits kDegrees{-1e9, 1e9};
inline constexpr Limits kIntensities{0, 1e12};

/// A value, or the absence of one. Reading a value of the wrong type or outside its limits throws a bad-input `Error`.
class Toml {
 public:
  using Keys = std::vector<std::string_view>;

  static Toml read(const std::filesystem::path& path);

  explicit operator bool() const { return kind_ != Kind::kAbsent; }
  [[nodiscard]] bool is_text() const { return kind_ == Kind::kText; }
  [[nodiscard]] bool is_array() const { return kind_ == Kind::kArray; }
  [[nodiscard]] bool is_table() const { return kind_ == Kind::kTable; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] std::pair<uint32_t, uint32_t> line_and_column() const { return {line_, column_}; }

  /// Of an array or a table; else 0.
  [[nodiscard]] size_t size() const { return children_.size(); }
  [[nodiscard]] std::filesystem::path folder() const { return file_->parent_path(); }

  /// A table's members, in the file's order. An absent table is empty.
  [[nodiscard]] std::span<const Toml> members() const;
  const Toml& operator[](std::string_view key) const;
  [[nodiscard]] const Toml& required(std::string_view key) const;
  /// Rejects a member with any other key.
  void allow(const Keys& keys) const;
  /// The entries of a `[[key]]`.
  [[nodiscard]] std::span<const Toml> tables() const;

  [[nodiscard]] const std::string& text() const;
  /// Where the text, in lower case, is among `names`.
  [[nodiscard]] size_t choice(const Keys& names) const;
  /// Relative to the TOML file's folder.
  [[nodiscard]] std::filesystem::path existing_file() const;
  /// A string, number or flag, as a command line would have it.
  [[nodiscard]] std::string spelling() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number(Limits limits) const;
  [[nodiscard]] int64_t integer(Limits limits) const;
  /// Linear red, green and blue: three numbers, one for all, or an sRGB "#RRGGBB".
  [[nodiscard]] vec3 color(Limits limits = {}) const;
  /// An array of exactly `count` elements.
  [[nodiscard]] std::span<const Toml> elements(size_t count) const;

  template <int N>
  [[nodiscard]] glm::vec<N, double> vector(Limits limits) const {
    glm::vec<N, double> result;
    for (int i = 0; i < N; ++i) result[i] = elements(N)[i].number(limits);
    return result;
  }

  /// N numbers, or one for all.
  template <int N>
  [[nodiscard]] glm::vec<N, double> factors(Limits limits) const {
    return is_array() ? vector<N>(limits) : glm::vec<N, double>(number(limits));
  }

  /// Of unit length.
  [[nodiscard]] dvec3 direction() const;

  [[nodiscard]] std::string text_or(std::string_view fallback) const { return std::string(*this ? text() : fallback); }
  [[nodiscard]] double number_or(double fallback, Limits limits) const { return *this ? number(limits) : fallback; }

  /// As in "room.toml:12: light.size".
  [[nodiscard]] std::string location() const;

  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    fail(ErrorKind::kBadInput, "{}: {}", location(), fmt::format(format, std::forward<Args>(args)...));
  }

  /// Says that there is no `thing` called `name`, and which of `names` is nearest.
  [[noreturn]] void reject_unknown(std::string_view thing, std::string_view name, const Keys& names) const;

  /// Returns `work()`. An `Error` that it throws is laid at this value, and is then no fault of usage.
  template <class Work>
  auto blame(const Work& work) const {
    try {
      return work();
    } catch (const Error& error) {
      fail(error.kind() == ErrorKind::kUsage ? ErrorKind::kBadInput : error.kind(), "{}: {}", location(), error.what());
    }
  }

 private:
  friend struct TomlCopier;
  enum class Kind : uint8_t { kAbsent, kFlag, kNumber, kText, kArray, kTable, kTime };

  void expect(Kind kind, std::string_view expected) const;

  std::shared_ptr<const std::filesystem::path> file_;
  std::string table_;  // the dotted keys that lead to `key_`
  std::string key_;    // an array's elements share its key
  uint32_t line_ = 0;
  uint32_t column_ = 0;
  Kind kind_ = Kind::kAbsent;
  double number_ = 0;
  std::string text_;
  std::vector<Toml> children_;
};

}  // namespace svetlo
