#include "io/frame_file.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"
#include "io/exr.h"
#include "io/file.h"
#include "io/npz.h"
#include "io/png.h"

namespace svetlo {
namespace {

std::optional<FileFormat> find_format(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".png") return FileFormat::kPng;
  if (extension == ".exr") return FileFormat::kExr;
  if (extension == ".npz") return FileFormat::kNpz;
  return std::nullopt;
}

}  // namespace

bool is_picture(const std::filesystem::path& path) { return find_format(path).has_value(); }

FileFormat format_of(const std::filesystem::path& path) {
  if (const std::optional<FileFormat> format = find_format(path)) return *format;
  fail(ErrorKind::kUsage, "{}: the name must end in .png, .exr or .npz", path.string());
}

void check_format_holds(FileFormat format, std::span<const Aov> aovs) {
  if (aovs.empty()) fail(ErrorKind::kUsage, "there is no output to write");
  for (const Aov aov : aovs) {
    if (std::ranges::count(aovs, aov) > 1) fail(ErrorKind::kUsage, "'{}' is listed twice", aov_info(aov).name);
  }
  if (format != FileFormat::kPng) return;
  if (std::ranges::count(aovs, Aov::kHdr) > 0) fail(ErrorKind::kUsage, "a PNG cannot hold 'hdr'; write .exr or .npz");
  if (aovs.size() > 1) {
    fail(ErrorKind::kUsage, "a PNG holds one output, not {}; write .exr or .npz, or put {{aov}} in the name",
         aovs.size());
  }
}

void write_layers(const std::filesystem::path& path, std::span<const Layer> layers) {
  std::vector<Aov> aovs;
  for (const Layer& layer : layers) {
    if (layer.size != layers.front().size) fail(ErrorKind::kUsage, "{}: the outputs differ in size", path.string());
    aovs.push_back(layer.aov);
  }
  const FileFormat format = format_of(path);
  check_format_holds(format, aovs);
  switch (format) {
    case FileFormat::kPng:
      return write_png(path, layers.front());
    case FileFormat::kExr:
      return write_exr(path, layers);
    case FileFormat::kNpz:
      return write_npz(path, layers);
  }
}

void Frame::save(const std::filesystem::path& path) const { write_layers(path, layers); }

}  // namespace svetlo
