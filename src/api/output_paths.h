#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/frame_file.h"

namespace svetlo {

/// Says which files a job writes.
class OutputPaths {
 public:
  /// Throws a usage Error for a pattern that is malformed or whose format cannot hold the outputs.
  OutputPaths(std::string pattern, std::string name, const std::vector<Aov>& aovs);

  struct File {
    std::filesystem::path path;
    std::vector<Aov> aovs;
  };

  /// Where the pattern would give several pictures one name, the output's name or the frame's number is added.
  [[nodiscard]] std::vector<File> files(size_t frame, size_t frame_count) const;

  /// One file then takes every frame.
  [[nodiscard]] bool is_video() const { return is_video_; }
  [[nodiscard]] bool numbers_frames() const { return expand("", 0).has_frame; }

  /// As given, without repeats; or the format's default.
  [[nodiscard]] const std::vector<Aov>& aovs() const { return aovs_; }

 private:
  struct Expansion {
    std::string text;
    bool has_aov = false;
    bool has_frame = false;
  };
  [[nodiscard]] Expansion expand(std::string_view aov, size_t frame) const;

  std::string pattern_;
  std::string name_;
  std::vector<Aov> aovs_;
  bool is_video_ = false;
  bool is_split_ = false;  // a file for each output
};

}  // namespace svetlo
