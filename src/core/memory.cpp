#include "core/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <new>

#include "core/math.h"

namespace svetlo {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr size_t kHugePage = size_t{2} << 20;

bool is_mapped(size_t bytes) { return bytes >= kHugePage / 2; }

}  // namespace

Block allocate_block(size_t bytes) {
  if (!is_mapped(bytes)) return {static_cast<std::byte*>(operator new(bytes, kCacheLine)), {bytes}};

  // Only aligned ranges get huge pages: map one more, and give back what lies outside.
  const size_t length = round_up(bytes, kHugePage);
  void* mapping = mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  std::byte* block = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(block + length, kHugePage - lead);
  madvise(block, length, MADV_HUGEPAGE);
  return {block, {bytes}};
}

void BlockDeleter::operator()(std::byte* block) const {
  if (is_mapped(bytes)) {
    munmap(block, round_up(bytes, kHugePage));
  } else {
    operator delete(block, kCacheLine);
  }
}

size_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<size_t>(usage.ru_maxrss) * 1024;
}

}  // namespace svetlo
