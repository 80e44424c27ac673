#pragma once

#include <stdexcept>
#include <string>

namespace svetlo {

/// What went wrong. The values are the command line's exit statuses.
enum class ErrorKind {
  kInternal = 1,
  kUsage = 2,
  kBadInput = 3,
  kCannotWrite = 4,
  kNoDevice = 5,
  kLimit = 6,
};

/// The one exception that the library throws for a fault outside itself. Its message names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace svetlo
