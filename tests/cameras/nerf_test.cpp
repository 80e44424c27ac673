#include "io/cameras/nerf.h"

#include "support.h"

namespace svetlo {
namespace {

class NerfCameras : public FolderTest {
 protected:
  // At (1, -4, 2) in a Z-up world, looking along +Y, with axes of length 2.
  static constexpr std::string_view kPose = "[[2, 0, 0, 1], [0, 0, -2, -4], [0, 2, 0, 2], [0, 0, 0, 1]]";

  /// `shared` and `own` are JSON members, each followed by a comma.
  Camera read(std::string_view shared, std::string_view own = "", std::string_view pose = kPose) {
    const std::string json = fmt::format(R"({{{} "frames": [{{{} "transform_matrix": {}}}]}})", shared, own, pose);
    return read_nerf_cameras(put("transforms.json", json)).at(0);
  }
};

TEST_F(NerfCameras, APoseIsTakenAsItIs) {
  const Camera camera = read(R"("camera_angle_x": 0.5,)", R"("file_path": "./train/r_7.png",)");
  EXPECT_EQ(camera.name, "r_7");
  EXPECT_EQ(camera.eye, (Vector{1, -4, 2}));
  EXPECT_EQ(camera.right, (Vector{1, 0, 0}));
  EXPECT_EQ(camera.up, (Vector{0, 0, 1}));
  EXPECT_EQ(camera.forward, (Vector{0, 1, 0}));
  EXPECT_EQ(camera.projection, Camera::Projection::kHorizontalFov);
  EXPECT_DOUBLE_EQ(camera.extent, 90 / kPi);
  EXPECT_FALSE(camera.size);
  EXPECT_EQ(read(R"("camera_angle_x": 0.5, "w": 800.0, "h": 600,)").size, (Size{800, 600}));
}

TEST_F(NerfCameras, AFramesCalibrationOverridesTheFiles) {
  const Camera camera =
      read(R"("camera_angle_x": 1, "fl_x": 500, "fl_y": 510, "cx": 300, "cy": 200, "w": 640, "h": 480, "k1": 0,)",
           R"("fl_x": 505, "cy": 250.5,)");
  const Intrinsics& k = camera.intrinsics;
  EXPECT_EQ(camera.projection, Camera::Projection::kCalibrated);
  EXPECT_EQ(dvec4(k.fx, k.fy, k.cx, k.cy), dvec4(505, 510, 300, 250.5));
  EXPECT_EQ(k.size, (Size{640, 480}));
  EXPECT_EQ(camera.size, k.size);
}

TEST_F(NerfCameras, OnlyTheFocalLengthAndSizeAreNeeded) {
  const Intrinsics k = read("", R"("fl_x": 500, "w": 640, "h": 480,)").intrinsics;
  EXPECT_EQ(dvec4(k.fx, k.fy, k.cx, k.cy), dvec4(500, 500, 320, 240));
}

TEST_F(NerfCameras, FaultsAreNamed) {
  const std::string lens = R"("camera_angle_x": 1,)";
  constexpr ErrorKind kBad = ErrorKind::kBadInput;
  expect_error([&] { read(""); }, kBad, "transforms.json: frames[0]: needs camera_angle_x or fl_x");
  expect_error([&] { read(R"("frames": [],)"); }, kBad, "frames: must list at least one pose");
  expect_error([&] { read(R"("fl_x": 500,)"); }, kBad, "frames[0].w: is missing");
  expect_error([&] { read(lens + R"("w": 99999, "h": 1,)"); }, ErrorKind::kLimit, "w: 99999 pixels");
  expect_error([&] { read(lens, R"("p2": 0.01,)"); }, kBad, "frames[0].p2: lens distortion is not supported");
  expect_error([&] { read(lens + R"("camera_model": "OPENCV_FISHEYE",)"); }, kBad, "is not a pinhole camera");
  expect_error([&] { read(lens, "", "[[1, 0, 0], [0, 1, 0], [0, 0, 1]]"); }, kBad, "transform_matrix[0]: must have 4");
  expect_error([&] { read(lens, "", "[[-1,0,0,0], [0,1,0,0], [0,0,1,0]]"); }, kBad, "right-handed");
  expect_error([&] { read(lens, "", "[[1,0,0,0], [0,1,0,0], [0,0,1,0], [1,2,3,1]]"); }, kBad, "bottom row");
}

}  // namespace
}  // namespace svetlo
