#include "io/cameras/camera_files.h"

#include "io/support.h"
#include "render/rig.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;
using Projection = Camera::Projection;
using Distortion = std::array<double, 8>;

constexpr ErrorKind kBad = ErrorKind::kBadInput;

// Each format's tests put a camera at (1, -4, 2) in a Z-up world, looking along +Y.
void expect_looks_along_y(const Camera& camera) {
  EXPECT_TRUE(is_close(to_glm(camera.eye), {1, -4, 2}, 1e-12));
  EXPECT_TRUE(is_close(to_glm(camera.right), {1, 0, 0}, 1e-12));
  EXPECT_TRUE(is_close(to_glm(camera.up), {0, 0, 1}, 1e-12));
  EXPECT_TRUE(is_close(to_glm(camera.forward), {0, 1, 0}, 1e-12));
}

class NerfCameras : public FolderTest {
 protected:
  // With axes of length 2.
  static constexpr std::string_view kPose = "[[2, 0, 0, 1], [0, 0, -2, -4], [0, 2, 0, 2], [0, 0, 0, 1]]";

  /// `shared` and `own` are JSON members, each followed by a comma.
  Camera read(std::string_view shared, std::string_view own = "", std::string_view pose = kPose) {
    const std::string json = fmt::format(R"({{{} "frames": [{{{} "transform_matrix": {}}}]}})", shared, own, pose);
    return read_cameras(put("transforms.json", json), {}).cameras.at(0);
  }
};

TEST_F(NerfCameras, APoseIsTakenAsItIs) {
  const Camera camera = read(R"("camera_angle_x": 0.5,)", R"("file_path": "./train/r_7.png",)");
  EXPECT_EQ(camera.name, "r_7");
  expect_looks_along_y(camera);
  EXPECT_EQ(camera.projection, Projection::kHorizontalFov);
  EXPECT_DOUBLE_EQ(camera.extent, 90 / kPi);
  EXPECT_FALSE(camera.size);
  EXPECT_EQ(read(R"("camera_angle_x": 0.5, "w": 800.0, "h": 600,)").size, (Size{800, 600}));
}

TEST_F(NerfCameras, AFramesCalibrationOverridesTheFiles) {
  const Camera camera =
      read(R"("camera_angle_x": 1, "fl_x": 500, "fl_y": 510, "cx": 300, "cy": 200, "w": 640, "h": 480, "k1": 0,)",
           R"("fl_x": 505, "cy": 250.5,)");
  const Intrinsics& k = camera.intrinsics;
  EXPECT_EQ(camera.projection, Projection::kCalibrated);
  EXPECT_EQ(dvec4(k.fx, k.fy, k.cx, k.cy), dvec4(505, 510, 300, 250.5));
  EXPECT_EQ(k.size, (Size{640, 480}));
  EXPECT_EQ(camera.size, k.size);
}

TEST_F(NerfCameras, OnlyTheFocalLengthAndSizeAreNeeded) {
  const Intrinsics k = read("", R"("fl_x": 500, "w": 640, "h": 480,)").intrinsics;
  EXPECT_EQ(dvec4(k.fx, k.fy, k.cx, k.cy), dvec4(500, 500, 320, 240));
}

TEST_F(NerfCameras, CoefficientsTakeOpenCvsOrder) {
  const std::string lens = R"("fl_x": 500, "w": 640, "h": 480, "k1": 1, "k2": 2, "k3": 3,)";
  EXPECT_EQ(read(lens, R"("k2": 9, "p1": 7, "p2": 8,)").intrinsics.distortion, (Distortion{1, 9, 7, 8, 3}));
  EXPECT_EQ(read(lens, R"("distortion_params": [4, 5, 6, 0, 7, 8],)").intrinsics.distortion,
            (Distortion{4, 5, 7, 8, 6}));
  EXPECT_EQ(read(lens + R"("camera_model": "FULL_OPENCV", "k4": 4,)").intrinsics.distortion,
            (Distortion{1, 2, 0, 0, 3, 4}));
  EXPECT_EQ(read(lens + R"("camera_model": "OPENCV_FISHEYE", "k4": 4,)").intrinsics,
            (Intrinsics{500, 500, 320, 240, {640, 480}, {1, 2, 3, 4}, true}));
  const Intrinsics k = read(R"("camera_angle_x": 1.5707963267948966, "w": 64, "h": 48, "k1": 0.1,)").intrinsics;
  EXPECT_TRUE(is_close(dvec4(k.fx, k.fy, k.cx, k.distortion[0]), {32, 32, 32, 0.1}));
}

TEST_F(NerfCameras, PanoramasAndOrthographicViewsAreRead) {
  EXPECT_EQ(read(R"("camera_model": "EQUIRECTANGULAR",)").projection, Projection::kPanorama);
  const Camera flat = read(R"("camera_model": "ORTHOPHOTO", "fl_x": 10, "cx": 10, "cy": 10, "w": 60, "h": 40,)");
  EXPECT_EQ(flat.projection, Projection::kOrthographic);
  EXPECT_EQ(flat.extent, 4);
  EXPECT_EQ(flat.eye, (Vector{3, -4, 1}));
}

TEST_F(NerfCameras, FaultsAreNamed) {
  const std::string lens = R"("camera_angle_x": 1,)";
  expect_error([&] { read(""); }, kBad, "transforms.json: frames[0]: needs camera_angle_x or fl_x");
  expect_error([&] { read(R"("frames": [],)"); }, kBad, "frames: must list at least one pose");
  expect_error([&] { read(R"("fl_x": 500,)"); }, kBad, "frames[0].w: is missing");
  expect_error([&] { read(lens + R"("w": 99999, "h": 1,)"); }, ErrorKind::kLimit, "w: 99999 pixels");
  expect_error([&] { read(lens, R"("k4": 0.01,)"); }, kBad, "frames[0].k4: nerfstudio's fourth radial term");
  expect_error([&] { read(lens, R"("is_fisheye": true, "p2": 0.01,)"); }, kBad, "p2: a fisheye has only k1 to k4");
  expect_error([&] { read(lens + R"("camera_model": "FISHEYE624",)"); }, kBad, "FISHEYE624 is not supported");
  expect_error([&] { read(lens, "", "[[1, 0, 0], [0, 1, 0], [0, 0, 1]]"); }, kBad, "transform_matrix[0]: must have 4");
  expect_error([&] { read(lens, "", "[[-1,0,0,0], [0,1,0,0], [0,0,1,0]]"); }, kBad, "right-handed");
  expect_error([&] { read(lens, "", "[[1,0,0,0], [0,1,0,0], [0,0,1,0], [1,2,3,1]]"); }, kBad, "bottom row");
}

class ColmapCameras : public FolderTest {
 protected:
  static constexpr std::string_view kLens = "3 PINHOLE 640 480 500 510 320 240";
  static constexpr std::string_view kImage = "9 0.7071067811865476 0.7071067811865476 0 0 -1 2 4 3 far away.jpg\n";

  std::vector<Camera> read(std::string_view lenses, std::string_view images = kImage) {
    put("cameras.txt", lenses);
    return read_cameras(put("images.txt", images), {}).cameras;
  }

  static std::string binary_lens(uint32_t model = 2) {
    return raw<uint64_t>({1}) + raw<uint32_t>({3, model}) + raw<uint64_t>({640, 480}) +
           raw<double>({500, 320, 240, 0.1});
  }

  static std::string binary_images(uint64_t count = 2, uint64_t points = 1) {
    std::string bytes = raw<uint64_t>({count});
    for (const uint32_t id : {8, 5}) {
      bytes += raw<uint32_t>({id}) + raw<double>({std::sqrt(0.5), std::sqrt(0.5), 0, 0, -1, 2, 4}) +
               raw<uint32_t>({3}) + fmt::format("{}.png{}", id, '\0') + raw<uint64_t>({points, 0, 0, 0});
    }
    return bytes;
  }
};

TEST_F(ColmapCameras, TextIsReadInTheOrderOfIds) {
  const std::vector<Camera> cameras =
      read(fmt::format("# A comment\n\n{}\n", kLens),
           fmt::format("# Two\n{}1.5 2.5 -1 3 4 7\n\n12 1 0 0 0 0 0 0 3 c.jpg\n\n2 1 0 0 0 0 0 0 3 a.jpg", kImage));
  ASSERT_EQ(cameras.size(), 3);
  EXPECT_EQ(cameras[0].name + cameras[1].name + cameras[2].name, "afar awayc");
  expect_looks_along_y(cameras[1]);
  EXPECT_EQ(cameras[1].intrinsics, (Intrinsics{500, 510, 320, 240, {640, 480}}));
  EXPECT_EQ(cameras[1].size, (Size{640, 480}));
}

TEST_F(ColmapCameras, EachModelHasItsOwnNumbers) {
  const Size size{64, 48};
  const std::vector<std::tuple<std::string, std::string, Intrinsics>> cases{
      {"SIMPLE_PINHOLE", "9 7 6", {9, 9, 7, 6, size}},
      {"SIMPLE_RADIAL", "9 7 6 1", {9, 9, 7, 6, size, {1}}},
      {"RADIAL", "9 7 6 1 2", {9, 9, 7, 6, size, {1, 2}}},
      {"OPENCV", "9 8 7 6 1 2 3 4", {9, 8, 7, 6, size, {1, 2, 3, 4}}},
      {"FULL_OPENCV", "9 8 7 6 1 2 3 4 5 6 7 8", {9, 8, 7, 6, size, {1, 2, 3, 4, 5, 6, 7, 8}}},
      {"SIMPLE_FISHEYE", "9 7 6", {9, 9, 7, 6, size, {}, true}},
      {"FISHEYE", "9 8 7 6", {9, 8, 7, 6, size, {}, true}},
      {"SIMPLE_RADIAL_FISHEYE", "9 7 6 1", {9, 9, 7, 6, size, {1}, true}},
      {"RADIAL_FISHEYE", "9 7 6 1 2", {9, 9, 7, 6, size, {1, 2}, true}},
      {"OPENCV_FISHEYE", "9 8 7 6 1 2 3 4", {9, 8, 7, 6, size, {1, 2, 3, 4}, true}}};
  for (const auto& [model, numbers, expected] : cases)
    EXPECT_EQ(read(fmt::format("3 {} 64 48 {}", model, numbers)).at(0).intrinsics, expected) << model;
}

TEST_F(ColmapCameras, BinaryIsFoundByItsProjectFolderOrAnyFile) {
  fs::create_directories(folder / "sparse/0");
  const std::vector<fs::path> files{put("sparse/0/cameras.bin", binary_lens()),
                                    put("sparse/0/images.bin", binary_images())};
  for (const fs::path& path : {folder, folder / "sparse/0", files[0], put("sparse/0/points3D.bin", "")}) {
    const CameraList list = read_cameras(path, {});
    EXPECT_EQ(list.source_files, files);
    EXPECT_EQ(list.cameras.at(0).name + list.cameras.at(1).name, "58");
    expect_looks_along_y(list.cameras[0]);
    EXPECT_EQ(list.cameras[0].intrinsics, (Intrinsics{500, 500, 320, 240, {640, 480}, {0.1}}));
  }
}

TEST_F(ColmapCameras, LineEndsAMarkAndLetterCaseChangeNothing) {
  const std::vector<Camera> clean = read(kLens);
  fs::create_directory(folder / "déjà vu");
  put("déjà vu/CAMERAS.TXT", fmt::format("\xEF\xBB\xBF{}\r\n", kLens));
  put("déjà vu/Images.Txt", fmt::format("\xEF\xBB\xBF#\r\n{}\r\n\r\n", kImage.substr(0, kImage.size() - 1)));
  EXPECT_EQ(read_cameras(folder / "déjà vu", {}).cameras, clean);
}

TEST_F(ColmapCameras, FaultsAreNamed) {
  expect_error([&] { read_cameras(folder, {}); }, kBad, "holds no transforms.json");
  expect_error([&] { read_cameras(put("images.txt", kImage), {}); }, kBad, "needs cameras.txt");
  expect_error([&] { read("#\n3 FOV 64 48 1 1 1 1 1"); }, kBad, "cameras.txt:2: the camera model FOV is not supported");
  expect_error([&] { read("3 PINHOLE 64 48 9 9 7"); }, kBad, "expected a parameter");
  expect_error([&] { read("3 PINHOLE 64 48 9 9 7 6 1"); }, kBad, "more numbers");
  expect_error([&] { read("3 PINHOLE 64 48 9 9 7 nan"); }, kBad, "not finite");
  expect_error([&] { read("3 PINHOLE 64 99999 9 9 7 6"); }, ErrorKind::kLimit, "99999 pixels");
  expect_error([&] { read("4 PINHOLE 64 48 9 9 7 6"); }, kBad, "images.txt:1: there is no camera 3");
  expect_error([&] { read(kLens, "# none"); }, kBad, "at least one image");
  expect_error([&] { read(kLens, "1 0 0 0 0 0 0 0 3 a"); }, kBad, "unit quaternion");
  expect_error([&] { read(kLens, "1 1 0 0 0 0 0 0 3 a\n2 1 0 0 0 0 0 0 3 b"); }, kBad, "a line of points");
  expect_error([&] { read(kLens, fmt::format("{0}\n{0}", kImage)); }, kBad, "the id 9 is given twice");

  put("images.bin", binary_images());
  expect_error([&] { read_cameras(put("cameras.bin", binary_lens(10)), {}); }, kBad, "THIN_PRISM_FISHEYE is not");
  put("cameras.bin", binary_lens());
  for (const std::string& images : {binary_images(UINT64_MAX), binary_images(2, UINT64_MAX / 24 + 2)})
    expect_error([&] { read_cameras(put("images.bin", images), {}); }, kBad, "ends too soon");
}

TEST_F(ColmapCameras, DamageIsSurvived) {
  expect_survives_mutation(std::string(kLens), 100, [&](const std::string& text) { read(text); });
  put("cameras.bin", binary_lens());
  expect_survives_mutation(binary_images(), 200,
                           [&](const std::string& bytes) { read_cameras(put("images.bin", bytes), {}); });
}

class BopCameras : public FolderTest {
 protected:
  static constexpr std::string_view kK = R"("cam_K": [500, 0, 319.5, 0, 510, 239.5, 0, 0, 1])";
  static constexpr Size kSize{640, 480};

  static std::string pose(std::string_view ending, double millimetres = 1000) {
    return fmt::format(R"("cam_R_{0}": [1, 0, 0, 0, 0, -1, 0, 1, 0], "cam_t_{0}": [{1}, {2}, {3}])", ending,
                       -millimetres, 2 * millimetres, 4 * millimetres);
  }

  fs::path put_scene(const std::string& image, const std::string& name = "scene_camera.json") {
    return put(name, fmt::format(R"({{"10": {{{0}}}, "3": {{{0}}}}})", image));
  }

  const std::string whole_image = fmt::format("{}, {}", kK, pose("w2c"));
};

TEST_F(BopCameras, MillimetresBecomeMetresAndTheCentreGainsHalfAPixel) {
  const std::vector<Camera> cameras = read_cameras(put_scene(whole_image), {}, kSize).cameras;
  ASSERT_EQ(cameras.size(), 2);
  EXPECT_EQ(cameras[0].name + cameras[1].name, "000003000010");
  expect_looks_along_y(cameras[0]);
  EXPECT_EQ(cameras[0].intrinsics, (Intrinsics{500, 510, 320, 240, kSize}));
}

TEST_F(BopCameras, ABopModelIsSeenInItsOwnMillimetresAndPoses) {
  put_scene(std::string(kK));
  const fs::path poses = put("scene_gt.json", fmt::format(R"({{"3": [{{"obj_id": 2, {0}}}, {{"obj_id": 5, {1}}}],
      "10": [{{"obj_id": 5, {1}}}, {{"obj_id": 2, {0}}}]}})",
                                                          pose("m2c"), pose("m2c", 1)));
  for (const Model& model : {Model{.source_files = {"models/obj_000005.ply"}}, Model{.source_files = {"a.glb"}},
                             Model{.source_files = {"obj_000005.ply", "scene.toml"}}}) {
    for (const Camera& camera : read_cameras(folder, model, kSize).cameras) expect_looks_along_y(camera);
  }
  put_scene(fmt::format("{}, {}", kK, pose("w2c", 7)));
  expect_looks_along_y(read_cameras(poses, {}, kSize).cameras.at(0));
  expect_error([&] { read_cameras(poses, {.source_files = {"obj_000001.ply"}}, kSize); }, kBad,
               "image 3: has no pose of object 1");
}

TEST_F(BopCameras, TheSizeComesFromTheDataSetOrItsPictures) {
  fs::create_directories(folder / "test/000001/rgb");
  const fs::path scene = put_scene(whole_image, "test/000001/scene_camera.json");
  expect_error([&] { read_cameras(scene, {}); }, ErrorKind::kUsage, "give --size");
  put("camera.json", R"({"width": 720, "height": 540})");
  EXPECT_EQ(read_cameras(scene, {}, kSize).cameras.at(1).intrinsics.size, (Size{720, 540}));
  put("test/000001/rgb/000003.png", make_png({}));
  EXPECT_EQ(read_cameras(scene, {}).cameras.at(1).size, (Size{1, 1}));
}

TEST_F(BopCameras, FaultsAreNamed) {
  const auto read = [&](const std::string& text) { read_cameras(put("scene_camera.json", text), {}, kSize); };
  expect_error([&] { read("[]"); }, kBad, "not a valid JSON object");
  expect_error([&] { read("{}"); }, kBad, "at least one image");
  expect_error([&] { read(R"({"a": {}})"); }, kBad, "'a' is not the id");
  expect_error([&] { read(R"({"0": {}})"); }, kBad, "has no cam_R_w2c, and there is no scene_gt.json");
  expect_error([&] { read(fmt::format(R"({{"4": {{{}}}}})", pose("w2c"))); }, kBad, "image 4: cam_K: is missing");
  expect_error([&] { read(fmt::format(R"({{"4": {{"cam_K": [5, 1, 3, 0, 5, 2, 0, 0, 1], {}}}}})", pose("w2c"))); },
               kBad, "must be fx, 0, cx");
  expect_survives_mutation(contents_of(put_scene(whole_image)), 200, read);
}

class WrittenCameras : public FolderTest {
 protected:
  // Each lens in turn, at seeded poses.
  std::vector<CameraRecord> make_records(std::span<const Camera> lenses) {
    std::vector<CameraRecord> records;
    for (size_t frame = 0; frame < 24; ++frame) {
      const Camera pose =
          Camera::look_at(to_vector(random.point(50)), to_vector(random.point(5)), to_vector(random.direction()));
      Camera camera = lenses[frame % lenses.size()];
      std::tie(camera.eye, camera.right, camera.up, camera.forward) =
          std::tie(pose.eye, pose.right, pose.up, pose.forward);
      records.push_back({frame, "", camera, folder / fmt::format("rgb/é\"{}.png", frame)});
    }
    return records;
  }

  static Camera calibrated(const Distortion& distortion, bool is_fisheye = false) {
    return {.projection = Projection::kCalibrated,
            .intrinsics = {572.4114, 573.57043, 255.7611 + 0.5, 242.04899 + 0.5, {640, 480}, distortion, is_fisheye},
            .size = Size{640, 480}};
  }

  static void expect_same(const Camera& read, const Camera& written) {
    for (const auto axis : {&Camera::eye, &Camera::right, &Camera::up, &Camera::forward})
      EXPECT_TRUE(is_close(to_glm(read.*axis), to_glm(written.*axis), 1e-12));
    ASSERT_EQ(read.size, written.size);
    const std::optional<Intrinsics> a = read.intrinsics_for(*read.size);
    const std::optional<Intrinsics> b = written.intrinsics_for(*read.size);
    ASSERT_EQ(a.has_value(), b.has_value());
    if (!a) {
      EXPECT_EQ(read.projection, written.projection);
      EXPECT_DOUBLE_EQ(read.extent, written.extent);
      return;
    }
    EXPECT_TRUE(is_close(dvec4(a->fx, a->fy, a->cx, a->cy), {b->fx, b->fy, b->cx, b->cy}, 1e-11));
    EXPECT_EQ(a->distortion, b->distortion);
    EXPECT_EQ(a->is_fisheye, b->is_fisheye);
  }

  // BOP holds the first two, and COLMAP all but the last.
  const std::vector<Camera> all_lenses{calibrated({}),
                                       {.extent = 33, .size = Size{31, 17}},
                                       calibrated({0.1, -0.2, 0.003, 0.004}),
                                       calibrated({0.1, -0.2, 0.003, 0.004, 0.05}),
                                       calibrated({0.1, -0.2, 0.003, 0.004, 0.05, 0.06, 0, 0}),
                                       calibrated({0.1, 0.02, 0.03, 0.04}, true),
                                       {.projection = Projection::kPanorama, .size = Size{64, 32}},
                                       {.projection = Projection::kOrthographic, .extent = 3, .size = Size{31, 17}}};
  Random random{7};
};

TEST_F(WrittenCameras, EachFormatReadsBackTheSame) {
  for (const auto& [name, count] : {std::pair("bop", 2), {"colmap", 7}, {"nerf", 1}, {"nerf", 3}, {"nerf", 8}}) {
    SCOPED_TRACE(name);
    const CameraOutput output{parse_camera_format(name, "format"), folder / name};
    const std::vector<CameraRecord> records = make_records(std::span(all_lenses).first(count));
    write_cameras(output, records);
    std::vector<fs::path> found(fs::directory_iterator(output.folder), {});
    EXPECT_THAT(camera_file_paths(output, records), testing::UnorderedElementsAreArray(found));
    const std::vector<Camera> cameras = read_cameras(output.folder, {}).cameras;
    ASSERT_EQ(cameras.size(), records.size());
    for (const CameraRecord& record : records) expect_same(cameras[record.frame], record.camera);
    EXPECT_EQ(cameras[5].name, output.format == CameraFormat::kBop ? "000005" : "é\"5");
  }
  EXPECT_THAT(contents_of(folder / "nerf/transforms.json"), HasSubstr(R"("file_path": "../rgb/é)"));
  EXPECT_THAT(contents_of(folder / "bop/scene_camera.json"),
              HasSubstr(R"("cam_K": [572.4114, 0, 255.7611, 0, 573.57043, 242.04899, 0, 0, 1])"));
}

TEST_F(WrittenCameras, BopKeepsEyesApartAndDepthInItsOwnUnit) {
  std::vector<CameraRecord> records = make_records(std::span(all_lenses).first(1));
  for (CameraRecord& record : records) {
    record.eye = record.frame % 2 == 0 ? "left" : "right";
    record.frame /= 2;
  }
  write_cameras({CameraFormat::kBop, folder, 1, 10}, records);
  const fs::path right = folder / "scene_camera_right.json";
  expect_same(read_cameras(right, {.source_files = {"part.PLY"}}).cameras.at(2), records[5].camera);
  EXPECT_THAT(contents_of(right), HasSubstr(R"("depth_scale": 0.1,)"));
}

TEST_F(WrittenCameras, WhatAFormatCannotHoldIsRefusedBeforehand) {
  const std::vector<CameraRecord> records = make_records(all_lenses);
  expect_error([&] { camera_file_paths({CameraFormat::kBop}, records); }, ErrorKind::kUsage, "without distortion");
  expect_error([&] { camera_file_paths({CameraFormat::kColmap}, records); }, ErrorKind::kUsage, "no orthographic");
  const CameraRecord spaced{.camera = all_lenses[0], .picture = "a b.png"};
  expect_error([&] { camera_file_paths({CameraFormat::kColmap}, {&spaced, 1}); }, ErrorKind::kUsage, "'a b.png' short");
  expect_error([&] { parse_camera_format("yaml", "--option"); }, ErrorKind::kUsage, "not one of nerf, colmap, bop");
}

}  // namespace
}  // namespace svetlo
