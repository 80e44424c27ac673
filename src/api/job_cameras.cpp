#include "api/job_cameras.h"

#include <algorithm>
#include <charconv>

#include "core/fail.h"
#include "core/parse.h"
#include "scene/bounds.h"
#include "scene/framing.h"
#include "scene/transforms.h"

namespace svetlo {
namespace {

using Projection = Camera::Projection;

constexpr int kDefaultSide = 1024;
// A longer lens than the look-at default, as for product photographs.
constexpr double kFramingFov = 30;

std::vector<std::string_view> given(std::initializer_list<std::pair<std::string_view, bool>> options) {
  std::vector<std::string_view> names;
  for (const auto& [name, is_given] : options) {
    if (is_given) names.push_back(name);
  }
  return names;
}

std::vector<std::string_view> lenses_of(const CameraOptions& o) {
  return given({{"fov", o.fov.has_value()},
                {"ortho", o.ortho.has_value()},
                {"intrinsics", o.intrinsics.has_value()},
                {"panorama", o.panorama}});
}

// Keys beside a fixed eye only aim and zoom the camera.
std::vector<std::string_view> places_of(const CameraOptions& o) {
  return given({{"key", !o.keys.empty() && !o.eye},
                {"eye", o.eye.has_value()},
                {"orbit", o.orbit.has_value()},
                {"camera", o.camera.has_value()},
                {"cameras", o.cameras.has_value()},
                {"views", o.views.has_value()}});
}

bool is_keyed(const CameraOptions& options, auto field) {
  return std::ranges::any_of(options.keys, [&](const CameraKey& key) { return (key.*field).has_value(); });
}

// Keeps the first fault that it is told of.
struct FaultFinder {
  std::string_view dashes;
  std::optional<CameraFault> fault;

  void refuse(bool is_wrong, std::string_view option, std::string_view message) {
    if (is_wrong && !fault)
      fault = {option, fmt::format("{}{} {}", dashes, option, fmt::format(fmt::runtime(message), dashes))};
  }

  void allow_one(const std::vector<std::string_view>& options, std::string_view purpose) {
    if (options.size() > 1) refuse(true, options[0], fmt::format("and {{0}}{} both {}; give one", options[1], purpose));
  }

  // Of the options or a key.
  void check_look(const auto& o) {
    refuse(o.eye && o.eye == o.target, "eye", "and {0}target are the same point");
    refuse(o.fov && !(*o.fov > 0 && *o.fov < 180), "fov", "must be between 0 and 180 degrees");
    refuse(o.up && to_glm(*o.up) == dvec3(0), "up", "must not be zero");
  }

  void check_lens(const CameraOptions& o) {
    allow_one(lenses_of(o), "choose the lens");
    refuse(o.ortho && !(*o.ortho > 0), "ortho", "must be more than 0");
    refuse(o.fisheye && !o.intrinsics, "fisheye", "needs {0}intrinsics");
    refuse(o.stereo && !(*o.stereo > 0), "stereo", "must be more than 0");
    if (!o.intrinsics) return;
    const std::vector<double>& k = *o.intrinsics;
    refuse(std::ranges::count(kIntrinsicsCounts, k.size()) == 0, "intrinsics",
           "takes FX,FY,CX,CY and then 0, 4, 5 or 8 coefficients of distortion");
    refuse(o.fisheye && k.size() > 8, "intrinsics", "of a fisheye have 0 or 4 coefficients of distortion");
    refuse(k.size() > 1 && !(k[0] > 0 && k[1] > 0), "intrinsics", "must have focal lengths of more than 0");
  }

  void check_keys(const CameraOptions& o) {
    if (o.keys.empty()) return;
    refuse(o.turntable.has_value(), "key", "and {0}turntable both move the camera; give one");
    refuse(!o.eye && !is_keyed(o, &CameraKey::eye), "key", "needs an eye, in a key or for them all");
    for (const std::string_view option : given({{"eye", o.eye && is_keyed(o, &CameraKey::eye)},
                                                {"target", o.target && is_keyed(o, &CameraKey::target)},
                                                {"up", o.up && is_keyed(o, &CameraKey::up)}}))
      refuse(true, option, "is given in keys too; give one or the other");
    for (const std::string_view lens : lenses_of(o))
      refuse(is_keyed(o, &CameraKey::fov), lens, "and the keys' fov both choose the lens; give one");
    for (const CameraKey* previous = nullptr; const CameraKey& key : o.keys) {
      if (!fault) fault = find_fault(key, std::exchange(previous, &key));
    }
  }
};

Size default_size(const Camera& camera) {
  if (camera.size) return *camera.size;
  const double aspect = camera.aspect.value_or(1);
  const auto shorter = static_cast<int>(std::max(std::round(kDefaultSide / std::max(aspect, 1 / aspect)), 1.0));
  return aspect >= 1 ? Size{kDefaultSide, shorter} : Size{shorter, kDefaultSide};
}

// The camera has its size.
void apply_lens(const CameraOptions& options, Camera& camera) {
  if (options.fov || options.ortho) {
    camera.projection = options.ortho ? Projection::kOrthographic : Projection::kVerticalFov;
    camera.extent = options.ortho ? *options.ortho : *options.fov;
  } else if (options.intrinsics) {
    const std::vector<double>& k = *options.intrinsics;
    camera.projection = Projection::kCalibrated;
    camera.intrinsics = {k[0], k[1], k[2] + 0.5, k[3] + 0.5, *camera.size, {}, options.fisheye};
    std::copy(k.begin() + 4, k.end(), camera.intrinsics.distortion.begin());
  } else if (options.panorama) {
    camera.projection = Projection::kPanorama;
  }
}

void fit_to_picture(const Setup& setup, Camera& camera) {
  const bool becomes_panorama = setup.view.panorama && camera.projection != Projection::kPanorama;
  camera.size = setup.size.value_or(default_size(becomes_panorama ? Camera{.aspect = 2} : camera));
  apply_lens(setup.view, camera);
}

dvec3 centre_of(const Pose& pose, ThreadPool& pool) {
  const DBox bounds = model_bounds(pose.model(), pool, pose.clip());
  return bounds.empty() ? dvec3(0) : bounds.centre();
}

dmat3 axes_of(const Camera& camera) { return {to_glm(camera.right), to_glm(camera.up), to_glm(camera.forward)}; }

void turn_to(Camera& camera, const dvec3& forward, const dvec3& up) {
  const Camera axes = Camera::look_at({0, 0, 0}, to_vector(forward), to_vector(up));
  camera.right = axes.right;
  camera.up = axes.up;
  camera.forward = axes.forward;
}

// A tilted panorama has a wavy horizon.
void level(Camera& camera, const dvec3& up) {
  const Camera upright = Camera::look_at({0, 0, 0}, camera.forward, to_vector(up));
  turn_to(camera, glm::cross(up, to_glm(upright.right)), up);
}

}  // namespace

std::vector<double> parse_intrinsics(std::string_view text, std::string_view what) {
  std::string form = "FX,FY,CX,CY";
  for (auto commas = std::ranges::count(text, ','); commas > 3; --commas) form += ",D";
  return parse_numbers(text, ',', form, what);
}

std::optional<CameraFault> find_fault(const CameraOptions& o, std::string_view dashes) {
  FaultFinder finder{dashes};
  finder.allow_one(places_of(o), "place the camera");
  finder.refuse(o.cameras && (o.target || o.up || o.turntable), "cameras",
                "gives every pose, so it goes with none of {0}target, {0}up and {0}turntable");
  finder.refuse(o.camera && (o.target || o.up), "camera", "goes with neither {0}target nor {0}up");
  finder.refuse(o.views && o.turntable, "views", "and {0}turntable both move the camera; give one");
  for (const auto& [option, count] : {std::pair("turntable", o.turntable), std::pair("views", o.views)})
    finder.refuse(count && (*count < 1 || *count > kMaxViews), option, "takes 1 to 1000000 frames");
  finder.check_look(o);
  finder.check_lens(o);
  finder.check_keys(o);
  return finder.fault;
}

std::optional<CameraFault> find_fault(const CameraKey& key, const CameraKey* previous) {
  FaultFinder finder;
  finder.refuse(previous != nullptr && !(key.time > previous->time), "time", "must be later than the key's before it");
  finder.check_look(key);
  return finder.fault;
}

CameraOptions with_defaults(CameraOptions options, const CameraOptions& defaults) {
  const auto inherit = [&](auto... members) {
    ((options.*members = options.*members ? options.*members : defaults.*members), ...);
  };
  using O = CameraOptions;
  if (!options.ortho && !options.panorama) inherit(&O::stereo);
  if (!options.cameras && !options.views && options.keys.empty()) inherit(&O::turntable);
  // A camera that is chosen whole brings its own lens.
  if (options.cameras || options.camera) return options;

  const bool has_lens = !lenses_of(options).empty() || is_keyed(options, &CameraKey::fov);
  if (places_of(options).empty()) {
    const bool is_aimed = options.target || options.up;
    inherit(&O::eye, &O::orbit);
    if (!is_aimed) inherit(&O::camera);
    if (!is_aimed && !options.turntable) inherit(&O::cameras);
    if (!options.turntable) inherit(&O::views);
    if (!options.turntable) options.keys = defaults.keys;
    for (CameraKey& key : options.keys) {
      if (options.target) key.target.reset();
      if (options.up) key.up.reset();
      if (has_lens) key.fov.reset();
    }
  }
  if (!has_lens) inherit(&O::fov, &O::ortho, &O::intrinsics, &O::fisheye, &O::panorama);
  if (!is_keyed(options, &CameraKey::target)) inherit(&O::target);
  if (!is_keyed(options, &CameraKey::up)) inherit(&O::up);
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

JobCameras::JobCameras(const Setup& setup, const Pose& pose, ThreadPool& pool)
    : options_(setup.view),
      up_(direction_of(to_glm(options_.up.value_or(Vector{}))).value_or(pose.model().up)),
      seed_(setup.settings.seed) {
  if (const auto fault = find_fault(options_, "--")) fail(ErrorKind::kUsage, "{}", fault->message);
  list_ = options_.cameras ? read_cameras(*options_.cameras, pose.model(), setup.size)
                           : CameraList{{place_camera(setup, pose, pool)}};
  for (Camera& camera : list_.cameras) {
    fit_to_picture(setup, camera);
    if (options_.stereo && !camera.intrinsics_for(*camera.size))
      fail(ErrorKind::kUsage, "--stereo needs a perspective lens, not an orthographic view or a panorama");
  }
}

Camera JobCameras::place_camera(const Setup& setup, const Pose& pose, ThreadPool& pool) {
  const Model& model = pose.model();
  const bool is_unsaid = places_of(options_).empty() && !options_.target && !options_.up && !options_.turntable;
  const bool is_in_file = options_.camera || (is_unsaid && setup.prefers_own_camera && !model.cameras.empty());
  const bool needs_pivot = !is_in_file || options_.turntable;
  pivot_ = options_.target ? to_glm(*options_.target) : needs_pivot ? centre_of(pose, pool) : dvec3(0);

  if (is_in_file) {
    in_file_ = options_.camera ? &find_camera(model, *options_.camera) - model.cameras.data() : 0;
    return model.cameras[*in_file_];  // the picture keeps the shape that the camera has at rest
  }
  if (!options_.keys.empty()) {
    path_.emplace(options_.keys, CameraKey{0, options_.eye, to_vector(pivot_), to_vector(up_), Camera().extent});
    return {};
  }
  const bool is_aimed = options_.target || options_.orbit || options_.views;
  if (options_.panorama && !is_aimed && (options_.eye || !is_solid_at(model, pivot_, pool))) {
    Camera camera{.eye = options_.eye.value_or(to_vector(pivot_))};
    turn_to(camera, -orbit_direction(0, 0, up_), up_);
    return camera;
  }
  if (options_.eye) return Camera::look_at(*options_.eye, to_vector(pivot_), to_vector(up_));
  return frame_automatically(setup, pose, pool);
}

Camera JobCameras::frame_automatically(const Setup& setup, const Pose& pose, ThreadPool& pool) const {
  const Orbit orbit = options_.orbit.value_or(options_.panorama ? Orbit{0, 0} : Orbit());
  Camera camera{.extent = kFramingFov};
  // Built level and then raised, so that a view from straight above still follows the azimuth.
  turn_to(camera, -orbit_direction(orbit.azimuth, 0, up_), up_);
  camera = turned(camera, dvec3(0), to_glm(camera.right), -orbit.elevation);
  fit_to_picture(setup, camera);
  const Framing framing{.aspect = 1.0 * camera.size->width / camera.size->height,
                        .fill = setup.stage.ground ? 0.72 : 0.9,  // room for the shadow
                        .pivot = pivot_,
                        .keeps_pivot_central = options_.target.has_value(),
                        .turning_axis = options_.turntable ? std::optional(up_) : std::nullopt,
                        .turns_freely = options_.views.has_value(),
                        .baseline = options_.stereo.value_or(0),
                        .clip = pose.clip()};
  return frame_model(pose.model(), camera, framing, pool);
}

std::optional<size_t> JobCameras::count() const {
  if (options_.cameras) return list_.cameras.size();
  return options_.views ? options_.views : options_.turntable;
}

std::span<const std::string_view> JobCameras::eyes() const {
  static constexpr std::array<std::string_view, 3> kNames{"", "left", "right"};
  return options_.stereo ? std::span(kNames).subspan(1, 2) : std::span(kNames).subspan(0, 1);
}

const Camera& JobCameras::listed(int64_t frame) const {
  return list_.cameras[std::clamp<int64_t>(frame, 0, std::ssize(list_.cameras) - 1)];
}

// The pivot keeps its place in the camera's own space.
Camera JobCameras::view_on_sphere(int64_t frame) const {
  Camera camera = listed(0);
  const dvec3 offset = (to_glm(camera.eye) - pivot_) * axes_of(camera);
  turn_to(camera, -spread_direction(std::clamp<int64_t>(frame, 0, *options_.views - 1), *options_.views, seed_), up_);
  camera.eye = to_vector(pivot_ + axes_of(camera) * offset);
  return camera;
}

Camera JobCameras::at(int64_t frame, double time, size_t eye, const Pose& pose) const {
  Camera camera = options_.views ? view_on_sphere(frame) : listed(frame);
  if (in_file_ || path_) {
    camera = in_file_ ? pose.cameras()[*in_file_] : path_->at(time);
    camera.size = listed(0).size;
    apply_lens(options_, camera);
    if (in_file_ && options_.panorama) level(camera, up_);
  }
  if (const int64_t steps = options_.turntable.value_or(1); frame % steps != 0)
    camera =
        turned(camera, pivot_, up_, 360.0 * static_cast<double>((frame + steps) % steps) / static_cast<double>(steps));
  if (options_.stereo)
    camera.eye = to_vector(to_glm(camera.eye) + to_glm(camera.right) * *options_.stereo * (eye == 0 ? -0.5 : 0.5));
  return camera;
}

}  // namespace svetlo
