#pragma once

#include <string_view>

#include "core/fail.h"

namespace svetlo {

/// Returns `work()`. An `Error` that it throws gains the prefix "culprit: ", so that codecs need not know file names.
template <class Work>
auto blame(std::string_view culprit, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", culprit, error.what());
  }
}

}  // namespace svetlo
