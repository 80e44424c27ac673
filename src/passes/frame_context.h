#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "graph/graph.h"
#include "passes/camera_view.h"
#include "passes/frame_history.h"
#include "passes/scene_resources.h"
#include "svetlo/settings.h"

namespace svetlo {

/// What every pass may know about the frame, whatever the size that it runs at. All choices that were left to `auto`
/// have been made.
struct FrameSetup {
  const Settings& settings;
  const SceneResources& scene;

  Lights lights{};
  bool has_wide_lights = false;  // whose penumbrae are noisier than anti-aliasing alone can settle
  PathLights glow{};
  EnvironmentData environment{};  // without the suns that are among the lights
  EnvironmentData background{};
  AlbedoTables tables{};
  bool has_ground = false;
  bool shows_environment = false;
  std::optional<vec3> backdrop;  // sRGB
  double exposure = 0;           // stops

  int samples = 1;
  /// Null unless frames build on each other.
  FrameHistory* history = nullptr;
  Continuity continuity;

  [[nodiscard]] bool is_realtime() const { return settings.quality == Settings::Quality::kRealtime; }
  /// Whether the finished picture is blended over frames.
  [[nodiscard]] bool is_temporal() const { return history != nullptr && settings.aa == Settings::Aa::kTemporal; }
  /// The factor keeps the frames of one seed apart from those of the next. Noise that nothing averages stands still.
  [[nodiscard]] uint32_t seed() const { return settings.seed + (is_temporal() ? continuity.age : 0) * 0x9E3779B9U; }
  /// Jittered samples integrate over the pixel themselves, so each may filter less, and a filtered normal map shades
  /// wrongly. Going below a quarter would read four times the texels again for little gain. A frame that is scaled up
  /// over time needs the finished picture's detail.
  [[nodiscard]] float footprint_scale() const {
    if (settings.aa == Settings::Aa::kOff) return 1;
    const double scale = is_temporal() ? settings.render_scale : 1;
    const double frames = is_temporal() && continuity.is_still ? std::max(continuity.memory / 3, 1.0F) : 1;
    return static_cast<float>(scale * std::max(1 / std::sqrt(samples * frames), 0.25));
  }
  /// The shadow that the environment casts on the ground fades out towards this.
  [[nodiscard]] float ground_radius() const { return static_cast<float>(0.6 * scene.geometry().diameter()); }
  [[nodiscard]] bool denoises() const { return settings.denoiser == Settings::Denoiser::kBuiltin; }
  [[nodiscard]] bool is_hybrid() const { return settings.pipeline == Settings::Pipeline::kHybrid; }
  [[nodiscard]] bool has_shadows() const { return settings.shadows == Settings::Shadows::kTraced && lights.count > 0; }
  [[nodiscard]] bool has_gi() const { return is_hybrid() && settings.gi == Settings::Gi::kTraced; }
  [[nodiscard]] bool has_reflections() const {
    return is_hybrid() && settings.reflections == Settings::Reflections::kTraced;
  }
  /// Rays from each pixel. With GI the probes have their own, and only the ground needs these.
  [[nodiscard]] bool has_occlusion() const {
    return settings.ao == Settings::Ao::kTraced && environment.scale != vec3(0) && (!has_gi() || has_ground);
  }
  /// See traced_share.
  [[nodiscard]] float gloss_falloff() const {
    return has_reflections() ? static_cast<float>(10 / settings.max_roughness.value_or(is_realtime() ? 0.4 : 0.6)) : 0;
  }
  [[nodiscard]] LitScene lit_scene() const {
    return {
        scene.data(), environment, tables, lights, glow, has_shadows() ? 1U : 0U, scene.has_lobe(kLobeGlass) ? 1U : 0U};
  }
};

/// The frame in a picture of one size.
struct FrameContext : FrameSetup {
  const CameraView& camera;
  Buffer<Projection> projections;
  vec2 scale{1};  // this picture's pixels for each of the finished one's

  [[nodiscard]] Size size() const { return camera.size(); }
  [[nodiscard]] View view(ivec2 jitter = {0, 0}) const { return camera.view(projections, jitter); }
  [[nodiscard]] RasterView raster_view(Surfaces surfaces) const {
    return {&scene.geometry(), scene.draw_lists(), camera.projections(), surfaces, camera.frustum()};
  }
  /// From render space to this picture in the previous frame.
  [[nodiscard]] Projection previous_camera() const {
    const Projection& rows = continuity.previous_camera;
    return {rows.x * scale.x, rows.y * scale.y, rows.w, rows.depth};
  }
};

struct Picture {
  ImageId hdr;
  ImageId color;
};

/// One of a frame's samples.
struct Sample {
  int index;
  ivec2 jitter;
  float level_dither;  // see TextureFilter
};

}  // namespace svetlo
