#include "io/json.h"

#include <simdjson.h>

#include <cmath>
#include <variant>

namespace svetlo {

/// simdjson's tape finds an array's element by walking to it and knows no parents, so we copy it into a tree.
struct JsonNode {
  struct Array : std::vector<JsonNode> {};
  struct Object : std::vector<JsonNode> {};

  const JsonNode* parent = nullptr;
  std::string_view key;  // the file's name at the root
  std::variant<std::monostate, bool, double, std::string_view, Array, Object> value;
};

namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr double kLargestExactInteger = 0x1p53;

// simdjson limits the depth of a document, and so of this recursion.
void copy_tree(simdjson::dom::element source, JsonNode& node) {
  if (simdjson::dom::array array; source.get(array) == simdjson::SUCCESS) {
    auto& elements = node.value.emplace<JsonNode::Array>();
    elements.resize(std::distance(array.begin(), array.end()), {.parent = &node});
    for (auto next = elements.begin(); const simdjson::dom::element element : array) copy_tree(element, *next++);
  } else if (simdjson::dom::object object; source.get(object) == simdjson::SUCCESS) {
    auto& members = node.value.emplace<JsonNode::Object>();
    members.resize(std::distance(object.begin(), object.end()), {.parent = &node});
    for (auto next = members.begin(); const auto [key, value] : object) {
      next->key = key;
      copy_tree(value, *next++);
    }
  } else if (double number = 0; source.get(number) == simdjson::SUCCESS) {
    node.value = number;
  } else if (std::string_view text; source.get(text) == simdjson::SUCCESS) {
    node.value = text;
  } else if (bool flag = false; source.get(flag) == simdjson::SUCCESS) {
    node.value = flag;
  }
}

}  // namespace

struct JsonFile::Storage {
  std::string name;
  simdjson::dom::document document;  // holds the strings
  JsonNode root;
};

JsonFile::JsonFile(std::string name, std::string_view text) : storage_(std::make_unique<Storage>()) {
  storage_->name = std::move(name);
  storage_->root.key = storage_->name;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  simdjson::dom::parser parser;
  simdjson::dom::element element;
  if (const auto error = parser.parse_into_document(storage_->document, text.data(), text.size()).get(element)) {
    root().reject("not valid JSON: {}", simdjson::error_message(error));
  }
  copy_tree(element, storage_->root);
}

JsonFile::~JsonFile() = default;

Json JsonFile::root() const { return Json(&storage_->root); }

Json::operator bool() const { return missing_key_.empty() && !std::holds_alternative<std::monostate>(node_->value); }

template <class T>
const T& Json::as(std::string_view expected) const {
  if (!*this) reject("is missing");
  const T* value = std::get_if<T>(&node_->value);
  if (value == nullptr) reject("must be {}", expected);
  return *value;
}

Json Json::operator[](std::string_view key) const {
  if (!*this) return *this;
  for (const JsonNode& member : as<JsonNode::Object>("an object")) {
    if (member.key == key) return Json(&member);
  }
  return Json(node_, key);
}

size_t Json::size() const { return *this ? as<JsonNode::Array>("an array").size() : 0; }

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  result.reserve(size());
  for (size_t index = 0; index < size(); ++index) result.push_back(at(index));
  return result;
}

Json Json::at(size_t index) const {
  const auto& elements = as<JsonNode::Array>("an array");
  if (index >= elements.size()) reject("must have at least {} elements", index + 1);
  return Json(&elements[index]);
}

uint32_t Json::index() const { return node_ - std::get<JsonNode::Array>(node_->parent->value).data(); }

Json Json::follow(const Json& array) const {
  if (integer() >= array.size()) reject("index {} is past the {} {}", integer(), array.size(), array.path());
  return array.at(integer());
}

std::string_view Json::text() const { return as<std::string_view>("a string"); }

double Json::number() const { return as<double>("a number"); }

double Json::positive() const {
  if (number() <= 0) reject("must be above 0, not {}", number());
  return number();
}

uint64_t Json::integer() const {
  const double value = number();
  if (value < 0 || value > kLargestExactInteger || value != std::floor(value)) {
    reject("must be a whole number from 0 to 2^53, not {}", value);
  }
  return static_cast<uint64_t>(value);
}

bool Json::flag() const { return *this && as<bool>("true or false"); }

void Json::read_numbers(double* out, size_t count) const {
  if (size() != count) reject("must have {} numbers, not {}", count, size());
  for (size_t index = 0; index < count; ++index) out[index] = at(index).number();
}

std::string Json::path() const {
  std::string result = missing_key_.empty() ? "" : fmt::format(".{}", missing_key_);
  for (const JsonNode* node = node_; node->parent != nullptr; node = node->parent) {
    const bool in_array = std::holds_alternative<JsonNode::Array>(node->parent->value);
    result.insert(0, in_array ? fmt::format("[{}]", Json(node).index()) : fmt::format(".{}", node->key));
  }
  return result.starts_with('.') ? result.substr(1) : result;
}

std::string Json::location() const {
  const JsonNode* root = node_;
  while (root->parent != nullptr) root = root->parent;
  const std::string field = path();
  return field.empty() ? std::string(root->key) : fmt::format("{}: {}", root->key, field);
}

}  // namespace svetlo
