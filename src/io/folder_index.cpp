#include "io/folder_index.h"

#include <clocale>
#include <cwctype>

namespace svetlo {
namespace {

namespace fs = std::filesystem;

std::u32string folded(const fs::path& name) try {
  // A locale of our own, so that the host program's has no say.
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::u32string letters = name.u32string();
  for (char32_t& letter : letters) letter = unicode != nullptr ? towlower_l(letter, unicode) : letter;
  return letters;
} catch (const fs::filesystem_error&) {
  return {};  // not UTF-8
}

}  // namespace

fs::path FolderIndex::find(const fs::path& folder, const fs::path& name) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(folder / name, error))) return folder / name;

  const auto [listing, is_new] = folders_.try_emplace(folder);
  if (is_new) {
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error)) {
      fs::path& known = listing->second[folded(entry->path().filename())];
      if (known.empty() || entry->path() < known) known = entry->path();  // whatever the order of the listing
    }
    listing->second.erase(U"");
  }
  const auto found = listing->second.find(folded(name));
  return found == listing->second.end() ? fs::path() : found->second;
}

}  // namespace svetlo
