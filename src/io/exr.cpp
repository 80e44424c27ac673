#include "io/exr.h"

#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputFile.h>

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "io/image.h"

namespace svetlo {
namespace {

class MemoryInput : public Imf::IStream {
 public:
  explicit MemoryInput(Bytes bytes) : IStream("OpenEXR"), bytes_(bytes) {}

  bool read(char* out, int count) override {
    if (position_ > bytes_.size() || static_cast<size_t>(count) > bytes_.size() - position_) {
      throw Iex::InputExc("The file ends early.");
    }
    std::copy_n(text_of(bytes_).data() + position_, count, out);
    position_ += count;
    return position_ < bytes_.size();
  }
  uint64_t tellg() override { return position_; }
  void seekg(uint64_t position) override { position_ = position; }

 private:
  Bytes bytes_;
  uint64_t position_ = 0;
};

/// Returns `read()`, with OpenEXR's exceptions turned into ours.
template <class Read>
auto guarded(const Read& read) try {
  return read();
} catch (const Error&) {
  throw;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  fail(ErrorKind::kBadInput, "damaged OpenEXR picture: {}", error.what());
}

/// Opening an `InputFile` allocates by the data window, so the header is read and checked first.
Imf::Header read_header(Bytes bytes) {
  MemoryInput stream(bytes);
  std::array<int, 2> signature_and_version{};
  stream.read(reinterpret_cast<char*>(signature_and_version.data()), sizeof(signature_and_version));
  Imf::Header header;
  header.readFrom(stream, signature_and_version[1]);
  return header;
}

Size checked_size(const Imath::Box2i& window) {
  return checked_image_size(int64_t{window.max.x} - window.min.x + 1, int64_t{window.max.y} - window.min.y + 1);
}

std::vector<const char*> radiance_channels(const Imf::ChannelList& channels) {
  const auto has = [&](const char* name) { return channels.findChannel(name) != nullptr; };
  if (has("R") && has("G") && has("B")) return {"R", "G", "B"};
  if (has("Y") && !has("RY")) return {"Y"};
  fail(ErrorKind::kBadInput, "the picture needs channels R, G and B, or Y alone");
}

/// Fills the data window's `vec3` or `vec4` pixels.
template <class Pixel>
void read_pixels(Bytes bytes, std::span<Pixel> pixels) {
  MemoryInput stream(bytes);
  Imf::InputFile file(stream);
  if (!file.isComplete()) fail(ErrorKind::kBadInput, "the OpenEXR picture ends early");
  const Imath::Box2i window = file.header().dataWindow();
  const std::vector<const char*> names = radiance_channels(file.header().channels());

  Imf::FrameBuffer slices;
  const auto add_slice = [&](const char* name, int channel, double if_absent) {
    slices.insert(name, Imf::Slice::Make(Imf::FLOAT, &pixels.front()[channel], window, sizeof(Pixel),
                                         sizeof(Pixel) * checked_size(window).width, 1, 1, if_absent));
  };
  for (int channel = 0; const char* name : names) add_slice(name, channel++, 0);
  if (Pixel::length() == 4) add_slice("A", 3, 1);
  file.setFrameBuffer(slices);
  file.readPixels(window.min.y, window.max.y);
  if (names.size() == 1) {
    for (Pixel& pixel : pixels) pixel.y = pixel.z = pixel.x;
  }
}

Picture reframe(const Picture& data, const Imath::Box2i& data_window, const Imath::Box2i& display_window) {
  Picture framed(checked_size(display_window), data.kind);
  for (int y = 0; y < framed.size.height; ++y) {
    for (int x = 0; x < framed.size.width; ++x) {
      const Imath::V2i place = display_window.min + Imath::V2i(x, y);
      framed.row(y)[x] =
          data_window.intersects(place) ? data.row(place.y - data_window.min.y)[place.x - data_window.min.x] : vec4(0);
    }
  }
  return framed;
}

}  // namespace

EnvironmentMap decode_exr(Bytes bytes) {
  return guarded([&] {
    const Size size = checked_size(read_header(bytes).dataWindow());
    EnvironmentMap map{size, std::vector<vec3>(static_cast<size_t>(size.width) * size.height)};
    read_pixels(bytes, std::span(map.radiance));
    return map;
  });
}

Picture decode_exr_picture(Bytes bytes) {
  return guarded([&] {
    const Imf::Header header = read_header(bytes);
    Picture data(checked_size(header.dataWindow()), PictureKind::kLinear);
    read_pixels(bytes, data.pixels.span());
    if (header.dataWindow() == header.displayWindow()) return data;
    return reframe(data, header.dataWindow(), header.displayWindow());
  });
}

}  // namespace svetlo
