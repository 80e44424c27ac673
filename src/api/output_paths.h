#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "svetlo/job.h"

namespace svetlo {

/// One eye of one frame.
struct PictureId {
  size_t frame = 0;
  size_t eye = 0;
  auto operator<=>(const PictureId&) const = default;
};

struct OutputFile {
  std::filesystem::path path;
  std::vector<Aov> aovs;
  bool is_video = false;  // it then takes every frame of its eye
};

/// A path with placeholders, and the outputs that go there.
class OutputPattern {
 public:
  /// With no `aovs`, it takes the format's default. Throws a usage Error for a pattern that is malformed or whose
  /// format cannot hold the outputs.
  OutputPattern(std::string pattern, std::string name, std::vector<Aov> aovs);

  /// Where the pattern would give several pictures one name, the output's, the eye's or the frame's is added.
  [[nodiscard]] std::vector<OutputFile> files(size_t frame, bool has_other_frames, std::string_view eye) const;

  [[nodiscard]] const std::vector<Aov>& aovs() const { return aovs_; }
  [[nodiscard]] bool is_video() const { return is_video_; }
  [[nodiscard]] bool numbers_frames() const { return expand("", 0, "").has_frame; }
  [[nodiscard]] bool names_eyes() const { return expand("", 0, "").has_eye; }

  /// The deepest folder that holds all its files.
  [[nodiscard]] std::filesystem::path folder() const;
  /// What all its files' own names start with, without a separator at the end. It may be empty.
  [[nodiscard]] std::string stem() const;

 private:
  struct Expansion {
    std::string text;
    std::vector<size_t> varying;  // where each part starts that is not the same in all files
    bool has_aov = false;
    bool has_frame = false;
    bool has_eye = false;
  };
  [[nodiscard]] Expansion expand(std::string_view aov, size_t frame, std::string_view eye) const;

  std::string pattern_;
  std::string name_;
  std::vector<Aov> aovs_;
  bool is_video_ = false;
  bool is_split_ = false;  // a file for each output
};

/// Says which pictures and videos a job writes.
class OutputPaths {
 public:
  /// `default_stem` serves a job that names no output. Throws as `OutputPattern` does.
  explicit OutputPaths(const Job& job, std::string_view default_stem = "{name}");

  /// Until this is called, the job has one picture. Throws a usage Error for `{eye}` without a stereo pair.
  void set_sequence(bool has_other_frames, std::span<const std::string_view> eyes);

  [[nodiscard]] std::vector<OutputFile> files(PictureId picture) const;
  [[nodiscard]] std::vector<OutputFile> files(PictureId picture, const OutputPattern& pattern) const;

  [[nodiscard]] const std::vector<OutputPattern>& patterns() const { return patterns_; }
  /// Of all patterns, without repeats.
  [[nodiscard]] const std::vector<Aov>& aovs() const { return aovs_; }
  [[nodiscard]] bool has_video() const;
  /// Whether the names ask for a sequence: a video does, and a frame's number.
  [[nodiscard]] bool expects_sequence() const;

 private:
  std::vector<OutputPattern> patterns_;
  std::vector<Aov> aovs_;
  bool has_other_frames_ = false;
  std::vector<std::string_view> eyes_{""};
};

inline bool includes(std::span<const Aov> aovs, Aov aov) { return std::ranges::find(aovs, aov) != aovs.end(); }
inline bool is_lit(std::span<const Aov> aovs) { return includes(aovs, Aov::kColor) || includes(aovs, Aov::kHdr); }

/// Adds those that are not there yet.
void add_aovs(std::vector<Aov>& aovs, std::span<const Aov> more);

}  // namespace svetlo
