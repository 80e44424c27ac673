// Numbers from text, whatever the locale. Each throws a usage Error that begins with `what`.
#pragma once

#include <string_view>
#include <vector>

namespace svetlo {

double parse_number(std::string_view text, std::string_view what);

/// Exactly as many numbers as `form`, such as "X,Y,Z", has between its separators.
std::vector<double> parse_numbers(std::string_view text, char separator, std::string_view form, std::string_view what);

}  // namespace svetlo
