#include <random>

#include "io/annotations/mask.h"
#include "io/image.h"
#include "job_fixture.h"

namespace svetlo {
namespace {

using Pixels = std::vector<bool>;  // by rows

Pixels read_mask(const std::filesystem::path& path) {
  const std::vector<uint8_t> rgba = decode_pixels(open_image(read_file(path), path));
  Pixels pixels;
  for (size_t i = 0; i < rgba.size(); i += 4) pixels.push_back(rgba[i] == 255);
  return pixels;
}

Pixels decode_coco(std::string_view counts, Size size) {
  std::vector<int64_t> lengths;
  for (size_t next = 0; next < counts.size();) {
    int64_t number = 0;
    int64_t weight = 1;
    int digit = 32;
    for (; digit >= 32; weight *= 32) {
      digit = counts.at(next++) - '0';
      number += digit % 32 * weight;
    }
    lengths.push_back(number - (digit >= 16 ? weight : 0) + (lengths.size() > 2 ? lengths[lengths.size() - 2] : 0));
  }
  Pixels pixels(static_cast<size_t>(size.width) * size.height);
  size_t index = 0;
  for (size_t run = 0; run < lengths.size(); ++run) {
    for (int64_t i = 0; i < lengths[run]; ++i, ++index)
      pixels.at(index % size.height * size.width + index / size.height) = run % 2 == 1;
  }
  EXPECT_EQ(index, pixels.size());
  return pixels;
}

std::vector<double> numbers(const Json& array) {
  std::vector<double> values(array.size());
  array.read_numbers(values.data(), values.size());
  return values;
}

auto are_near(const std::vector<double>& values) { return testing::Pointwise(testing::DoubleNear(1e-4), values); }

class Masks : public FolderTest {};

TEST_F(Masks, RandomIdsComeBackFromEachEncoding) {
  std::mt19937 random(1);
  const std::vector<uint32_t> mask_of_id{kNoMask, 0, 1, 1, kNoMask};
  for (int round = 0; round < 60; ++round) {
    const Size size{static_cast<int>(1 + random() % 40), static_cast<int>(1 + random() % 40)};
    std::vector<uint32_t> ids{static_cast<uint32_t>(random() % 5)};
    while (std::ssize(ids) < size.width * size.height)
      ids.push_back(random() % (1 + round * round) == 0 ? random() % 5 : ids.back());
    const std::vector<Mask> masks = split_into_masks(make_layer(Aov::kInstance, size, ids), mask_of_id, 2);
    for (const uint32_t index : {0, 1}) {
      Pixels expected;
      Footprint footprint;
      for (int i = 0; i < size.width * size.height; ++i) {
        expected.push_back(mask_of_id[ids[i]] == index);
        const ivec2 place(i % size.width, i / size.width);
        if (expected.back()) footprint.add({1, place, place});
      }
      masks[index].write_png(folder / "mask.png");
      ASSERT_EQ(read_mask(folder / "mask.png"), expected);
      ASSERT_EQ(decode_coco(masks[index].coco_counts(), size), expected);
      const Footprint found = masks[index].footprint();
      ASSERT_EQ(std::tie(found.area, found.min, found.max), std::tie(footprint.area, footprint.min, footprint.max));
    }
  }
}

// A unit at z = 0 is ten pixels. The card hides half of the sheet, a ten-thousandth behind it, and the picture's left
// side cuts the strip in two.
class Annotations : public JobTest {
 protected:
  static constexpr std::string_view kScene = R"(plane = [
      {name = "sheet", label = 7, size = [2, 1], normal = [0, 0, 1], position = [0, 0, -0.0001]},
      {name = "wall", size = 9, normal = [0, 0, 1], position = [0, 0, -1]},
      {name = "card \"1\"", label = 3, size = 1, normal = [0, 0, 1], position = [0.5, 0, 0]},
      {name = "strip", label = 3, size = [2, 0.2], normal = [0, 0, 1], position = [-2, 1, 0]},
      {name = "behind", label = 9, size = 1, normal = [0, 0, 1], position = [0, 0, 9]}])";

  Annotations() {
    set_scene(kScene);
    job.view = {.eye = {{0, 0, 2}}, .target = {{0, 0, 0}}, .intrinsics = {{20, 20, 19.5, 14.5}}};
    job.annotations = {AnnotationFormat::kCoco, AnnotationFormat::kBop};
  }
};

TEST_F(Annotations, VisibleMasksAreDisjointAndEqualTheInstanceOutput) {
  job.aov_outputs = {{Aov::kInstance, at("ids.png")}};
  run("a.png");
  const Picture ids = decode_png_picture(read_file(folder / "ids.png").span());
  const Json annotations = read_json("a_coco.json")["annotations"];
  ASSERT_EQ(annotations.size(), 3);
  for (const Json& annotation : annotations.items()) {
    const double id = annotation["instance_range"].at(0).number();
    Pixels expected;
    for (const vec4& pixel : ids.pixels.span()) expected.push_back(pixel.x == decode_srgb(id / 65535));
    EXPECT_EQ(decode_coco(annotation["segmentation"]["counts"].text(), ids.size), expected);
    EXPECT_EQ(read_mask(folder / fmt::format("mask_visib/000000_{:06}.png", annotation.index())), expected);
    EXPECT_EQ(annotation["area"].integer(), std::ranges::count(expected, true));
  }
}

TEST_F(Annotations, CocoHasLabelsForCategoriesAndLeavesTheUnlabelledOut) {
  job.annotations = {AnnotationFormat::kCoco};
  run("out/{aov}/{frame}.jpg");
  EXPECT_THAT(names_in("out"), ElementsAre("coco.json", "color/0.jpg"));
  const Json coco = read_json("out/coco.json");
  EXPECT_EQ(coco["images"].at(0)["file_name"].text(), "color/0.jpg");
  EXPECT_EQ(coco["images"].at(0)["width"].integer(), 40);
  ASSERT_EQ(coco["categories"].size(), 3);
  EXPECT_EQ(coco["categories"].at(0)["id"].integer(), 3);
  EXPECT_EQ(coco["categories"].at(0)["name"].text(), "card \"1\"");
  const Json sheet = coco["annotations"].at(0);
  EXPECT_EQ(sheet["category_id"].integer(), 7);
  EXPECT_THAT(numbers(sheet["bbox"]), ElementsAre(10, 10, 10, 10));
  EXPECT_THAT(numbers(sheet["segmentation"]["size"]), ElementsAre(30, 40));
}

TEST_F(Annotations, BopCountsWhatIsHiddenAndWhatIsCutOff) {
  run("out/rgb/{frame:06}.png");
  EXPECT_THAT(names_in("out"), testing::IsSupersetOf({"scene_camera.json", "mask/000000_000003.png", "coco.json"}));
  const Json info = read_json("out/scene_gt_info.json")["0"];
  ASSERT_EQ(info.size(), 4);
  EXPECT_THAT(numbers(info.at(0)["bbox_obj"]), ElementsAre(10, 10, 20, 10));
  EXPECT_EQ(info.at(0)["visib_fract"].number(), 0.5);
  EXPECT_EQ(std::ranges::count(read_mask(folder / "out/mask/000000_000000.png"), true), 200);
  EXPECT_EQ(info.at(1)["visib_fract"].number(), 1);
  EXPECT_THAT(numbers(info.at(2)["bbox_obj"]), ElementsAre(-10, 4, 20, 2));
  EXPECT_THAT(numbers(info.at(2)["bbox_visib"]), ElementsAre(0, 4, 10, 2));
  EXPECT_EQ(info.at(2)["px_count_all"].integer(), 40);
  EXPECT_EQ(info.at(2)["px_count_valid"].integer(), 20);
  EXPECT_THAT(numbers(info.at(3)["bbox_obj"]), testing::Each(-1));
}

TEST_F(Annotations, BopPosesAreRigidInMillimetresAndFollowTheClip) {
  add_accessor<float>("SCALAR", kFloat, {0, 1});
  add_accessor<float>("VEC3", kFloat, {0, 0, 0, 1, 0, 0});
  fields["animations"] = R"([{"samplers": [{"input": 1, "output": 2}],
                              "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}])";
  put("model.glb", glb());
  set_scene("model = [{file = 'model.glb', position = [0.1, 0, 0], rotation = [0, 0, 90], scale = 0.5, label = 4}]");
  job.timing = {.animation = "0", .fps = 1, .frames = {1}};
  run("a.png");
  const Json pose = read_json("scene_gt.json")["1"].at(0);
  EXPECT_EQ(pose["obj_id"].integer(), 4);
  EXPECT_THAT(numbers(pose["cam_R_m2c"]), are_near({0, -1, 0, -1, 0, 0, 0, 0, -1}));
  EXPECT_THAT(numbers(pose["cam_t_m2c"]), are_near({100, -500, 2000}));
  EXPECT_THAT(numbers(pose["obj_scale"]), are_near({500, 500, 500}));
}

TEST_F(Annotations, InAModelEachInstanceIsAnObjectAndEachMeshACategory) {
  fields["nodes"] = R"([{"mesh": 0, "name": "a"}, {"mesh": 0, "name": "b", "translation": [-1, -1, 0]}])";
  fields["scenes"] = R"([{"nodes": [0, 1]}])";
  job.scene = put("model.glb", glb());
  run("a.png");
  const Json coco = read_json("a_coco.json");
  EXPECT_EQ(coco["categories"].size(), 1);
  EXPECT_EQ(coco["annotations"].at(1)["name"].text(), "b");
  EXPECT_THAT(numbers(read_json("scene_gt.json")["0"].at(1)["cam_t_m2c"]), are_near({-1000, 1000, 2000}));
}

TEST_F(Annotations, AMeshFileIsPosedFromItsOwnCoordinatesUnderAnyName) {
  job.scene = put("far.obj", "o W\xFCrfel\nv 4000000 0 0\nv 4000001 0 0\nv 4000000 1 0\nf 1 2 3\n");
  job.view = {.eye = {{4e6, 0, 3}}, .target = {{4e6, 0, 0}}};
  run("a.png");
  EXPECT_EQ(read_json("a_coco.json")["annotations"].at(0)["name"].text(), "Würfel");
  EXPECT_THAT(numbers(read_json("scene_gt.json")["0"].at(0)["cam_t_m2c"]), are_near({-4e9, 0, 3000}));

  job.scene =
      put("obj_000005.ply",
          "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
          "element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n90 0 0\n0 90 0\n3 0 1 2\n");
  job.view = {.eye = {{0, 0, 300}}, .target = {{0, 0, 0}}};
  run("a.png");
  const Json pose = read_json("scene_gt.json")["0"].at(0);
  EXPECT_EQ(pose["obj_id"].integer(), 5);
  EXPECT_THAT(numbers(pose["cam_t_m2c"]), are_near({0, 0, 300}));

  // Depth in millimetres has steps of a tenth, unless the job gives others.
  job.aov_outputs = {{Aov::kDepth, at("depth.png")}};
  run("a.png");
  EXPECT_EQ(read_json("scene_camera.json")["0"]["depth_scale"].number(), 0.1);
  const std::string by_default = contents_of(folder / "depth.png");
  for (const double unit : {0.1, 1.0}) {
    job.depth_unit = unit;
    run("a.png");
    EXPECT_EQ(read_json("scene_camera.json")["0"]["depth_scale"].number(), unit);
    EXPECT_EQ(contents_of(folder / "depth.png") == by_default, unit == 0.1);
  }
}

}  // namespace
}  // namespace svetlo
