#include "io/picture_file.h"

#include "io/blame.h"
#include "io/exr.h"
#include "io/file.h"
#include "io/image.h"
#include "io/npz.h"
#include "io/png.h"
#include "io/rgbe.h"
#include "io/zip.h"

namespace svetlo {
namespace {

Picture decode_rgbe_picture(Bytes bytes) {
  const EnvironmentMap map = decode_rgbe(bytes);
  return to_picture({.samples = std::as_bytes(std::span(map.radiance)).data(),
                     .size = map.size,
                     .kind = PictureKind::kLinear,
                     .type = SampleType::kFloat32,
                     .channels = 3});
}

Picture decode_webp_picture(const SharedBytes& file) {
  const SourceImage image = open_image(file, "WebP");
  const RawArray<uint8_t> rgba(size_t{4} * image.size.width * image.size.height);
  image.decode(rgba.span());
  return to_picture({.samples = std::as_bytes(rgba.span()).data(), .size = image.size});
}

Picture decode(const SharedBytes& file, PictureKind preferred) {
  const Bytes bytes = file.span();
  const std::string_view start = text_of(bytes);
  if (start.starts_with(kPngSignature)) return decode_png_picture(bytes);
  if (start.starts_with(kJpegSignature)) return decode_jpeg_picture(bytes);
  if (start.starts_with("RIFF")) return decode_webp_picture(file);
  if (start.starts_with(kExrSignature)) return decode_exr_picture(bytes);
  if (start.starts_with(kRgbeSignature)) return decode_rgbe_picture(bytes);
  if (start.starts_with(kZipSignature)) return decode_npz_picture(bytes, preferred);
  if (start.empty()) fail(ErrorKind::kBadInput, "the file is empty");
  fail(ErrorKind::kBadInput, "not a PNG, JPEG, WebP, OpenEXR, Radiance (.hdr) or NumPy (.npz) picture");
}

}  // namespace

Picture read_picture(const std::filesystem::path& path, PictureKind preferred) {
  const SharedBytes file = read_file(path);
  return blame(path.string(), [&] { return decode(file, preferred); });
}

}  // namespace svetlo
