// JSON whose values know where they are, so that any fault names its file and field.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "core/math.h"

namespace svetlo {

struct JsonNode;

/// A cheap handle to a value, or to the absence of one (`null` counts as absent). Reading a value of the wrong type,
/// or an absent one without a fallback, throws a bad-input `Error`.
class Json {
 public:
  explicit operator bool() const;

  /// Members of something absent are absent. `key` must outlive the result.
  Json operator[](std::string_view key) const;

  /// An array's length and elements; an absent array is empty.
  [[nodiscard]] size_t size() const;
  [[nodiscard]] std::vector<Json> items() const;
  [[nodiscard]] Json at(size_t index) const;
  /// Where this element is in its array.
  [[nodiscard]] uint32_t index() const;
  /// The element of `array` that this value is the index of.
  [[nodiscard]] Json follow(const Json& array) const;

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] double number() const;  // always finite
  [[nodiscard]] double positive() const;
  [[nodiscard]] uint64_t integer() const;  // 0 to 2^53, so a sum of a few cannot overflow
  [[nodiscard]] bool flag() const;         // false if absent

  [[nodiscard]] std::string_view text_or(std::string_view fallback) const { return *this ? text() : fallback; }
  [[nodiscard]] double number_or(double fallback) const { return *this ? number() : fallback; }
  [[nodiscard]] uint64_t integer_or(uint64_t fallback) const { return *this ? integer() : fallback; }

  /// Fills `out` from an array of exactly `count` numbers.
  void read_numbers(double* out, size_t count) const;

  template <int N>
  [[nodiscard]] glm::vec<N, double> vector_or(glm::vec<N, double> value) const {
    if (*this) read_numbers(&value.x, N);
    return value;
  }

  /// As in "meshes[0].name". For an absent value it ends at the first key that is missing.
  [[nodiscard]] std::string path() const;
  /// As in "model.gltf: meshes[0].name".
  [[nodiscard]] std::string location() const;

  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    fail(ErrorKind::kBadInput, "{}: {}", location(), fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  friend class JsonFile;
  explicit Json(const JsonNode* node, std::string_view missing_key = {}) : node_(node), missing_key_(missing_key) {}

  template <class T>
  const T& as(std::string_view expected) const;

  const JsonNode* node_;  // the value, or the object that lacks `missing_key_`
  std::string_view missing_key_;
};

/// Owns the values that `Json` handles point to. Any number of threads may read them.
class JsonFile {
 public:
  JsonFile(std::string name, std::string_view text);
  ~JsonFile();

  [[nodiscard]] Json root() const;

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
};

}  // namespace svetlo
