#include "svetlo/settings.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "core/edit_distance.h"
#include "core/fail.h"
#include "core/parse.h"
#include "kernels/params/path.h"

namespace svetlo {
namespace {

struct Entry {
  SettingInfo info;
  std::function<void(Settings&, std::string_view)> set;
  std::function<std::string(const Settings&)> get;
  std::vector<Settings::Pipeline> pipelines;  // that heed it; none: all

  Entry only_in(std::vector<Settings::Pipeline> some) && {
    pipelines = std::move(some);
    return std::move(*this);
  }
};

template <class Enum>
Entry choice(const char* key, Enum Settings::* member, const std::vector<std::string>& names, const char* meaning) {
  const std::string range = fmt::format("{}", fmt::join(names, ", "));
  return {{key, "choice", "", range, meaning},
          [=](Settings& settings, std::string_view value) {
            const auto found = std::ranges::find(names, lower_case(value));
            if (found == names.end()) fail(ErrorKind::kUsage, "{} cannot be '{}'; it takes {}", key, value, range);
            settings.*member = static_cast<Enum>(found - names.begin());
          },
          [=](const Settings& settings) { return names.at(static_cast<size_t>(settings.*member)); }};
}

template <class Member, class Number>
Entry number(const char* key, Member Settings::* member, Number low, Number high, const char* meaning) {
  constexpr bool kHasAuto = !std::is_same_v<Member, Number>;
  const std::string range = fmt::format("{}{} to {}", kHasAuto ? "auto, or " : "", low, high);
  return {{key, std::is_integral_v<Number> ? "integer" : "number", "", range, meaning},
          [=](Settings& settings, std::string_view text) {
            if (kHasAuto && lower_case(text) == "auto") {
              settings.*member = Member();
              return;
            }
            const double value = parse_number(text, key);
            if (value < low || value > high || (std::is_integral_v<Number> && value != std::floor(value))) {
              fail(ErrorKind::kUsage, "{} cannot be {}; it takes {}", key, text, range);
            }
            settings.*member = static_cast<Number>(value);
          },
          [=](const Settings& settings) {
            const std::optional<Number> value = settings.*member;
            return value ? fmt::format("{}", *value) : "auto";
          }};
}

const std::vector<Entry>& entries() {
  using S = Settings;
  using enum S::Pipeline;
  static const std::vector<Entry> table{
      choice("pipeline", &S::pipeline, {"hybrid", "whitted", "path"},
             "hybrid: rasterised visibility, deferred shading, traced effects; whitted: hard shadows, mirrors and "
             "refraction; path: the ground truth"),
      choice("quality", &S::quality, {"high", "realtime"},
             "high: each frame converges by itself; realtime: one pass a frame, reusing earlier frames"),
      choice("shadows", &S::shadows, {"traced", "off"}, "shadows of the sun and of lamps").only_in({kHybrid, kWhitted}),
      number("shadows.lamp_radius", &S::lamp_radius, 0.0, 1e9,
             "size of point and spot lights, in scene units; auto: 1/20 of the gap to a surface, up to 1/200 of the "
             "scene"),
      choice("gi", &S::gi, {"traced", "off"}, "bounced light; off: the environment alone lights diffuse surfaces")
          .only_in({kHybrid}),
      choice("reflections", &S::reflections, {"traced", "off"},
             "reflections and refraction; off: the environment alone is reflected, and glass bends nothing")
          .only_in({kHybrid}),
      number("reflections.max_roughness", &S::max_roughness, 0.01, 1.0,
             "rougher surfaces get no reflection rays, and reflect the light that gi has gathered; auto: 0.6, or 0.4 "
             "in realtime")
          .only_in({kHybrid}),
      number("reflections.bounces", &S::reflection_bounces, 1, 16, "most reflections in a row").only_in({kHybrid}),
      number("reflections.samples", &S::reflection_samples, 1, 256,
             "rays for each sample of a pixel; auto: 1 for mirrors and glass, else 1 for every four pixels")
          .only_in({kHybrid}),
      choice("ao", &S::ao, {"traced", "off"}, "short rays that darken creases and contacts").only_in({kHybrid}),
      number("ao.radius", &S::ao_radius, 0.0, 1e9,
             "distance, in scene units, at which a surface stops occluding; auto: 1/5 of the scene, or with gi a few "
             "dozen pixels")
          .only_in({kHybrid}),
      choice("aa", &S::aa, {"temporal", "off"},
             "temporal: jittered samples, over frames in realtime; off: pixel centres"),
      number("render_scale", &S::render_scale, 0.25, 1.0,
             "renders a smaller frame and scales it up; in realtime, earlier frames give back the detail"),
      number(
          "samples", &S::samples, 1, 1 << 20,
          "samples for each pixel; auto: 8, up to 32 as triangles outnumber pixels, or 1 in realtime; for paths, the "
          "most that a pixel gets"),
      number("samples.max_noise", &S::max_noise, 0.0, 1.0,
             "a pixel gets no more samples once its noise is below this share of a typical brightness; 0: all get all")
          .only_in({kPath}),
      number("bounces", &S::bounces, 0, 1024,
             "scattering events after the first hit; auto: unlimited for paths, 8 for whitted")
          .only_in({kWhitted, kPath}),
      number("time_limit", &S::time_limit, 0.0, 1e7, "seconds after which a frame takes no more samples; 0: none")
          .only_in({kPath}),
      number("seed", &S::seed, 0U, 0xFFFFFFFFU, "chooses the random numbers"),
      choice("denoiser", &S::denoiser, {"builtin", "oidn", "off"},
             "filters noise; oidn is Open Image Denoise, for paths; off with fixed samples is the plain estimator"),
      number("textures.anisotropy", &S::anisotropy, 1, 16,
             "most trilinear probes in a texture lookup; auto: 8, or 1 in realtime")
          .only_in({kHybrid}),
      number("dof.f_stop", &S::f_stop, 0.0, 1000.0, "of a full-frame camera in a scene of metres; 0: a pinhole")
          .only_in({kPath}),
      number("dof.focus", &S::focus, 1e-9, 1e12, "the depth that is sharp; auto: that of the picture's centre")
          .only_in({kPath}),
      choice("tonemap", &S::tonemap, {"neutral", "aces", "agx", "none"},
             "curve from radiance to colour; neutral is Khronos PBR Neutral"),
      number("exposure", &S::exposure, -64.0, 64.0,
             "stops; auto: 0 unless the picture would be plainly too dark or too bright, held over a sequence"),
      number("labels.min_opacity", &S::labels_min_opacity, 0.001, 1.0,
             "opacity from which a blended surface shows in labels"),
      choice("labels.glass", &S::labels_glass, {"solid", "clear"},
             "whether labels show glass, or what is straight behind it"),
      choice("labels.camera_axes", &S::labels_camera_axes, {"opengl", "opencv"},
             "of camera_normal; opengl: y up, z towards the camera; opencv: y down, z away"),
  };
  return table;
}

const Entry& find_entry(std::string_view written) {
  const std::string key = lower_case(written);
  const Entry& nearest =
      *std::ranges::min_element(entries(), {}, [&](const Entry& entry) { return edit_distance(key, entry.info.key); });
  if (nearest.info.key == key) return nearest;
  const bool is_typo = edit_distance(key, nearest.info.key) <= 2;
  fail(ErrorKind::kUsage, "there is no setting '{}'; {}", key,
       is_typo ? fmt::format("did you mean '{}'?", nearest.info.key) : "`svetlo settings` lists them");
}

}  // namespace

void Settings::set(std::string_view key, std::string_view value) { find_entry(key).set(*this, value); }

std::string Settings::get(std::string_view key) const { return find_entry(key).get(*this); }

void Settings::check() const {
  Settings copy;
  for (const Entry& entry : entries()) entry.set(copy, entry.get(*this));
  if (pipeline == Pipeline::kPath) return;
  // These put every sample in one graph, and Whitted's rays wait on a stack.
  constexpr int kMaxSamples = 4096;
  if (samples > kMaxSamples) fail(ErrorKind::kUsage, "only the path pipeline takes more than {} samples", kMaxSamples);
  if (pipeline == Pipeline::kWhitted && bounces > kMaxWhittedBounces)
    fail(ErrorKind::kUsage, "the whitted pipeline takes at most {} bounces", kMaxWhittedBounces);
  if (denoiser == Denoiser::kOidn) fail(ErrorKind::kUsage, "denoiser=oidn is for the path pipeline");
}

std::vector<std::string> Settings::without_effect() const {
  std::vector<std::string> keys;
  for (const Entry& entry : entries()) {
    if (!entry.pipelines.empty() && std::ranges::count(entry.pipelines, pipeline) == 0 &&
        entry.get(*this) != entry.get({}))
      keys.push_back(entry.info.key);
  }
  return keys;
}

std::span<const SettingInfo> setting_table() {
  static const std::vector<SettingInfo> table = [] {
    std::vector<SettingInfo> infos;
    for (const Entry& entry : entries()) infos.emplace_back(entry.info).default_value = entry.get({});
    return infos;
  }();
  return table;
}

}  // namespace svetlo
