#pragma once

#include <iconv.h>

#include <memory>
#include <string_view>

#include "core/fail.h"
#include "io/bytes.h"

namespace svetlo {

struct Converted {
  SharedBytes text;
  size_t unread = 0;  // bytes, from the first that is damaged
};

/// `encoding` is as iconv names it, and its code units are `unit_bytes` long.
inline Converted to_utf8(std::string_view text, const char* encoding, size_t unit_bytes) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(opened) == -1) fail(ErrorKind::kBadInput, "this system cannot read {}", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  const size_t room = text.size() / unit_bytes * 3;
  Block block = allocate_block(room);
  char* from = const_cast<char*>(text.data());
  char* to = reinterpret_cast<char*>(block.get());
  size_t unread = text.size();
  size_t unused = room;
  iconv(opened, &from, &unread, &to, &unused);
  return {{std::move(block), room - unused}, unread};
}

}  // namespace svetlo
