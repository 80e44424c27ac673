#include "io/file.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

#include "support.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

class Files : public FolderTest {
 protected:
  static void write(const fs::path& path) { write_file(path, std::array{bytes_of("one "), Bytes(), bytes_of("two")}); }
  [[nodiscard]] std::vector<fs::path> listing() const {
    return {fs::directory_iterator(folder), fs::directory_iterator()};
  }
};

TEST_F(Files, WritingCreatesFoldersAndReplacesFiles) {
  write(put("old", "a longer text"));
  EXPECT_EQ(contents_of(folder / "old"), "one two");
  EXPECT_THAT(listing(), ElementsAre(folder / "old"));
  write(folder / "a/b/new");
  EXPECT_EQ(contents_of(folder / "a/b/new"), "one two");
}

TEST_F(Files, OnlyRegularFilesAreReplaced) {
  fs::create_directory(folder / "folder");
  fs::create_symlink(put("file", ""), folder / "link");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  for (const char* name : {"folder", "link", "pipe"}) {
    expect_error([&] { write(folder / name); }, ErrorKind::kCannotWrite, "it exists and is not a regular file");
  }
  expect_error([&] { write(folder / "file/child"); }, ErrorKind::kCannotWrite, "file/child: Not a directory");
  EXPECT_EQ(listing().size(), 4);
}

TEST_F(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const fs::path path = put("old", "old");
  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit five_bytes{5, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &five_bytes);
  expect_error([&] { write(path); }, ErrorKind::kCannotWrite, "old: File too large");
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_THAT(listing(), ElementsAre(path));
}

}  // namespace
}  // namespace svetlo
