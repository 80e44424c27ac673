#include "io/video.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>

#include "core/fail.h"
#include "core/math.h"
#include "io/file.h"
#include "io/picture.h"
#include "io/process.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

struct Codec {
  std::string_view extension;
  std::string_view name;
  Arguments quality;
};

// For each format, the best first.
const std::vector<Codec>& codecs() {
  static const std::vector<Codec> list{
      {".mp4", "libx264", {"-crf", "18"}},
      {".mp4", "mpeg4", {"-q:v", "2"}},
      {".webm", "libvpx-vp9", {"-crf", "24", "-b:v", "0", "-cpu-used", "3", "-row-mt", "1"}},
      {".gif", "gif", {}}};
  return list;
}

// What a program prints. Unlike a pipe, it never fills up while nobody reads it.
class Transcript {
 public:
  [[nodiscard]] int descriptor() const { return file_.get(); }

  [[nodiscard]] std::string text() const {
    std::string text(checked(lseek(file_.get(), 0, SEEK_END)), '\0');
    text.resize(uninterrupted([&] { return pread(file_.get(), text.data(), text.size(), 0); }));
    return text;
  }

  [[nodiscard]] std::string first_line() const {
    const std::string all = text();
    return all.empty() ? "it gave no reason" : all.substr(0, all.find('\n'));
  }

 private:
  Descriptor file_{memfd_create("svetlo", MFD_CLOEXEC)};
};

std::array<int, 2> make_socket_pair() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  return ends;
}

// No name of the user's is among them: the frames come from descriptor 0, and the video goes to descriptor 3.
Arguments arguments_for(const VideoEncoder& encoder, const std::string& extension, Size size, double fps,
                        bool has_alpha) {
  Arguments all{encoder.program, "-loglevel", "error", "-y"};
  const auto add = [&](const Arguments& more) { all.insert(all.end(), more.begin(), more.end()); };
  add({"-f", "rawvideo", "-pixel_format", "rgba", "-video_size", fmt::format("{}x{}", size.width, size.height)});
  add({"-framerate", fmt::format("{:.9g}", fps), "-i", "pipe:0", "-c:v", encoder.codec});
  add(std::ranges::find(codecs(), encoder.codec, &Codec::name)->quality);
  if (extension == ".gif") {
    // One palette for all frames, and an ordered dither, so that what stands still does not crawl.
    add({"-vf",
         "split[a][b];[a]palettegen=reserve_transparent=0[palette];[b][palette]paletteuse=dither=bayer:bayer_scale=4"});
  } else {
    // Left to itself, ffmpeg converts by BT.601 and says nothing of it, while players assume BT.709.
    add({"-vf", fmt::format("scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_inp,format={},"
                            "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv",
                            has_alpha ? "yuva420p" : "yuv420p")});
    add({"-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1", "-color_range", "tv"});
  }
  if (extension == ".mp4") add({"-movflags", "+faststart+write_colr"});
  add({"-f", extension.substr(1), "file:/proc/self/fd/3"});
  return all;
}

}  // namespace

bool is_video(const fs::path& path) { return std::ranges::count(codecs(), extension_of(path), &Codec::extension) > 0; }

VideoEncoder VideoEncoder::find(const fs::path& path) try {
  const std::optional<fs::path> program = find_program("ffmpeg");
  if (!program) {
    cannot_write(
        path,
        "a video needs ffmpeg, and there is none on the PATH. Install it (on Debian or Ubuntu: apt-get install "
        "ffmpeg), or write numbered pictures with -o 'frame_####.png'");
  }
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Transcript out;
  const Transcript errors;
  if (!Process({*program, "-hide_banner", "-encoders"},
               std::array{nothing.get(), out.descriptor(), errors.descriptor()})
           .wait())
    cannot_write(path, fmt::format("{} does not run: {}", program->string(), errors.first_line()));
  const std::string offered = out.text();
  std::vector<std::string_view> missing;
  for (const Codec& codec : codecs()) {
    if (codec.extension != extension_of(path)) continue;
    if (offered.find(fmt::format(" {} ", codec.name)) != std::string::npos) return {*program, std::string(codec.name)};
    missing.push_back(codec.name);
  }
  cannot_write(path, fmt::format("{} lacks the encoder {}", program->string(), fmt::join(missing, " or ")));
} catch (const std::system_error& error) {
  cannot_write(path, error.what());
}

struct VideoWriter::State {
  fs::path path;
  Size size;
  bool has_alpha;
  Descriptor video = open_scratch_beside(path);
  Transcript errors;
  // Writing to a pipe whose reader has died would raise SIGPIPE; a socket can be told not to.
  std::optional<Descriptor> input;
  std::optional<Process> ffmpeg;
  std::vector<Rgba8> pixels;

  [[noreturn]] void blame_ffmpeg() const { cannot_write(path, "ffmpeg failed: " + errors.first_line()); }
};

VideoWriter::VideoWriter(const VideoEncoder& encoder, const fs::path& path, Size size, double fps,
                         bool keeps_alpha) try {
  const std::string extension = extension_of(path);
  // Players take H.264 only with its colours at half size.
  if (extension == ".mp4") size = {round_up(size.width, 2), round_up(size.height, 2)};
  state_ = std::make_unique<State>(path, size, keeps_alpha && extension == ".webm");
  const std::array<int, 2> ends = make_socket_pair();
  state_->input.emplace(ends[0]);
  const Descriptor theirs(ends[1]);
  const int errors = state_->errors.descriptor();
  state_->ffmpeg.emplace(arguments_for(encoder, extension, size, fps, state_->has_alpha),
                         std::array{theirs.get(), errors, errors, state_->video.get()});
} catch (const std::system_error& error) {
  cannot_write(path, error.code().message());
}

VideoWriter::~VideoWriter() = default;

void VideoWriter::add(const Layer& color) {
  const auto [width, height] = state_->size;
  state_->pixels.resize(static_cast<size_t>(width) * height);
  for (int y = 0; y < height; ++y) {
    const auto row =
        color.view<Rgba8>().subspan(static_cast<size_t>(std::min(y, color.size.height - 1)) * color.size.width);
    for (int x = 0; x < width; ++x) {
      const Rgba8& pixel = row[std::min(x, color.size.width - 1)];
      state_->pixels[static_cast<size_t>(y) * width + x] = state_->has_alpha ? pixel : over_white(pixel);
    }
  }
  try {
    for (Bytes rest = std::as_bytes(std::span(state_->pixels)); !rest.empty();)
      rest = rest.subspan(
          uninterrupted([&] { return send(state_->input->get(), rest.data(), rest.size(), MSG_NOSIGNAL); }));
  } catch (const std::system_error&) {
    state_->input.reset();
    state_->ffmpeg->wait();
    state_->blame_ffmpeg();
  }
}

void VideoWriter::finish() try {
  state_->input.reset();
  // Some versions report a full disk and then succeed.
  if (!state_->ffmpeg->wait() || state_->errors.text().find("Error") != std::string::npos) state_->blame_ffmpeg();
  if (checked(lseek(state_->video.get(), 0, SEEK_END)) == 0) state_->blame_ffmpeg();
  write_file(state_->path, state_->video);
} catch (const std::system_error& error) {
  cannot_write(state_->path, error.code().message());
}

}  // namespace svetlo
