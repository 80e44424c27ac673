#include "io/mesh/words.h"

#include <numeric>

#include "io/encoding.h"

namespace svetlo::mesh {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 16;

SharedBytes from_utf16(std::string_view text) {
  const auto [utf8, unread] = to_utf8(text, "UTF-16", 2);
  if (unread > 0) fail(ErrorKind::kBadInput, "the UTF-16 text is damaged at byte {}", text.size() - unread);
  return utf8;
}

}  // namespace

SharedBytes unmarked(const SharedBytes& file) {
  const std::string_view text = text_of(file.span());
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return from_utf16(text);
  return text.starts_with("\xEF\xBB\xBF") ? file.slice(3, file.size() - 3) : file;
}

std::vector<std::string_view> split_lines(std::string_view text, std::string_view first_word) {
  std::vector<std::string_view> pieces;
  for (size_t end = kPieceBytes; (end = text.find('\n', end)) != std::string_view::npos;) {
    const std::string_view piece = text.substr(0, ++end);
    if (piece.ends_with("\\\n") || piece.ends_with("\\\r\n")) continue;
    if (!first_word.empty() && !is_word(Words(text.substr(end, 256)).word(), first_word)) continue;
    pieces.push_back(piece);
    text.remove_prefix(end);
    end = kPieceBytes;
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<size_t> count_lines(std::span<const std::string_view> pieces, ThreadPool& pool) {
  std::vector<size_t> lines(pieces.size() + 1);
  pool.for_each(pieces.size(), [&](size_t i) {
    size_t count = 0;
    for (Words words(pieces[i]); words.find_word(); words.skip_line()) ++count;
    lines[i + 1] = count;
  });
  std::partial_sum(lines.begin(), lines.end(), lines.begin());
  return lines;
}

std::string_view Words::rest() {
  const char* first = at_;
  skip_line();
  const char* last = at_;
  while (first != last && is_space(*first)) ++first;
  while (first != last && is_space(last[-1])) --last;
  return {first, last};
}

bool Words::skip_joint() {
  const std::string_view next(at_ + 1, end_);
  const int length = next.starts_with("\r\n") ? 2 : next.starts_with('\n') || next.starts_with('\r') ? 1 : 0;
  at_ += length;
  return length > 0;
}

size_t Words::line() const { return 1 + std::max(std::count(file_, at_, '\n'), std::count(file_, at_, '\r')); }

void Words::reject_word(std::string_view what) {
  std::string shown(word().substr(0, 40));
  if (shown.empty()) reject("{} is missing", what);
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter > '~'; }, '?');
  reject("'{}' is not {}", shown, what);
}

}  // namespace svetlo::mesh
