#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "svetlo/error.h"

namespace svetlo {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace svetlo
