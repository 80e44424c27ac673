// MP4, WebM and GIF, encoded by an ffmpeg that is found at run time.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "svetlo/frame.h"

namespace svetlo {

/// By the extension, in either letter case.
bool is_video(const std::filesystem::path& path);

/// The ffmpeg on the PATH, and how it is to write one kind of file.
struct VideoEncoder {
  /// Throws a cannot-write `Error` if there is no ffmpeg, or it has no encoder for the path's format.
  static VideoEncoder find(const std::filesystem::path& path);

  std::filesystem::path program;
  std::string codec;
};

/// Nothing appears under the file's name before `finish`, and nothing is left behind without it.
class VideoWriter {
 public:
  /// Only WebM can keep alpha; where it is not kept, white shows through.
  VideoWriter(const VideoEncoder& encoder, const std::filesystem::path& path, Size size, double fps, bool keeps_alpha);
  ~VideoWriter();
  VideoWriter(const VideoWriter&) = delete;
  VideoWriter& operator=(const VideoWriter&) = delete;

  /// Takes a `color` layer of the video's size.
  void add(const Layer& color);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace svetlo
