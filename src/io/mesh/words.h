// The text of mesh files: lines of words, read in pieces that threads can share out.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "core/thread_pool.h"
#include "io/bytes.h"

namespace svetlo::mesh {

/// Without a byte-order mark, and in UTF-8 if the mark is that of UTF-16.
SharedBytes unmarked(const SharedBytes& file);

/// Whether `word` is `lower_case` in any letter case.
inline bool is_word(std::string_view word, std::string_view lower_case) {
  return std::ranges::equal(word, lower_case, [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a | ' ' : a) == b; });
}

/// Cuts `text` into pieces of whole lines. If `first_word` is given, each but the first starts with it.
std::vector<std::string_view> split_lines(std::string_view text, std::string_view first_word = {});

/// How many lines with words come before each piece, and then the total.
std::vector<size_t> count_lines(std::span<const std::string_view> pieces, ThreadPool& pool);

/// A cursor. Lines end in LF, CRLF or CR; a backslash joins two, and a word that starts with # begins a comment.
class Words {
 public:
  /// `piece` lies in `file`, from whose start errors count their lines.
  Words(std::string_view file, std::string_view piece)
      : file_(file.data()), at_(piece.data()), end_(piece.data() + piece.size()) {}
  explicit Words(std::string_view file) : Words(file, file) {}

  [[nodiscard]] const char* position() const { return at_; }
  /// Its number, counted from the start of the file on each call.
  [[nodiscard]] size_t line() const;

  /// Goes to the next word, on whichever line. False if there is none.
  bool find_word() {
    while (!has_word()) {
      skip_line();
      if (at_ == end_) return false;
      ++at_;
    }
    return true;
  }

  /// Goes to the end of the line.
  void skip_line() {
    const char* at = at_;
    // Eight bytes at a time, as far as the first that is a carriage return or less.

    for (; end_ - at >= 8 && *at > '\r'; at += 8) {
      const auto bytes = load<uint64_t>(reinterpret_cast<const std::byte*>(at));
      if (const uint64_t low = (bytes - kEachByte * ('\r' + 1)) & ~bytes & kEachByte * 0x80) {
        at += std::countr_zero(low) / 8;
        break;
      }
    }
    while (at != end_ && *at != '\n' && *at != '\r') ++at;
    at_ = at;
  }

  /// Whether this line has another.
  bool has_word() {
    for (; at_ != end_; ++at_) {
      if (*at_ == '\\') {
        if (!skip_joint()) return true;
      } else if (!is_space(*at_)) {
        return *at_ != '#';
      } else if (*at_ == '\n' || *at_ == '\r') {
        return false;
      }
    }
    return false;
  }

  /// Empty at the end of the line.
  std::string_view word() {
    if (!has_word()) return {};
    const char* first = at_;
    const char* at = at_;
    while (at != end_ && !is_space(*at)) ++at;
    at_ = at;
    return {first, at};
  }

  /// The rest of the line, trimmed: a name, which may hold spaces and #.
  std::string_view rest();

  /// Passes over `letter` if it comes next.
  bool take(char letter) {
    const bool is_next = at_ != end_ && *at_ == letter;
    at_ += is_next ? 1 : 0;
    return is_next;
  }

  [[nodiscard]] bool is_at_gap() const { return at_ == end_ || is_space(*at_) || *at_ == '\\' || *at_ == '#'; }

  /// It may be infinite or NaN. If the next word is no number, the cursor stays before it.
  bool try_number(double& value) {
    if (!has_word()) return false;
    if (take_short_decimal(value)) return true;
    const char* first = at_;
    take('+');
    const auto [last, error] = std::from_chars(at_, end_, value);
    at_ = last;
    if (error == std::errc() && is_at_gap()) {
      // Microsoft's C library used to print 1.#QNAN and -1.#IND.
      if (at_[-1] == '.' && at_ != end_ && *at_ == '#') {
        while (at_ != end_ && !is_space(*at_)) ++at_;
        value = std::numeric_limits<double>::quiet_NaN();
      }
      return true;
    }
    at_ = first;
    return false;
  }

  double number() {
    double value = 0;
    if (!try_number(value)) reject_number();
    return value;
  }

  /// The whole number that starts at the cursor, whatever follows it.
  int64_t digits() {
    if (const Digits run = digits_at(at_); run.length > 0) {
      at_ += run.length;
      return run.value;
    }
    int64_t value = 0;
    const auto [last, error] = std::from_chars(at_, end_, value);
    if (error != std::errc()) reject_number();
    at_ = last;
    return value;
  }

  /// As `number`, but quicker if it is whole.
  double likely_integer() {
    const std::optional<int64_t> value = take_short_integer();
    return value ? static_cast<double>(*value) : number();
  }

  size_t count() {
    if (const std::optional<int64_t> value = take_short_integer()) return *value;
    const double value = number();
    if (!(value >= 0 && value < 1e15) || value != std::floor(value)) reject("{} is not a count or an index", value);
    return static_cast<int64_t>(value);
  }

  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    fail(ErrorKind::kBadInput, "line {}: {}", line(), fmt::format(format, std::forward<Args>(args)...));
  }
  /// "'word' is not `what`", of the next word.
  [[noreturn]] void reject_word(std::string_view what);

 private:
  static constexpr uint64_t kEachByte = 0x0101010101010101;

  struct Digits {
    int64_t value = 0;
    int length = 0;
  };

  /// A run of up to seven digits, read at once; a longer one, or one near the end, has length 0. `from_chars` would
  /// take most of a file's time, so it gets only what this leaves.
  [[nodiscard]] Digits digits_at(const char* at) const {
    if (end_ - at < 8) return {};
    uint64_t bytes = load<uint64_t>(reinterpret_cast<const std::byte*>(at)) ^ kEachByte * '0';
    const int length = std::countr_zero((bytes | (bytes + kEachByte * (0x80 - 10))) & kEachByte * 0x80) / 8 % 8;
    if (length == 0) return {};
    // Neighbours join into numbers of two digits, of four, and of eight.
    bytes <<= 64 - 8 * length;
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
    return {static_cast<uint32_t>(bytes * 10'000 + (bytes >> 32)), length};
  }

  std::optional<int64_t> take_short_integer() {
    const Digits run = has_word() ? digits_at(at_) : Digits();
    if (run.length == 0 || !is_space(at_[run.length])) return std::nullopt;
    at_ += run.length;
    return run.value;
  }

  /// Both sides of the division are exact, so the result is the nearest double (Clinger, 1990).
  bool take_short_decimal(double& value) {
    static constexpr std::array<double, 8> kPowers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    const int sign_length = *at_ == '-' ? 1 : 0;
    const Digits whole = digits_at(at_ + sign_length);
    const char* point = at_ + sign_length + whole.length;
    if (whole.length == 0 || *point != '.') return false;
    const Digits part = digits_at(point + 1);
    if (part.length == 0 || !is_space(point[1 + part.length])) return false;
    const double power = kPowers[part.length];
    value =
        (static_cast<double>(whole.value) * power + static_cast<double>(part.value)) / power * (1 - 2 * sign_length);
    at_ = point + 1 + part.length;
    return true;
  }

  static bool is_space(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

  /// At a backslash: if it ends the line, goes to the last byte of the line's ending.
  bool skip_joint();
  [[noreturn]] void reject_number() { reject_word("a number"); }

  const char* file_;
  const char* at_;
  const char* end_;
};

}  // namespace svetlo::mesh
