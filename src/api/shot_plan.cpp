#include "api/shot_plan.h"

#include <algorithm>

#include "core/fail.h"
#include "scene/environments.h"

namespace svetlo {
namespace {

int choose_path_samples(const Settings& settings) {
  if (settings.time_limit > 0) return 1 << 16;
  return settings.denoiser == Settings::Denoiser::kOff ? 1024 : 128;
}

std::optional<int> samples_whatever_the_scene(const Settings& settings) {
  if (settings.samples) return settings.samples;
  if (settings.quality == Settings::Quality::kRealtime) return 1;
  if (settings.pipeline == Settings::Pipeline::kPath) return choose_path_samples(settings);
  return std::nullopt;
}

}  // namespace

void check_range(double value, double low, double high, std::string_view what) {
  if (!(value >= low && value <= high))
    fail(ErrorKind::kUsage, "{} must be from {:g} to {:g}, not {:g}", what, low, high, value);
}

void check(const Shot& shot) {
  if (shot.size.width < 1 || shot.size.height < 1)
    fail(ErrorKind::kUsage, "a picture cannot be {}x{}", shot.size.width, shot.size.height);
  if (std::max(shot.size.width, shot.size.height) > kMaxPictureSide) {
    fail(ErrorKind::kLimit, "a picture's sides may be at most {} pixels, not {}x{}", kMaxPictureSide, shot.size.width,
         shot.size.height);
  }
  shot.settings.check();
  if (shot.camera.projection == Camera::Projection::kPanorama && is_warped(shot))
    fail(ErrorKind::kUsage, "a panorama is traced: choose --pipeline path, or whitted without --ground");
  for (const double coefficient : shot.camera.intrinsics.distortion)
    check_range(coefficient, -1e9, 1e9, "a coefficient of distortion");
  check_range(shot.stage.environment_intensity, 0, 1e12, "the environment's intensity");
  check_range(shot.stage.environment_rotation, -1e9, 1e9, "the environment's rotation");
  if (const std::optional<Sun>& sun = shot.stage.sun) {
    check_range(glm::length(to_glm(sun->direction)), 1e-30, 1e30, "the length of the sun's direction");
    check_range(sun->intensity, 0, 1e12, "the sun's intensity");
    check_range(sun->angle, 0, 90, "the sun's angle");
  }
}

bool wants(const Shot& shot, Aov aov) { return std::ranges::find(shot.aovs, aov) != shot.aovs.end(); }
bool wants_light(const Shot& shot) { return wants(shot, Aov::kColor) || wants(shot, Aov::kHdr); }
bool traces_paths(const Shot& shot) { return wants_light(shot) && shot.settings.pipeline == Settings::Pipeline::kPath; }

bool is_warped(const Shot& shot) {
  const Settings::Pipeline pipeline = shot.settings.pipeline;
  return wants_light(shot) && shot.camera.is_curved() &&
         (pipeline == Settings::Pipeline::kHybrid || (pipeline == Settings::Pipeline::kWhitted && shot.stage.ground));
}

bool splits_suns(const Settings& settings) {
  return settings.pipeline == Settings::Pipeline::kHybrid && settings.shadows == Settings::Shadows::kTraced;
}

bool bounces_light(const Settings& settings) {
  return settings.pipeline == Settings::Pipeline::kPath ||
         (settings.pipeline == Settings::Pipeline::kHybrid && settings.gi == Settings::Gi::kTraced);
}

Size scale_size(Size size, double scale) {
  const int height = static_cast<int>(std::ceil(size.height * scale - 1e-9));
  return {static_cast<int>(divide_up(int64_t{size.width} * height, int64_t{size.height})), height};
}

MaterialDetail choose_detail(const Shot& shot) {
  if (wants_light(shot)) return MaterialDetail::kAll;
  if (wants(shot, Aov::kAlbedo)) return MaterialDetail::kColors;
  return wants(shot, Aov::kNormal) || wants(shot, Aov::kCameraNormal) ? MaterialDetail::kNormals
                                                                      : MaterialDetail::kCutOuts;
}

// The denoiser borrows from neighbours on the same surface, and geometry as fine as the pixels has none to lend.
int choose_samples(const Shot& shot, uint64_t placed_triangles) {
  const double triangles_per_pixel = static_cast<double>(placed_triangles) / shot.size.width / shot.size.height;
  return samples_whatever_the_scene(shot.settings)
      .value_or(triangles_per_pixel < 0.25 ? 8
                : triangles_per_pixel < 4  ? 16
                                           : 32);
}

// Those of a still frame where it has a usual number, so that a matte fits its edges.
int choose_matte_samples(const Shot& shot, uint64_t placed_triangles) {
  return shot.settings.aa == Settings::Aa::kOff ? 1 : std::clamp(choose_samples(shot, placed_triangles), 8, 64);
}

std::optional<BvhOptions> choose_bvh(const Shot& shot, const Model& model) {
  const Settings& settings = shot.settings;
  // A curved lens traces its labels, which show the same triangles in every pipeline.
  const bool is_curved = shot.camera.is_curved();
  if (!wants_light(shot)) return is_curved ? std::optional(BvhOptions()) : std::nullopt;
  if (settings.pipeline == Settings::Pipeline::kHybrid) {
    const bool has_shadows = settings.shadows == Settings::Shadows::kTraced &&
                             (shot.stage.sun || !model.lights.empty() || shot.stage.environment.source()->make_map);
    const bool traces = is_curved || has_shadows || settings.ao == Settings::Ao::kTraced ||
                        settings.gi == Settings::Gi::kTraced || settings.reflections == Settings::Reflections::kTraced;
    return traces ? std::optional(BvhOptions()) : std::nullopt;
  }
  // The better tree repays its time from about this many paths for each triangle.
  constexpr double kPathsPerTriangle = 10;
  double triangles = 0;
  for (const Mesh& mesh : model.meshes) {
    for (const Primitive& primitive : mesh.primitives) triangles += static_cast<double>(primitive.indices.size()) / 3;
  }
  const double paths =
      traces_paths(shot) ? 1.0 * shot.size.width * shot.size.height * *samples_whatever_the_scene(settings) : 0;
  return BvhOptions{.is_thorough = paths > kPathsPerTriangle * triangles, .has_exact_shapes = !is_curved};
}

}  // namespace svetlo
