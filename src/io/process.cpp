#include "io/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <ranges>

#include "io/descriptor.h"

namespace svetlo {

std::optional<std::filesystem::path> find_program(std::string_view name) {
  const char* folders = std::getenv("PATH");
  for (const auto folder : std::views::split(std::string_view(folders != nullptr ? folders : "/usr/bin:/bin"), ':')) {
    std::filesystem::path path = std::filesystem::path(folder.begin(), folder.end()) / name;
    std::error_code ignored;
    if (path.is_absolute() && std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0)
      return path;
  }
  return std::nullopt;
}

Process::Process(std::vector<std::string> arguments, std::span<const int> descriptors) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
  // Copies above the child's numbers, so that setting one of those cannot close the source of another.
  const auto count = static_cast<int>(descriptors.size());
  std::deque<Descriptor> copies;
  for (const int descriptor : descriptors) copies.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, count));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = 0;
  for (int number = 0; number < count && error == 0; ++number)
    error = posix_spawn_file_actions_adddup2(&actions, copies[number].get(), number);
  if (error == 0) error = posix_spawn(&id_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), arguments[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  wait();
}

bool Process::wait() {
  int status = -1;
  while (id_ != 0 && waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return status == 0;
}

}  // namespace svetlo
