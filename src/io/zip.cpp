#include "io/zip.h"

#include <libdeflate.h>

#include <algorithm>
#include <new>

#include "core/fail.h"

namespace svetlo {
namespace {

constexpr uint16_t kEncryptedFlag = 1;
constexpr uint32_t kSeeZip64 = UINT32_MAX;
constexpr uint64_t kBestDeflateRatio = 1032;  // 258 bytes from two bits

[[noreturn]] void damaged(std::string_view cause) { fail(ErrorKind::kBadInput, "damaged zip archive: {}", cause); }

Bytes part(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) damaged("a record runs past its end");
  return bytes.subspan(offset, size);
}

template <class T>
T field(Bytes bytes, uint64_t offset) {
  return load<T>(part(bytes, offset, sizeof(T)).data());
}

Bytes record(Bytes archive, uint64_t offset, uint64_t size, std::string_view signature) {
  const Bytes bytes = part(archive, offset, size);
  if (!text_of(bytes).starts_with(signature)) damaged("a record is not where the directory says");
  return bytes;
}

/// Section 4.5.3. Python moves numbers here from 2 GB up.
void read_zip64_fields(Bytes extras, ZipMember& member) {
  constexpr uint16_t kZip64Tag = 1;
  for (size_t start = 0; start + 4 <= extras.size(); start += 4 + field<uint16_t>(extras, start + 2)) {
    if (field<uint16_t>(extras, start) != kZip64Tag) continue;
    size_t next = start + 4;
    for (uint64_t* value : {&member.bytes, &member.packed_bytes, &member.offset}) {
      if (*value == kSeeZip64) *value = field<uint64_t>(extras, std::exchange(next, next + 8));
    }
  }
}

void inflate(Bytes packed, std::span<std::byte> out) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  if (libdeflate_deflate_decompress(decompressor.get(), packed.data(), packed.size(), out.data(), out.size(),
                                    nullptr) != LIBDEFLATE_SUCCESS) {
    damaged("the data does not inflate");
  }
}

}  // namespace

std::vector<ZipMember> list_zip(Bytes archive) {
  constexpr size_t kEndBytes = 22;    // section 4.3.16
  constexpr size_t kEntryBytes = 46;  // section 4.3.12
  const size_t end = archive.size() < kEndBytes ? std::string_view::npos
                                                : text_of(archive).rfind("PK\5\6", archive.size() - kEndBytes);
  if (end == std::string_view::npos) fail(ErrorKind::kBadInput, "the zip archive ends early");
  uint64_t offset = field<uint32_t>(archive, end + 16);
  uint64_t count = field<uint16_t>(archive, end + 10);
  // Many writers leave both to a zip64 record even in a small file: sections 4.3.14 and 4.3.15.
  constexpr size_t kLocatorBytes = 20;
  if (end >= kLocatorBytes && text_of(archive).substr(end - kLocatorBytes).starts_with("PK\6\7")) {
    const Bytes large_end = record(archive, field<uint64_t>(archive, end - kLocatorBytes + 8), 56, "PK\6\6");
    count = field<uint64_t>(large_end, 32);
    offset = field<uint64_t>(large_end, 48);
  } else if (offset == kSeeZip64) {
    damaged("its zip64 directory is missing");
  }
  if (count > archive.size() / kEntryBytes) damaged("it lists more members than it can hold");

  std::vector<ZipMember> members(count);
  for (ZipMember& member : members) {
    const Bytes entry = record(archive, offset, kEntryBytes, "PK\1\2");
    const Bytes name = part(archive, offset + kEntryBytes, field<uint16_t>(entry, 28));
    const Bytes extras = part(archive, offset + kEntryBytes + name.size(), field<uint16_t>(entry, 30));
    member = {.name = text_of(name),
              .flags = field<uint16_t>(entry, 8),
              .method = field<uint16_t>(entry, 10),
              .crc = field<uint32_t>(entry, 16),
              .packed_bytes = field<uint32_t>(entry, 20),
              .bytes = field<uint32_t>(entry, 24),
              .offset = field<uint32_t>(entry, 42)};
    read_zip64_fields(extras, member);
    const size_t comment_bytes = field<uint16_t>(entry, 32);
    offset += kEntryBytes + name.size() + extras.size() + comment_bytes;
  }
  return members;
}

SharedBytes unzip(Bytes archive, const ZipMember& member) {
  if ((member.flags & kEncryptedFlag) != 0) fail(ErrorKind::kBadInput, "it is encrypted");
  if (member.method != kZipStored && member.method != kZipDeflated) {
    fail(ErrorKind::kBadInput, "its compression method is {}; only stored and deflated data is read", member.method);
  }
  constexpr size_t kHeaderBytes = 30;  // section 4.3.7
  const Bytes header = record(archive, member.offset, kHeaderBytes, "PK\3\4");
  const size_t name_and_extra_bytes = field<uint16_t>(header, 26) + field<uint16_t>(header, 28);
  const Bytes packed = part(archive, member.offset + kHeaderBytes + name_and_extra_bytes, member.packed_bytes);
  if (member.method == kZipStored ? member.bytes != packed.size() : member.bytes > packed.size() * kBestDeflateRatio) {
    damaged("the data cannot be of the size stated");
  }

  Block block = allocate_block(member.bytes);
  if (member.method == kZipStored) {
    std::ranges::copy(packed, block.get());
  } else {
    inflate(packed, {block.get(), member.bytes});
  }
  if (libdeflate_crc32(0, block.get(), member.bytes) != member.crc) damaged("the checksum is wrong");
  return {std::move(block), member.bytes};
}

}  // namespace svetlo
