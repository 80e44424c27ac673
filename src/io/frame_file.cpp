#include "io/frame_file.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/fail.h"
#include "io/exr_writer.h"
#include "io/file.h"
#include "io/jpeg_webp.h"
#include "io/npz.h"
#include "io/png.h"

namespace svetlo {
namespace {

std::optional<FileFormat> find_format(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".png") return FileFormat::kPng;
  if (extension == ".jpg" || extension == ".jpeg") return FileFormat::kJpeg;
  if (extension == ".webp") return FileFormat::kWebp;
  if (extension == ".exr") return FileFormat::kExr;
  if (extension == ".npz") return FileFormat::kNpz;
  if (extension == ".flo") return FileFormat::kFlo;
  return std::nullopt;
}

std::string_view name_of(FileFormat format) {
  return std::array{"a PNG", "a JPEG", "a WebP", "an EXR", "an .npz file", "a .flo file"}.at(
      static_cast<size_t>(format));
}

bool can_hold(FileFormat format, Aov aov) {
  if (format == FileFormat::kPng) return has_png_encoding(aov);
  if (format == FileFormat::kFlo) return aov == Aov::kFlow || aov == Aov::kBackwardFlow;
  // Labels are exact, so they get no lossy format.
  return holds_many(format) || aov == Aov::kColor;
}

/// Middlebury's optical flow (vision.middlebury.edu/flow/code/flow-code/README.txt).
void write_flo(const std::filesystem::path& path, const Layer& flow) {
  const std::array<int32_t, 2> sides{flow.size.width, flow.size.height};
  write_file(path, std::array<Bytes, 3>{bytes_of("PIEH"), std::as_bytes(std::span(sides)), flow.view<std::byte>()});
}

}  // namespace

bool is_picture(const std::filesystem::path& path) { return find_format(path).has_value(); }

FileFormat format_of(const std::filesystem::path& path) {
  if (const std::optional<FileFormat> format = find_format(path)) return *format;
  fail(ErrorKind::kUsage, "{}: the name must end in {}", path.string(), kPictureExtensions);
}

Aov default_aov(FileFormat format) {
  return format == FileFormat::kExr ? Aov::kHdr : format == FileFormat::kFlo ? Aov::kFlow : Aov::kColor;
}

void check_format_holds(FileFormat format, std::span<const Aov> aovs) {
  if (aovs.empty()) fail(ErrorKind::kUsage, "there is no output to write");
  for (const Aov aov : aovs) {
    const std::string_view name = aov_info(aov).name;
    if (std::ranges::count(aovs, aov) > 1) fail(ErrorKind::kUsage, "'{}' is listed twice", name);
    if (!can_hold(format, aov)) {
      fail(ErrorKind::kUsage,
           "{} cannot hold '{}'; write .exr or .npz, or give it files of its own: --aov-output {}=PATH",
           name_of(format), name, name);
    }
  }
  if (aovs.size() > 1 && !holds_many(format)) {
    fail(ErrorKind::kUsage, "{} holds one output, not {}; write .exr or .npz, or put {{aov}} in the name",
         name_of(format), aovs.size());
  }
}

void FileOptions::check() const {
  if (quality < 1 || quality > 100) fail(ErrorKind::kUsage, "--output-quality must be from 1 to 100, not {}", quality);
  if (!(depth_unit >= 1e-30 && depth_unit <= 1e30))
    fail(ErrorKind::kUsage, "--depth-unit must be from 1e-30 to 1e30, not {}", depth_unit);
}

void save(const Frame& frame, const std::filesystem::path& path, const FileOptions& options) {
  options.check();
  std::vector<Aov> aovs;
  for (const Layer& layer : frame.layers) {
    if (layer.size != frame.layers.front().size)
      fail(ErrorKind::kUsage, "{}: the outputs differ in size", path.string());
    aovs.push_back(layer.aov);
  }
  const FileFormat format = format_of(path);
  check_format_holds(format, aovs);
  const Layer& first = frame.layers.front();
  switch (format) {
    case FileFormat::kPng:
      return write_png(path, first, options);
    case FileFormat::kJpeg:
      return write_jpeg(path, first, options.quality);
    case FileFormat::kWebp:
      return write_webp(path, first, options.quality);
    case FileFormat::kExr:
      return write_exr(path, frame, options);
    case FileFormat::kNpz:
      return write_npz(path, frame.layers);
    case FileFormat::kFlo:
      return write_flo(path, first);
  }
}

void Frame::save(const std::filesystem::path& path) const { svetlo::save(*this, path, {}); }

}  // namespace svetlo
