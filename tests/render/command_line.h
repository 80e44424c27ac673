// A fixture that runs the program as a user does.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <ranges>

#include "io/file.h"
#include "io/image.h"
#include "io/support.h"
#include "machine.h"

namespace svetlo {

class CommandLine : public GltfTest {
 protected:
  CommandLine() { put("model.glb", glb()); }

  // Arguments are split at spaces. Runs in the test's folder, and returns the exit status, or minus the signal.
  int run(std::string_view line, const std::function<void(pid_t)>& meanwhile = {}) {
    return run_program(program_folder() / "svetlo", line, meanwhile);
  }

  int run_program(const std::string& program, std::string_view line, const std::function<void(pid_t)>& meanwhile = {}) {
    std::vector<std::string> words{program};
    for (const auto word : std::views::split(line, ' ')) words.emplace_back(word.begin(), word.end());
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

    std::vector<char*> environment(variables.size());
    std::ranges::transform(variables, environment.begin(), [](std::string& variable) { return variable.data(); });
    for (char** variable = environ; *variable != nullptr; ++variable) environment.push_back(*variable);
    environment.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    posix_spawn_file_actions_addopen(&actions, 1, "out.log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, "err.log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data()) == 0) {
      if (meanwhile) meanwhile(child);
      waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    out = contents_of(folder / "out.log");
    err = contents_of(folder / "err.log");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  [[nodiscard]] std::vector<std::string> outputs() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      const std::string name = entry.path().lexically_relative(folder);
      if (entry.is_regular_file() && !name.ends_with(".log") && name != "model.glb") names.push_back(name);
    }
    return names;
  }

  [[nodiscard]] SourceImage picture(const std::string& name) const {
    return open_image(read_file(folder / name), name);
  }

  std::vector<std::string> variables;  // they come before the test's own
  std::string out;
  std::string err;
};

}  // namespace svetlo
