// Other programs, started with no shell. Failures are thrown as `std::system_error`.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace svetlo {

/// Looks only in the PATH's absolute folders, so never at what happens to lie beside a model.
std::optional<std::filesystem::path> find_program(std::string_view name);

/// It is killed if it is still running when this is destroyed.
class Process {
 public:
  /// The first argument is the program. The descriptors become its own 0, 1, 2 and so on.
  Process(std::vector<std::string> arguments, std::span<const int> descriptors);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Returns whether it succeeded.
  bool wait();

 private:
  pid_t id_ = 0;
};

}  // namespace svetlo
