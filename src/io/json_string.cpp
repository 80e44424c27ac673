#include "io/json_string.h"

#include <fmt/format.h>
#include <simdjson.h>

namespace svetlo {

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string json_string(std::string_view text) {
  const unsigned last_plain = is_utf8(text) ? 0xFF : 0x7F;
  std::string result = "\"";
  for (const char letter : text) {
    const unsigned code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') result += '\\';
    if (code < 0x20 || code > last_plain) {
      result += fmt::format("\\u{:04x}", code);
    } else {
      result += letter;
    }
  }
  return result + '"';
}

}  // namespace svetlo
