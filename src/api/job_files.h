// What a job must know of the files that are there already.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <set>

namespace svetlo {

/// The files that a job reads, under whatever names they have.
class Inputs {
 public:
  void add(const std::filesystem::path& path) {
    if (const auto identity = identify(path)) files_.insert(*identity);
  }

  [[nodiscard]] bool include(const std::filesystem::path& output) const {
    std::error_code ignored;
    // Writing makes missing folders, after which a path such as new/../a.png leads to a file.
    const auto identity = identify(std::filesystem::weakly_canonical(output, ignored));
    return identity && files_.contains(*identity);
  }

 private:
  using Identity = std::pair<dev_t, ino_t>;

  static std::optional<Identity> identify(const std::filesystem::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    return Identity(status.st_dev, status.st_ino);
  }

  std::set<Identity> files_;
};

/// It stands beside a picture that Ctrl-C cut short.
inline std::filesystem::path unfinished_mark(const std::filesystem::path& path) {
  return path.parent_path() / std::string(".").append(path.filename().string()).append(".unfinished");
}

/// A power cut, or a farm's placeholder, leaves an empty file.
inline bool has_contents(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::file_size(path, absent) > 0 && !absent;
}

inline bool is_finished(const std::filesystem::path& path) {
  std::error_code ignored;
  return has_contents(path) && !std::filesystem::exists(unfinished_mark(path), ignored);
}

}  // namespace svetlo
