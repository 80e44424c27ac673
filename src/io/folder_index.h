#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace svetlo {

/// Finds files as Windows and macOS do, whatever the letter case of their names. It lists each folder at most once.
class FolderIndex {
 public:
  /// `folder / name` as the disk spells it, or an empty path. A name that is exact wins.
  std::filesystem::path find(const std::filesystem::path& folder, const std::filesystem::path& name);

 private:
  std::map<std::filesystem::path, std::map<std::u32string, std::filesystem::path>> folders_;  // entries by folded name
};

}  // namespace svetlo
