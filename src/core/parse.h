// Words and numbers from text, whatever the locale. Each parser throws a usage Error that begins with `what`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace svetlo {

/// Changes only ASCII letters.
std::string lower_case(std::string_view text);

double parse_number(std::string_view text, std::string_view what);

/// Exactly as many numbers as `form`, such as "X,Y,Z", has between its separators.
std::vector<double> parse_numbers(std::string_view text, char separator, std::string_view form, std::string_view what);

/// The bytes of "#RRGGBB". For any other text it throws nothing and gives nothing.
std::optional<std::array<uint8_t, 3>> parse_hex_color(std::string_view text);

}  // namespace svetlo
