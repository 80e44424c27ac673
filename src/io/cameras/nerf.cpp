#include "io/cameras/nerf.h"

#include <algorithm>
#include <array>

#include "io/file.h"
#include "io/json.h"
#include "io/pose.h"

namespace svetlo {
namespace {

constexpr std::array<std::string_view, 8> kDistortionKeys{"k1", "k2", "k3", "k4", "k5", "k6", "p1", "p2"};

/// The models that are a pinhole once their coefficients are zero.
constexpr std::array<std::string_view, 6> kPinholeModels{"PINHOLE",     "SIMPLE_PINHOLE", "OPENCV",
                                                         "FULL_OPENCV", "RADIAL",         "SIMPLE_RADIAL"};

/// A frame's lens: its own fields, else the whole file's.
struct Lens {
  Json frame;
  Json root;

  Json operator[](std::string_view key) const { return !frame[key] && root[key] ? root[key] : frame[key]; }
};

void check_pinhole(const Lens& lens) {
  const Json model = lens["camera_model"];
  if (model && std::ranges::count(kPinholeModels, model.text()) == 0) {
    model.reject("{} is not a pinhole camera", model.text());
  }
  if (lens["is_fisheye"].flag()) lens["is_fisheye"].reject("a fisheye is not a pinhole camera");

  std::vector<Json> coefficients = lens["distortion_params"].items();
  for (const std::string_view key : kDistortionKeys) coefficients.push_back(lens[key]);
  for (const Json& coefficient : coefficients) {
    if (coefficient.number_or(0) != 0) {
      coefficient.reject("lens distortion is not supported; set it to 0 to render the undistorted view");
    }
  }
}

int read_side(const Json& pixels) {
  if (pixels.positive() > kMaxPictureSide) {
    fail(ErrorKind::kLimit, "{}: {} pixels is past the limit of {}", pixels.location(), pixels.number(),
         kMaxPictureSide);
  }
  return static_cast<int>(pixels.integer());
}

Size read_size(const Lens& lens) { return {read_side(lens["w"]), read_side(lens["h"])}; }

void read_projection(const Lens& lens, Camera& camera) {
  // instant-ngp writes both forms, and the calibration says more. A frame's own angle still beats the file's lens.
  if (lens.frame["fl_x"] || (lens.root["fl_x"] && !lens.frame["camera_angle_x"])) {
    const Size size = read_size(lens);
    camera.projection = Camera::Projection::kCalibrated;
    camera.intrinsics = {.fx = lens["fl_x"].positive(),
                         .fy = lens[lens["fl_y"] ? "fl_y" : "fl_x"].positive(),
                         .cx = lens["cx"].number_or(size.width / 2.0),
                         .cy = lens["cy"].number_or(size.height / 2.0),
                         .size = size};
    camera.size = size;
  } else if (lens["camera_angle_x"]) {
    camera.projection = Camera::Projection::kHorizontalFov;
    camera.extent = read_field_of_view(lens["camera_angle_x"]);
    if (lens["w"] || lens["h"]) camera.size = read_size(lens);
  } else {
    lens.frame.reject("needs camera_angle_x or fl_x, here or at the top of the file");
  }
}

dmat4 read_pose(const Json& field) {
  if (!field) field.reject("is missing");
  if (field.size() != 3 && field.size() != 4) field.reject("must have 3 or 4 rows, not {}", field.size());
  dmat4 rows(1);
  for (const Json& row : field.items()) row.read_numbers(&rows[static_cast<int>(row.index())].x, 4);
  const dmat4 pose = checked_affine(glm::transpose(rows), field);

  // Unit axes span a volume of 1 only if they are square and right-handed. The slack allows two-digit numbers.
  constexpr double kLeastVolume = 0.999;
  dmat3 axes;
  for (int axis = 0; axis < 3; ++axis) axes[axis] = direction_of(pose[axis]).value_or(dvec3(0));
  if (glm::determinant(axes) < kLeastVolume) field.reject("its axes must be perpendicular and right-handed");
  return pose;
}

}  // namespace

std::vector<Camera> read_nerf_cameras(const std::filesystem::path& path) {
  const JsonFile file(path.string(), text_of(read_file(path).span()));
  const Json frames = file.root()["frames"];
  if (frames.size() == 0) frames.reject("must list at least one pose");

  std::vector<Camera> cameras;
  for (const Json& frame : frames.items()) {
    const Lens lens{frame, file.root()};
    check_pinhole(lens);
    Camera& camera = cameras.emplace_back(camera_at(read_pose(frame["transform_matrix"])));
    camera.name = std::filesystem::path(frame["file_path"].text_or("")).stem().string();
    read_projection(lens, camera);
  }
  return cameras;
}

}  // namespace svetlo
