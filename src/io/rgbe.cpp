#include "io/rgbe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <locale>
#include <sstream>

#include "core/fail.h"
#include "io/image.h"

namespace svetlo {
namespace {

constexpr size_t kChannels = 4;
constexpr uint8_t kRunFlag = 128;  // a count above it repeats one value; up to it, copies that many

[[noreturn]] void ends_early() { fail(ErrorKind::kBadInput, "the Radiance picture ends early"); }

class Cursor {
 public:
  explicit Cursor(Bytes bytes) : rest_(text_of(bytes)) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(size_t count) {
    if (count > rest_.size()) ends_early();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint8_t take_byte() { return take(1).front(); }

  std::string_view take_line() {
    std::string_view line = take(rest_.find('\n'));
    take(1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

 private:
  std::string_view rest_;
};

Size read_header(Cursor& cursor) {
  for (std::string_view line = cursor.take_line(); !line.empty(); line = cursor.take_line()) {
    if (line.starts_with("FORMAT=") && line.find("32-bit_rle_rgbe") == std::string_view::npos) {
      fail(ErrorKind::kBadInput, "FORMAT must be 32-bit_rle_rgbe");
    }
  }
  std::istringstream line{std::string(cursor.take_line())};
  line.imbue(std::locale::classic());
  std::string rows;
  std::string columns;
  int64_t width = 0;
  int64_t height = 0;
  if (!(line >> rows >> height >> columns >> width) || rows != "-Y" || columns != "+X") {
    fail(ErrorKind::kBadInput, "the resolution line must read '-Y height +X width'");
  }
  return checked_image_size(width, height);
}

void expand_runs(Cursor& cursor, std::span<uint8_t> channel) {
  while (!channel.empty()) {
    const uint8_t code = cursor.take_byte();
    const size_t count = code > kRunFlag ? code - kRunFlag : code;
    if (count == 0 || count > channel.size()) fail(ErrorKind::kBadInput, "a run does not fit its scanline");
    if (code > kRunFlag) {
      std::memset(channel.data(), cursor.take_byte(), count);
    } else {
      std::memcpy(channel.data(), cursor.take(count).data(), count);
    }
    channel = channel.subspan(count);
  }
}

/// Fills `planes` with all of the row's reds, then its greens, blues and exponents.
void read_scanline(Cursor& cursor, std::span<uint8_t> planes) {
  const size_t width = planes.size() / kChannels;
  // A flat row cannot start like this, since a pixel's largest mantissa has its top bit set.
  const std::string_view start = cursor.rest();
  if (width >= 8 && start.size() > 2 && start.starts_with("\2\2") && (start[2] & 0x80) == 0) {
    cursor.take(2);
    const size_t high = cursor.take_byte();
    if (high * 256 + cursor.take_byte() != width) fail(ErrorKind::kBadInput, "a scanline has the wrong length");
    for (size_t channel = 0; channel < kChannels; ++channel)
      expand_runs(cursor, planes.subspan(channel * width, width));
  } else {
    const std::string_view flat = cursor.take(planes.size());
    for (size_t index = 0; index < flat.size(); ++index)
      planes[index % kChannels * width + index / kChannels] = flat[index];
  }
}

}  // namespace

EnvironmentMap decode_rgbe(Bytes bytes) {
  Cursor cursor(bytes);
  const Size size = read_header(cursor);
  const size_t width = size.width;
  // At best two bytes hold a run of 127, so a header that promises more than that is refused before allocating.
  if (cursor.rest().size() < width * size.height * kChannels * 2 / 127) ends_early();

  std::array<float, 256> scales{};  // exponent 0 means black
  for (int exponent = 1; exponent < 256; ++exponent) scales[exponent] = std::ldexp(1.0F, exponent - 128 - 8);

  EnvironmentMap map{size};
  map.radiance.reserve(width * size.height);
  std::vector<uint8_t> planes(width * kChannels);
  std::vector<vec3> row(width);
  for (int y = 0; y < size.height; ++y) {
    read_scanline(cursor, planes);
    for (size_t x = 0; x < width; ++x) {
      row[x] = vec3(planes[x], planes[width + x], planes[2 * width + x]) * scales[planes[3 * width + x]];
    }
    map.radiance.insert(map.radiance.end(), row.begin(), row.end());
  }
  return map;
}

}  // namespace svetlo
