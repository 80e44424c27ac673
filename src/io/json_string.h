#pragma once

#include <string>
#include <string_view>

namespace svetlo {

bool is_utf8(std::string_view text);

/// With its quotation marks. JSON must be UTF-8, so text that is not has each byte escaped as the letter of its number.
std::string json_string(std::string_view text);

}  // namespace svetlo
