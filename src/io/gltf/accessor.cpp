#include "io/gltf/accessor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <type_traits>

namespace svetlo::gltf {
namespace {

// Nothing in the file backs an accessor with no buffer view, so its count alone must not command gigabytes.
constexpr size_t kMaxBufferlessCount = size_t{1} << 24;

constexpr auto kTypes = std::to_array<std::pair<std::string_view, int>>(
    {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}});

template <class Element>
constexpr int kWidth = 1;
template <int N>
constexpr int kWidth<glm::vec<N, float>> = N;
template <>
constexpr int kWidth<glm::mat4> = 16;

/// Calls `visit` with a zero of the C++ type.
template <class Visit>
auto with_component(ComponentType type, const Visit& visit) {
  switch (type) {
    case ComponentType::kInt8:
      return visit(int8_t{});
    case ComponentType::kUint8:
      return visit(uint8_t{});
    case ComponentType::kInt16:
      return visit(int16_t{});
    case ComponentType::kUint16:
      return visit(uint16_t{});
    case ComponentType::kUint32:
      return visit(uint32_t{});
    default:
      return visit(float{});
  }
}

ComponentType read_component_type(const Json& field) {
  const uint64_t code = field.integer();
  if (code < 5120 || code > 5126 || code == 5124) field.reject("{} is not a component type", code);
  return static_cast<ComponentType>(code);
}

void check_index_type(ComponentType type, const Json& field) {
  if (!with_component(type, []<class T>(T) { return std::is_unsigned_v<T>; })) {
    field.reject("indices must be unsigned integers");
  }
}

template <class Out, class In>
Out convert_component(In value, bool normalized) {
  if constexpr (std::is_floating_point_v<Out> && std::is_integral_v<In>) {
    // glTF §3.11: the most negative integer is -1 as well.
    if (normalized)
      return std::max(static_cast<Out>(value) / static_cast<Out>(std::numeric_limits<In>::max()), Out{-1});
  }
  return static_cast<Out>(value);  // NOLINT(bugprone-signed-char-misuse): the byte is a number
}

/// Has no early exit, so that it vectorises.
bool all_finite(std::span<const float> values) {
  constexpr uint32_t kExponent = 0x7F800000;
  uint32_t bad = 0;
  for (const float value : values) bad |= (std::bit_cast<uint32_t>(value) & kExponent) == kExponent ? 1U : 0U;
  return bad == 0;
}

}  // namespace

Accessor::Accessor(const Document& document, const Json& reference, Usage usage, const Unpacked* unpacked)
    : reference_(reference), json_(reference.follow(document["accessors"])), count_(json_["count"].integer()) {
  const std::string_view type = json_["type"].text();
  std::vector<std::string_view> allowed;
  int components = 0;
  for (const auto& [name, width] : kTypes) {
    if (width < usage.min_components || width > usage.max_components) continue;
    allowed.push_back(name);
    if (name == type) components = width;
  }
  if (components == 0) reference.reject("{} is {}, not {}", json_.path(), type, fmt::join(allowed, " or "));

  dense_ = {.type = read_component_type(json_["componentType"]),
            .components = components,
            .normalized = json_["normalized"].flag() || usage.always_normalized};
  if (unpacked != nullptr) {
    // Encoders merge and split vertices and leave the accessor as it was, so the data has the last word.
    if (unpacked->components < usage.min_components || unpacked->components > usage.max_components)
      reference.reject("its compressed data has {} components, not {}", unpacked->components, components);
    dense_.data = unpacked->bytes.span().data();
    dense_.type = unpacked->type;
    dense_.components = unpacked->components;
    dense_.stride = dense_.element_size();
    count_ = unpacked->bytes.size() / dense_.stride;
  } else if (json_["bufferView"]) {
    dense_.locate(document, json_, count_);
  } else if (count_ > kMaxBufferlessCount) {
    fail(ErrorKind::kLimit, "{}: {} elements with no buffer view is past the limit of {}", json_["count"].location(),
         count_, kMaxBufferlessCount);
  }

  if (const Json sparse = json_["sparse"]) {
    sparse_count_ = sparse["count"].integer();
    if (sparse_count_ > count_) sparse["count"].reject("{} is more than the accessor's {}", sparse_count_, count_);
    const Json index_type = sparse["indices"]["componentType"];
    sparse_indices_.type = read_component_type(index_type);
    check_index_type(sparse_indices_.type, index_type);
    sparse_indices_.locate(document, sparse["indices"], sparse_count_);
    sparse_values_ = dense_;
    sparse_values_.locate(document, sparse["values"], sparse_count_);
  }
}

size_t Accessor::Array::element_size() const {
  return components * with_component(type, [](auto zero) { return sizeof(zero); });
}

void Accessor::Array::locate(const Document& document, const Json& owner, size_t count) {
  const Json view = owner["bufferView"].follow(document["bufferViews"]);
  const Bytes bytes = document.read_view(view).span();  // the document keeps them
  const size_t element_bytes = element_size();
  stride = view["byteStride"].integer_or(0);
  if (stride == 0) stride = element_bytes;
  if (stride < element_bytes) view["byteStride"].reject("{} is less than an element's {} bytes", stride, element_bytes);
  if (count == 0) return;

  // Divides, since the count times the stride could overflow.
  const size_t offset = owner["byteOffset"].integer_or(0);
  if (offset + element_bytes > bytes.size() || count - 1 > (bytes.size() - offset - element_bytes) / stride) {
    owner.reject("{} elements from byte {} do not fit the {} bytes of {}", count, offset, bytes.size(), view.path());
  }
  data = bytes.data() + offset;
}

template <class Element>
std::vector<Element> Accessor::Array::convert(Range range) const {
  using Out = std::conditional_t<std::is_integral_v<Element>, Element, float>;
  using Components = std::array<Out, kWidth<Element>>;
  // With no data, every element is read from the same zeros.
  static constexpr Components kZeros{};
  const std::byte* source = data != nullptr ? data + range.first * stride : std::as_bytes(std::span(kZeros)).data();

  return with_component(type, [&]<class In>(In) {
    const bool is_aligned = reinterpret_cast<uintptr_t>(source) % alignof(Element) == 0;
    if (std::is_same_v<In, Out> && components == kWidth<Element> && stride == sizeof(Element) && is_aligned) {
      const auto* first = reinterpret_cast<const Element*>(source);
      return std::vector<Element>(first, first + range.count);
    }
    std::vector<Element> elements(range.count);
    for (Element& element : elements) {
      Components values;
      for (int index = 0; index < kWidth<Element>; ++index) {
        const bool is_stored = index == 0 || index < components;
        values[index] = is_stored ? convert_component<Out>(load<In>(source + index * sizeof(In)), normalized) : 1;
      }
      element = std::bit_cast<Element>(values);
      source += stride;
    }
    return elements;
  });
}

template <class Element>
std::vector<Element> Accessor::read_with_sparse(Range range) const {
  std::vector<Element> elements = dense_.convert<Element>(range);
  const auto places = sparse_indices_.convert<uint32_t>({0, sparse_count_});
  const auto values = sparse_values_.convert<Element>({0, sparse_count_});
  for (size_t index = 0; index < sparse_count_; ++index) {
    const size_t place = places[index];
    if (place >= count_) json_["sparse"]["indices"].reject("index {} is past the {} elements", place, count_);
    if (place >= range.first && place - range.first < range.count) elements[place - range.first] = values[index];
  }
  return elements;
}

template <class Element>
std::vector<Element> Accessor::read(Range range) const {
  std::vector<Element> elements = read_with_sparse<Element>(range);
  if (!all_finite({reinterpret_cast<const float*>(elements.data()), elements.size() * kWidth<Element>})) {
    reference_.reject("{} holds a number that is not finite", json_.path());
  }
  return elements;
}

std::vector<uint32_t> Accessor::read_indices() const {
  check_index_type(dense_.type, reference_);
  return read_with_sparse<uint32_t>({0, count_});
}

template std::vector<float> Accessor::read(Range) const;
template std::vector<vec2> Accessor::read(Range) const;
template std::vector<vec3> Accessor::read(Range) const;
template std::vector<vec4> Accessor::read(Range) const;
template std::vector<glm::mat4> Accessor::read(Range) const;

}  // namespace svetlo::gltf
