// NeRF's transforms.json, with what nerfstudio and instant-ngp add to it.
#include <algorithm>
#include <array>

#include "io/cameras/formats.h"
#include "io/file.h"
#include "io/json.h"
#include "io/json_string.h"
#include "io/pose.h"

namespace svetlo {
namespace {

using Keys = std::array<std::string_view, 8>;

// In the order of `Intrinsics::distortion`, so a fisheye has only the first four of its own.
constexpr Keys kPinholeKeys{"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};
constexpr Keys kFisheyeKeys{"k1", "k2", "k3", "k4", "p1", "p2", "k5", "k6"};
// nerfstudio's `distortion_params` follow the second order, for any model.
constexpr size_t kListedCoefficients = 6;

constexpr std::array<std::string_view, 6> kPinholeModels{"PINHOLE",     "SIMPLE_PINHOLE", "OPENCV",
                                                         "FULL_OPENCV", "RADIAL",         "SIMPLE_RADIAL"};
constexpr std::array<std::string_view, 3> kFisheyeModels{"OPENCV_FISHEYE", "RADIAL_FISHEYE", "SIMPLE_RADIAL_FISHEYE"};

/// A frame's lens: its own fields, else the whole file's.
struct Lens {
  Json frame;
  Json root;

  Json operator[](std::string_view key) const { return !frame[key] && root[key] ? root[key] : frame[key]; }

  [[nodiscard]] std::string_view model() const { return (*this)["camera_model"].text_or("OPENCV"); }

  [[nodiscard]] Json coefficient(std::string_view key) const {
    const size_t index = std::ranges::find(kFisheyeKeys, key) - kFisheyeKeys.begin();
    const Json list = (*this)["distortion_params"];
    return !frame[key] && index < list.size() ? list.at(index) : (*this)[key];
  }
};

Size read_size(const Lens& lens) {
  return {checked_side(lens["w"].number(), lens["w"].location()),
          checked_side(lens["h"].number(), lens["h"].location())};
}

void read_distortion(const Lens& lens, Intrinsics& k) {
  k.is_fisheye = std::ranges::count(kFisheyeModels, lens.model()) > 0 || lens["is_fisheye"].flag();
  if (!k.is_fisheye && lens.model() != "ORTHOPHOTO" && std::ranges::count(kPinholeModels, lens.model()) == 0)
    lens["camera_model"].reject("the camera model {} is not supported", lens.model());
  if (const Json list = lens["distortion_params"]; list.size() > kListedCoefficients)
    list.reject("must be k1, k2, k3, k4, p1 and p2, not {} numbers", list.size());

  for (size_t index = 0; index < k.distortion.size(); ++index) {
    const Json coefficient = lens.coefficient((k.is_fisheye ? kFisheyeKeys : kPinholeKeys)[index]);
    k.distortion[index] = coefficient.number_or(0);
    if (k.is_fisheye && index >= 4 && k.distortion[index] != 0) coefficient.reject("a fisheye has only k1 to k4");
  }
  // OpenCV's k4 divides, and comes with k5 and k6.
  const Json k4 = lens.coefficient("k4");
  if (!k.is_fisheye && k4.number_or(0) != 0 && lens.model() != "FULL_OPENCV" && !lens["k5"] && !lens["k6"])
    k4.reject("nerfstudio's fourth radial term is not supported; for OpenCV's k4, set camera_model to FULL_OPENCV");
}

Camera read_lens(const Lens& lens) {
  const bool has_size = lens["w"] || lens["h"];
  if (lens.model() == "EQUIRECTANGULAR" || lens["equirectangular"].flag() || lens["latlong"].flag()) {
    return {.projection = Camera::Projection::kPanorama,
            .aspect = 2,
            .size = has_size ? std::optional(read_size(lens)) : std::nullopt};
  }
  Intrinsics k;
  read_distortion(lens, k);
  // instant-ngp writes both forms, and the calibration says more. A frame's own angle still beats the file's lens.
  if (lens.frame["fl_x"] || (lens.root["fl_x"] && !lens.frame["camera_angle_x"])) {
    k.size = read_size(lens);
    k.fx = lens["fl_x"].positive();
    k.fy = lens[lens["fl_y"] ? "fl_y" : "fl_x"].positive();
    k.cx = lens["cx"].number_or(k.size.width / 2.0);
    k.cy = lens["cy"].number_or(k.size.height / 2.0);
    return calibrated_camera(k);
  }
  if (!lens["camera_angle_x"]) lens.frame.reject("needs camera_angle_x or fl_x, here or at the top of the file");
  Camera camera{.projection = Camera::Projection::kHorizontalFov, .extent = read_field_of_view(lens["camera_angle_x"])};
  const bool is_plain = k == Intrinsics();
  if (has_size || !is_plain) camera.size = read_size(lens);
  if (is_plain) return camera;
  Intrinsics bent = *camera.intrinsics_for(*camera.size);
  bent.distortion = k.distortion;
  bent.is_fisheye = k.is_fisheye;
  return calibrated_camera(bent);
}

// Its focal lengths are pixels for a unit of length.
Camera as_orthographic(Camera camera, const Lens& lens) {
  const Intrinsics k = std::exchange(camera.intrinsics, {});
  if (k.fx == 0 || k.fx != k.fy || k.distortion != Intrinsics().distortion)
    lens["camera_model"].reject("ORTHOPHOTO needs fl_x, square pixels and no distortion");
  const dvec2 shift = dvec2(k.size.width / 2.0 - k.cx, k.cy - k.size.height / 2.0) / k.fx;
  camera.eye = to_vector(to_glm(camera.eye) + to_glm(camera.right) * shift.x + to_glm(camera.up) * shift.y);
  camera.projection = Camera::Projection::kOrthographic;
  camera.extent = k.size.height / k.fy;
  return camera;
}

dmat4 read_pose(const Json& field) {
  if (!field) field.reject("is missing");
  if (field.size() != 3 && field.size() != 4) field.reject("must have 3 or 4 rows, not {}", field.size());
  dmat4 rows(1);
  for (const Json& row : field.items()) row.read_numbers(&rows[static_cast<int>(row.index())].x, 4);
  const dmat4 pose = checked_affine(glm::transpose(rows), field);
  check_axes(dmat3(pose), field);
  return pose;
}

// The members that describe it, each followed by a comma.
std::string encode_lens(const Camera& camera) {
  const Size size = *camera.size;
  const std::optional<Intrinsics> calibration = camera.intrinsics_for(size);
  const bool is_panorama = camera.projection == Camera::Projection::kPanorama;
  const dvec2 focal = is_panorama ? dvec2(size.width / 2.0, size.height) : dvec2(size.height / camera.extent);
  const Intrinsics k = calibration.value_or(Intrinsics{focal.x, focal.y, size.width / 2.0, size.height / 2.0});
  const bool divides = k.distortion[5] != 0 || k.distortion[6] != 0 || k.distortion[7] != 0;

  std::string_view model = k.is_fisheye ? "OPENCV_FISHEYE" : divides ? "FULL_OPENCV" : "OPENCV";
  if (!calibration) model = is_panorama ? "EQUIRECTANGULAR" : "ORTHOPHOTO";
  std::string text =
      fmt::format(R"("camera_model": "{}", "w": {}, "h": {}, "fl_x": {}, "fl_y": {}, "cx": {}, "cy": {},)", model,
                  size.width, size.height, k.fx, k.fy, k.cx, k.cy);
  if (!calibration) return text;
  if (k.is_fisheye) text += R"( "is_fisheye": true,)";
  // The first NeRF reads nothing else, so it is given only where it says all.
  if (k == Intrinsics{k.fx, k.fx, size.width / 2.0, size.height / 2.0, size})
    text += fmt::format(R"( "camera_angle_x": {},)", 2 * std::atan(k.cx / k.fx));
  for (size_t index = 0; index < (k.is_fisheye ? 4 : divides ? 8 : 5); ++index)
    text += fmt::format(R"( "{}": {},)", (k.is_fisheye ? kFisheyeKeys : kPinholeKeys)[index], k.distortion[index]);
  return text;
}

std::string encode_pose(const Camera& camera) {
  std::string rows;
  for (int row = 0; row < 3; ++row)
    rows += fmt::format("[{}, {}, {}, {}], ", camera.right[row], camera.up[row], -camera.forward[row], camera.eye[row]);
  return fmt::format("[{}[0, 0, 0, 1]]", rows);
}

}  // namespace

CameraList read_nerf_cameras(const std::filesystem::path& path) {
  const JsonFile file(path.string(), text_of(read_file(path).span()));
  const Json frames = file.root()["frames"];
  if (frames.size() == 0) frames.reject("must list at least one pose");

  CameraList list{.source_files = {path}};
  for (const Json& frame : frames.items()) {
    const Lens lens{frame, file.root()};
    Camera camera = camera_at(read_pose(frame["transform_matrix"]), read_lens(lens));
    camera.name = std::filesystem::path(frame["file_path"].text_or("")).stem().string();
    list.cameras.push_back(lens.model() == "ORTHOPHOTO" ? as_orthographic(camera, lens) : camera);
  }
  return list;
}

std::vector<TextFile> encode_nerf_cameras(std::span<const CameraRecord> records) {
  std::vector<std::string> lenses;
  for (const CameraRecord& record : records) lenses.push_back(encode_lens(record.camera));
  // nerfstudio takes a field from the top whenever it is there, and the model from nowhere else.
  const auto all_share = [&](const std::string& start) {
    return std::ranges::all_of(lenses, [&](const std::string& lens) { return lens.starts_with(start); });
  };
  std::string shared = lenses.empty() ? "" : lenses[0];
  if (!all_share(shared)) shared.resize(shared.find(',') + 1);
  if (!all_share(shared)) shared.clear();

  std::vector<std::string> frames;
  for (const CameraRecord& record : records) {
    std::string paths;
    if (!record.picture.empty()) paths += fmt::format(R"( "file_path": {},)", json_string(record.picture.string()));
    if (!record.depth.empty()) paths += fmt::format(R"( "depth_file_path": {},)", json_string(record.depth.string()));
    frames.push_back(fmt::format(R"(    {{{}{} "transform_matrix": {} }})", paths,
                                 lenses[frames.size()].substr(shared.size()), encode_pose(record.camera)));
  }
  return {
      {"transforms.json", fmt::format("{{\n  {}\n  \"frames\": [\n{}\n  ]\n}}\n", shared, fmt::join(frames, ",\n"))}};
}

}  // namespace svetlo
