#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace svetlo {

/// How a frame is rendered. `setting_table` gives each member's key and meaning; an empty optional is `auto`.
struct Settings {
  enum class Pipeline { kHybrid, kWhitted, kPath };
  enum class Quality { kHigh, kRealtime };
  enum class Shadows { kTraced, kOff };
  enum class Gi { kTraced, kOff };
  enum class Reflections { kTraced, kOff };
  enum class Ao { kTraced, kOff };
  enum class Aa { kTemporal, kOff };
  enum class Denoiser { kBuiltin, kOidn, kOff };
  enum class CameraAxes { kOpenGl, kOpenCv };
  enum class LabelledGlass { kSolid, kClear };
  enum class ToneMap { kNeutral, kAces, kAgx, kNone };

  Pipeline pipeline = Pipeline::kHybrid;
  Quality quality = Quality::kHigh;
  Shadows shadows = Shadows::kTraced;
  std::optional<double> lamp_radius;
  Gi gi = Gi::kTraced;
  Reflections reflections = Reflections::kTraced;
  std::optional<double> max_roughness;
  int reflection_bounces = 3;
  std::optional<int> reflection_samples;
  Ao ao = Ao::kTraced;
  std::optional<double> ao_radius;
  Aa aa = Aa::kTemporal;
  double render_scale = 1;
  std::optional<int> samples;
  std::optional<int> bounces;
  double max_noise = 0.02;
  double time_limit = 0;
  uint32_t seed = 0;
  Denoiser denoiser = Denoiser::kBuiltin;
  std::optional<int> anisotropy;
  double f_stop = 0;
  std::optional<double> focus;
  ToneMap tonemap = ToneMap::kNeutral;
  std::optional<double> exposure;
  double labels_min_opacity = 0.5;
  LabelledGlass labels_glass = LabelledGlass::kSolid;
  CameraAxes labels_camera_axes = CameraAxes::kOpenGl;

  bool operator==(const Settings&) const = default;

  /// Throws `Error` for an unknown key or a value that it does not take.
  void set(std::string_view key, std::string_view value);
  [[nodiscard]] std::string get(std::string_view key) const;
  /// Throws `Error` if a member was assigned a value outside its range, or one that the pipeline cannot honour.
  void check() const;
  /// The keys that were changed from their defaults, but mean nothing to the pipeline.
  [[nodiscard]] std::vector<std::string> without_effect() const;
};

struct SettingInfo {
  std::string key;
  std::string type;  ///< "choice", "integer" or "number"
  std::string default_value;
  std::string range;
  std::string meaning;
};

std::span<const SettingInfo> setting_table();

}  // namespace svetlo
