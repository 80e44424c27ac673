#include "io/gltf/uri.h"

#include <array>

#include "core/fail.h"

namespace svetlo::gltf {
namespace {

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

}  // namespace

SharedBytes read_data_uri(std::string_view uri) {
  const size_t comma = uri.find(',');
  if (comma == std::string_view::npos || !uri.substr(0, comma).ends_with(";base64")) {
    fail(ErrorKind::kBadInput, "a data URI must be base64");
  }
  return decode_base64(uri.substr(comma + 1));
}

}  // namespace svetlo::gltf
