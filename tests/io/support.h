#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "io/bytes.h"
#include "scene/model.h"
#include "svetlo/frame.h"
#include "svetlo/load_options.h"

namespace svetlo {

using testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;

/// Gives each test an empty folder, and removes it afterwards.
class FolderTest : public testing::Test {
 protected:
  FolderTest();
  ~FolderTest() override;

  std::filesystem::path put(const std::string& name, std::string_view contents) const;

  std::filesystem::path folder;
};

std::string contents_of(const std::filesystem::path& path);

void expect_error(const std::function<void()>& action, ErrorKind kind, std::string_view words);

/// Calls `read` on `count` seeded corruptions of `original`. Any exception but `Error` fails the test, and so does a
/// run in which all are read or all are refused.
void expect_survives_mutation(const std::string& original, int count, const std::function<void(std::string)>& read);

template <class T>
std::string raw(const std::vector<T>& values) {
  return std::string(text_of(std::as_bytes(std::span(values))));
}

template <class Vec>
testing::AssertionResult is_close(const Vec& actual, const Vec& expected, double tolerance = 1e-6) {
  if (glm::distance(actual, expected) <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << fmt::format("it is ({})", fmt::join(std::span(&actual.x, Vec::length()), ", "));
}

template <class T>
Layer make_layer(Aov aov, Size size, const std::vector<T>& values) {
  Layer layer{aov, size, allocate_block(values.size() * sizeof(T))};
  std::memcpy(layer.pixels.get(), values.data(), layer.byte_count());
  return layer;
}

struct PngSpec {
  Size size{1, 1};
  uint8_t color_type = 2;
  uint8_t bit_depth = 8;
  std::vector<uint8_t> rows{0, 0, 0};  // packed as in the file, without filter bytes
  std::vector<glm::u8vec3> palette;
  std::vector<uint8_t> palette_alphas;
};

std::string make_png(const PngSpec& spec);
std::vector<uint8_t> decode_pixels(const SourceImage& image);

/// Builds a model, which starts as one node with one triangle in accessor 0, view 0 and buffer 0.
class GltfTest : public FolderTest {
 protected:
  static constexpr int kInt8 = 5120, kUint8 = 5121, kInt16 = 5122, kUint16 = 5123, kUint32 = 5125, kFloat = 5126;

  GltfTest();

  /// These return the new element's index. `extra` is JSON members, each followed by a comma.
  int add_view(std::string_view bytes, std::string_view extra = "");
  int add_accessor(std::string json);
  template <class T>
  int add_accessor(std::string_view type, int component_type, const std::vector<T>& values,
                   std::string_view extra = "") {
    const size_t width = type == "SCALAR" ? 1 : type.back() - '0';
    return add_accessor(fmt::format(R"({{{} "bufferView": {}, "type": "{}", "componentType": {}, "count": {}}})", extra,
                                    add_view(raw(values)), type, component_type, values.size() / width));
  }
  void set_primitive(std::string_view json);

  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string glb() const;
  Model read(const std::filesystem::path& path) const;
  Model read() const { return read(put("model.glb", glb())); }
  Primitive read_primitive() const { return read().meshes.at(0).primitives.at(0); }

  std::map<std::string, std::string> fields;  // top-level JSON; overrides what was added
  std::string buffer;
  LoadOptions loading;

 private:
  std::vector<std::string> views_;
  std::vector<std::string> accessors_;
};

}  // namespace svetlo
