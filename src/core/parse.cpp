#include "core/parse.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/fail.h"

namespace svetlo {
namespace {

std::optional<double> to_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';  // `tolower` would depend on the host's locale
  }
  return result;
}

double parse_number(std::string_view text, std::string_view what) {
  const std::optional<double> value = to_number(text);
  if (!value) fail(ErrorKind::kUsage, "{}: '{}' is not a number", what, text);
  return *value;
}

std::vector<double> parse_numbers(std::string_view text, char separator, std::string_view form, std::string_view what) {
  std::vector<double> values;
  bool is_valid = std::ranges::count(text, separator) == std::ranges::count(form, separator);
  for (size_t begin = 0, end = 0; is_valid && end != std::string_view::npos; begin = end + 1) {
    end = text.find(separator, begin);
    const std::optional<double> value = to_number(text.substr(begin, end - begin));
    is_valid = value.has_value();
    values.push_back(value.value_or(0));
  }
  if (!is_valid) fail(ErrorKind::kUsage, "{}: '{}' is not of the form {}", what, text, form);
  return values;
}

std::optional<std::array<uint8_t, 3>> parse_hex_color(std::string_view text) {
  uint32_t rgb = 0;
  const char* end = text.data() + text.size();
  if (text.size() != 7 || text[0] != '#' || std::from_chars(text.data() + 1, end, rgb, 16).ptr != end)
    return std::nullopt;
  return std::array{static_cast<uint8_t>(rgb >> 16), static_cast<uint8_t>(rgb >> 8), static_cast<uint8_t>(rgb)};
}

}  // namespace svetlo
