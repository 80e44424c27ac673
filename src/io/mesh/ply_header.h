// What a PLY file says of its own layout.
#pragma once

#include <array>
#include <optional>

#include "io/mesh/words.h"

namespace svetlo::mesh::ply {

enum class Type : uint8_t { kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64, kFloat32, kFloat64 };

inline size_t size_of(Type type) {
  return std::array<size_t, 10>{1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[static_cast<int>(type)];
}

struct Property {
  std::string_view name;
  Type type = Type::kUint8;
  std::optional<Type> length_type;  // of a list
  bool is_wanted = false;
};

struct Element {
  std::string_view name;
  size_t rows = 0;
  std::vector<Property> properties;
};

struct Header {
  enum class Format : uint8_t { kUnknown, kText, kLittleEndian, kBigEndian };

  Format format = Format::kUnknown;
  std::vector<Element> elements;
  std::vector<std::string_view> textures;
  std::string_view file;
  std::string_view body;
};

Header read_header(std::string_view file);

[[noreturn]] void cut_short(const Element& element);

}  // namespace svetlo::mesh::ply
