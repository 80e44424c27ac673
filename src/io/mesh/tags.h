#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/mesh/words.h"

namespace svetlo::mesh {

/// The tags of an XML file that, like 3MF's, has no document type and keeps its data in attributes. It builds no tree,
/// which for millions of vertices would be ten times the file. Names come without their prefixes.
class Tags {
 public:
  explicit Tags(std::string_view text) : text_(text) {}

  /// Goes to the next start tag, or returns false.
  bool next() {
    for (; (at_ = text_.find('<', at_)) != kNowhere; ++at_) {
      const std::string_view rest = text_.substr(at_ + 1);
      if (rest.starts_with('!')) at_ = find(rest.starts_with("!--") ? "-->" : rest.starts_with("![") ? "]]>" : ">");
      if (rest.starts_with('!') || rest.starts_with('?') || rest.starts_with('/')) continue;
      ++at_;
      name_ = read_name();
      attributes_.clear();
      for (std::string_view key; !(key = read_name()).empty();) {
        while (at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\'') ++at_;
        const size_t first = ++at_;
        while (at_ < text_.size() && text_[at_] != text_[first - 1]) ++at_;
        if (at_ >= text_.size()) reject("the tag <{}> is cut short", name_);
        attributes_.emplace_back(key, text_.substr(first, at_++ - first));
      }
      return true;
    }
    return false;
  }

  [[nodiscard]] std::string_view name() const { return name_; }

  [[nodiscard]] std::optional<Words> words(std::string_view key) const {
    for (const auto& [own, value] : attributes_) {
      if (own == key) return Words(text_, value);
    }
    return std::nullopt;
  }

  [[nodiscard]] Words required(std::string_view key) const {
    const std::optional<Words> value = words(key);
    if (!value) reject("<{}> has no {}", name_, key);
    return *value;
  }

  /// Empty if there is none.
  [[nodiscard]] std::string text(std::string_view key) const {
    std::optional<Words> value = words(key);
    std::string result(value ? value->rest() : "");
    for (size_t at = 0; (at = result.find('&', at)) != kNowhere; ++at) {
      for (const std::string_view entity : {"&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;"}) {
        if (!std::string_view(result).substr(at).starts_with(entity.substr(1))) continue;
        result.erase(at + 1, entity.size() - 2)[at] = entity[0];
        break;
      }
    }
    return result;
  }

  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    Words(text_, text_.substr(std::min(at_, text_.size()))).reject(format, std::forward<Args>(args)...);
  }

 private:
  static constexpr size_t kNowhere = std::string_view::npos;

  [[nodiscard]] size_t find(std::string_view mark) const { return std::min(text_.find(mark, at_), text_.size()); }

  std::string_view read_name() {
    while (at_ < text_.size() && static_cast<unsigned char>(text_[at_]) <= ' ') ++at_;
    size_t first = at_;
    for (; at_ < text_.size(); ++at_) {
      const unsigned char letter = text_[at_];
      if (letter <= ' ' || letter == '=' || letter == '/' || letter == '>') break;
      if (letter == ':') first = at_ + 1;
    }
    return text_.substr(first, at_ - first);
  }

  std::string_view text_;
  size_t at_ = 0;
  std::string_view name_;
  std::vector<std::pair<std::string_view, std::string_view>> attributes_;
};

}  // namespace svetlo::mesh
