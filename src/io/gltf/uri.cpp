#include "io/gltf/uri.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/fail.h"
#include "io/file.h"

namespace svetlo::gltf {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kNotADigit = 1U << 31;

constexpr std::array<uint32_t, 256> kBase64Digits = [] {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<uint32_t, 256> digits{};
  digits.fill(kNotADigit);
  for (uint32_t value = 0; value < kAlphabet.size(); ++value) digits[static_cast<uint8_t>(kAlphabet[value])] = value;
  return digits;
}();

SharedBytes decode_base64(std::string_view text) {
  while (text.ends_with('=')) text.remove_suffix(1);
  Block block = allocate_block(text.size() / 4 * 3 + 3);
  std::byte* out = block.get();
  uint32_t seen = 0;
  const auto decode_group = [&](std::string_view group) {
    uint32_t bits = 0;
    for (size_t index = 0; index < group.size(); ++index) {
      const uint32_t digit = kBase64Digits[static_cast<uint8_t>(group[index])];
      seen |= digit;
      bits |= digit << (18 - 6 * index);
    }
    for (const int shift : {16, 8, 0}) *out++ = static_cast<std::byte>(bits >> shift);
  };
  const size_t whole = text.size() / 4 * 4;
  for (size_t start = 0; start < whole; start += 4) decode_group({&text[start], 4});
  decode_group(text.substr(whole));
  if ((seen & kNotADigit) != 0) fail(ErrorKind::kBadInput, "the data is not valid base64");
  return {std::move(block), text.size() * 3 / 4};
}

SharedBytes read_data_uri(std::string_view uri) {
  const size_t comma = uri.find(',');
  if (comma == std::string_view::npos || !uri.substr(0, comma).ends_with(";base64")) {
    fail(ErrorKind::kBadInput, "a data URI must be base64");
  }
  return decode_base64(uri.substr(comma + 1));
}

/// Lenient where exporters are careless: a `%` that starts no escape stays, and a backslash separates folders.
std::string to_file_name(std::string_view uri) {
  std::string name;
  for (size_t index = 0; index < uri.size(); ++index) {
    const char* digits = uri.data() + index + 1;
    uint8_t code = 0;
    if (uri[index] == '%' && index + 2 < uri.size() &&
        std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
      name += static_cast<char>(code);
      index += 2;
    } else {
      name += uri[index] == '\\' ? '/' : uri[index];
    }
  }
  return name;
}

bool has_scheme(std::string_view uri) { return uri.find(':') < uri.find('/'); }

bool climbs_out(const fs::path& relative) { return relative.empty() || *relative.begin() == ".."; }

fs::path resolve_under(const fs::path& folder, std::string_view uri) {
  const auto refuse = [&] { fail(ErrorKind::kBadInput, "'{}' is not a file under the model's own folder", uri); };
  // The name is judged before the disk is asked, so that messages tell nothing about what lies outside.
  const fs::path name = fs::path(to_file_name(uri)).lexically_normal();
  if (name.empty() || name.native().find('\0') != std::string::npos) fail(ErrorKind::kBadInput, "not a file name");
  if (has_scheme(uri) || name.is_absolute() || climbs_out(name)) refuse();
  try {
    const fs::path real = fs::weakly_canonical(folder / name);
    if (climbs_out(real.lexically_relative(fs::canonical(folder)))) refuse();
    return real;
  } catch (const fs::filesystem_error& error) {
    fail(ErrorKind::kBadInput, "cannot read '{}': {}", uri, error.code().message());
  }
}

}  // namespace

SharedBytes read_uri(std::string_view uri, const fs::path& folder) {
  return is_data_uri(uri) ? read_data_uri(uri) : read_file(resolve_under(folder, uri));
}

fs::path file_of_uri(std::string_view uri, const fs::path& folder) { return folder / to_file_name(uri); }

}  // namespace svetlo::gltf
