#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <vector>

#include "core/fail.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

/// A new file that is removed again unless it is given its final name.
class TemporaryFile {
 public:
  explicit TemporaryFile(const fs::path& folder) : file_(create_in(folder)) {}
  ~TemporaryFile() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  void append(Bytes bytes) {
    while (!bytes.empty()) {
      bytes = bytes.subspan(uninterrupted([&] { return write(file_.get(), bytes.data(), bytes.size()); }));
    }
  }

  [[nodiscard]] int descriptor() const { return file_.get(); }

  void rename_to(const fs::path& path) {
    file_.close();
    fs::rename(path_, path);
    path_.clear();
  }

 private:
  // Machines that share a folder may share a process id too, so only O_EXCL makes the name ours.
  int create_in(const fs::path& folder) {
    static std::atomic<uint64_t> serial = 0;
    for (;;) {
      path_ = folder / fmt::format(".svetlo-{}-{}.tmp", getpid(), serial++);
      const int number = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (number >= 0 || errno != EEXIST) return number;
    }
  }

  fs::path path_;
  Descriptor file_;
};

[[noreturn]] void cannot_read(const fs::path& path, std::string_view cause) {
  fail(ErrorKind::kBadInput, "cannot read {}: {}", path.string(), cause);
}

void make_way_for(const fs::path& path) {
  // Renaming would replace a device or a link itself, not write through it.
  const fs::file_status existing = fs::symlink_status(path);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) cannot_write(path, "it exists and is not a regular file");
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
}

}  // namespace

void cannot_write(const fs::path& path, std::string_view cause) {
  fail(ErrorKind::kCannotWrite, "cannot write {}: {}", path.string(), cause);
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().native()); }

SharedBytes read_file(const fs::path& path, ThreadPool* pool) try {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  checked(fstat(file.get(), &status));
  if (!S_ISREG(status.st_mode)) cannot_read(path, "it is not a regular file");

  const auto size = static_cast<size_t>(status.st_size);
  Block block = allocate_block(size);
  const auto read_range = [&](size_t done, size_t end) {
    while (done < end) {
      const size_t count =
          uninterrupted([&] { return pread(file.get(), block.get() + done, end - done, static_cast<off_t>(done)); });
      if (count == 0) cannot_read(path, "it shrank while it was being read");
      done += count;
    }
  };
  // Most of the time goes on fresh pages, which threads can share out.
  constexpr size_t kGrain = size_t{2} << 20;
  if (pool != nullptr && size > kGrain) {
    pool->for_ranges(size, kGrain, read_range);
  } else {
    read_range(0, size);
  }
  return {std::move(block), size};
} catch (const std::system_error& error) {
  cannot_read(path, error.code().message());
} catch (const std::bad_alloc&) {
  fail(ErrorKind::kLimit, "{} does not fit in memory", path.string());
}

void write_file(const fs::path& path, std::span<const Bytes> pieces) try {
  make_way_for(path);
  TemporaryFile file(path.parent_path());
  for (const Bytes piece : pieces) file.append(piece);
  file.rename_to(path);
} catch (const std::system_error& error) {
  cannot_write(path, error.code().message());
}

Descriptor open_scratch_beside(const fs::path& path) try {
  make_way_for(path);
  return Descriptor(fcntl(TemporaryFile(path.parent_path()).descriptor(), F_DUPFD_CLOEXEC, 0));
} catch (const std::system_error& error) {
  cannot_write(path, error.code().message());
}

void write_file(const fs::path& path, const Descriptor& contents) try {
  make_way_for(path);
  TemporaryFile file(path.parent_path());
  std::vector<std::byte> buffer(size_t{1} << 20);
  off_t done = 0;
  while (const size_t count =
             uninterrupted([&] { return pread(contents.get(), buffer.data(), buffer.size(), done); })) {
    file.append(std::span(buffer).first(count));
    done += static_cast<off_t>(count);
  }
  file.rename_to(path);
} catch (const std::system_error& error) {
  cannot_write(path, error.code().message());
}

}  // namespace svetlo
