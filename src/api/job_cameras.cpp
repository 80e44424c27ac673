#include "api/job_cameras.h"

#include <algorithm>
#include <charconv>

#include "core/fail.h"
#include "io/cameras/nerf.h"
#include "scene/bounds.h"
#include "scene/framing.h"

namespace svetlo {
namespace {

constexpr int kDefaultSide = 1024;
// A longer lens than the look-at default, as for product photographs.
constexpr double kFramingFov = 30;

Size default_size(const Camera& camera) {
  if (camera.size) return *camera.size;
  const double aspect = camera.aspect.value_or(1);
  const auto shorter = static_cast<int>(std::max(std::round(kDefaultSide / std::max(aspect, 1 / aspect)), 1.0));
  return aspect >= 1 ? Size{kDefaultSide, shorter} : Size{shorter, kDefaultSide};
}

void apply_lens(const CameraOptions& options, Camera& camera) {
  if (!options.fov && !options.ortho) return;
  camera.projection = options.ortho ? Camera::Projection::kOrthographic : Camera::Projection::kVerticalFov;
  camera.extent = options.ortho ? *options.ortho : *options.fov;
}

dvec3 centre_of(const Pose& pose, ThreadPool& pool) {
  const DBox bounds = model_bounds(pose.model(), pool, pose.clip());
  return bounds.empty() ? dvec3(0) : bounds.centre();
}

}  // namespace

std::optional<CameraFault> find_fault(const CameraOptions& o, std::string_view dashes) {
  std::optional<CameraFault> fault;
  const auto refuse = [&](bool clash, std::string_view option, std::string_view message) {
    if (clash && !fault)
      fault = {option, fmt::format("{}{} {}", dashes, option, fmt::format(fmt::runtime(message), dashes))};
  };
  refuse(o.cameras && (o.eye || o.target || o.up || o.orbit || o.camera || o.turntable), "cameras",
         "gives every pose, so it goes with none of {0}eye, {0}target, {0}up, {0}orbit, {0}camera and {0}turntable");
  refuse(o.camera && (o.eye || o.target || o.up || o.orbit), "camera",
         "goes with none of {0}eye, {0}target, {0}up and {0}orbit");
  refuse(o.eye && o.orbit, "eye", "and {0}orbit both place the camera; give one");
  refuse(o.eye && o.eye == o.target, "eye", "and {0}target are the same point");
  refuse(o.fov && o.ortho, "fov", "and {0}ortho both choose the lens; give one");
  refuse(o.fov && !(*o.fov > 0 && *o.fov < 180), "fov", "must be between 0 and 180 degrees");
  refuse(o.ortho && !(*o.ortho > 0), "ortho", "must be more than 0");
  refuse(o.up && to_glm(*o.up) == dvec3(0), "up", "must not be zero");
  refuse(o.turntable && (*o.turntable < 1 || *o.turntable > kMaxTurntableFrames), "turntable",
         "takes 1 to 1000000 frames");
  return fault;
}

CameraOptions with_defaults(CameraOptions options, const CameraOptions& defaults) {
  const auto inherit = [&](auto... members) {
    ((options.*members = options.*members ? options.*members : defaults.*members), ...);
  };
  using O = CameraOptions;
  // A camera that is chosen whole brings its own lens.
  if (options.cameras) return options;
  const bool has_pose = options.eye || options.target || options.up || options.orbit;
  if (!has_pose && !options.camera && !options.turntable) inherit(&O::cameras);
  inherit(&O::turntable);
  if (options.camera) return options;
  if (!has_pose) inherit(&O::camera);
  if (!options.eye && !options.orbit) inherit(&O::eye, &O::orbit);
  if (!options.fov && !options.ortho) inherit(&O::fov, &O::ortho);
  inherit(&O::target, &O::up);
  return options;
}

const Camera& find_camera(const Model& model, const std::string& key) {
  if (const auto named = std::ranges::find(model.cameras, key, &Camera::name); named != model.cameras.end())
    return *named;
  size_t index = model.cameras.size();
  const char* end = key.data() + key.size();
  if (std::from_chars(key.data(), end, index).ptr == end && index < model.cameras.size()) return model.cameras[index];
  fail(ErrorKind::kUsage, "the scene has no camera '{}'; `svetlo info` lists the {} that it has", key,
       model.cameras.size());
}

JobCameras::JobCameras(const Setup& setup, const Pose& pose, ThreadPool& pool) : options_(setup.view) {
  if (options_.cameras) {
    cameras_ = read_nerf_cameras(*options_.cameras);
  } else {
    place_camera(setup, pose, pool);
  }
  for (Camera& camera : cameras_) camera.size = setup.size.value_or(default_size(camera));
}

void JobCameras::place_camera(const Setup& setup, const Pose& pose, ThreadPool& pool) {
  const CameraOptions& options = setup.view;
  const Model& model = pose.model();
  const Vector up = options.up.value_or(Vector{0, 1, 0});
  const bool places_camera = options.eye || options.target || options.up || options.orbit;
  const bool is_in_file = options.camera || (!places_camera && !options.turntable && !model.cameras.empty());
  const bool needs_pivot = !is_in_file || options.turntable;
  pivot_ = options.target ? to_glm(*options.target) : needs_pivot ? centre_of(pose, pool) : dvec3(0);

  Camera& camera = cameras_.emplace_back();
  if (is_in_file) {
    in_file_ = options.camera ? &find_camera(model, *options.camera) - model.cameras.data() : 0;
    camera = model.cameras[*in_file_];  // the picture keeps the shape that the camera has at rest
    return;
  }
  if (options.eye) {
    camera = Camera::look_at(*options.eye, to_vector(pivot_), up);
    return;
  }
  const Orbit orbit = options.orbit.value_or(Orbit());
  // Built level and then raised, so that a view from straight above still follows the azimuth.
  camera = Camera::look_at(to_vector(orbit_direction(orbit.azimuth, 0, to_glm(up))), {0, 0, 0}, up, kFramingFov);
  camera = turned(camera, dvec3(0), to_glm(camera.right), -orbit.elevation);
  apply_lens(options, camera);
  const Size size = setup.size.value_or(default_size(camera));
  const Framing framing{.aspect = 1.0 * size.width / size.height,
                        .fill = setup.stage.ground ? 0.72 : 0.9,  // room for the shadow
                        .pivot = pivot_,
                        .keeps_pivot_central = options.target.has_value(),
                        .turning_axis = options.turntable ? std::optional(to_glm(up)) : std::nullopt,
                        .clip = pose.clip()};
  camera = frame_model(model, camera, framing, pool);
}

std::optional<size_t> JobCameras::count() const {
  if (options_.cameras) return cameras_.size();
  return options_.turntable;
}

Camera JobCameras::at(size_t frame, const Pose& pose) const {
  const Camera& listed = cameras_.at(options_.cameras ? frame : 0);
  Camera camera = in_file_ ? pose.cameras()[*in_file_] : listed;
  camera.size = listed.size;
  apply_lens(options_, camera);
  if (!options_.turntable || frame == 0) return camera;
  return turned(camera, pivot_, to_glm(options_.up.value_or(Vector{0, 1, 0})),
                360.0 * static_cast<double>(frame) / *options_.turntable);
}

}  // namespace svetlo
