#include <future>

#include "job_fixture.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

// It is dim, and brighter in each frame, so exposure shows which frame was metered.
class Jobs : public JobTest {
 protected:
  Jobs() {
    set_scene(R"(box = [{label = 1}, {label = 2, size = 0.5, position = [0.8, 0, 0.3]}]
                 light = [{type = "point", position = [3, 2, 0], intensity = 0.05}]
                 environment.source = "none")");
    job.view.turntable = 4;
  }

  void ask_for_everything() {
    job.aovs = {Aov::kColor, Aov::kDepth};
    job.annotations = {AnnotationFormat::kCoco, AnnotationFormat::kBop};
    job.camera_formats = {CameraFormat::kNerf, CameraFormat::kColmap};
  }
};

TEST_F(Jobs, AnOutputMayHaveFilesOfItsOwn) {
  job.view.turntable.reset();
  job.aovs = {Aov::kDepth, Aov::kColor};
  job.aov_outputs = {{Aov::kDepth, at("out/z.png")}, {Aov::kNormal, at("out/{name}.exr")}};
  run("out/a.jpg");
  EXPECT_THAT(names_in("out"), ElementsAre("a.jpg", "scene.exr", "z.png"));
  expect_error([&] { run("out/z.png"); }, ErrorKind::kUsage, "two outputs would be written to");
}

TEST_F(Jobs, SkippingRendersOnlyWhatIsMissingAndEndsAsAWholeRun) {
  ask_for_everything();
  EXPECT_NE(run("out/##.png").frames[0].exposure, 0);
  const auto whole = files_in("out");
  fs::remove(folder / "out/02_color.png");
  put("out/03_depth.png", "");
  fs::remove(folder / "out/mask/000000_000001.png");
  fs::remove(folder / "out/coco.json");
  put("out/02_depth.png", "the user's own");

  job.skip_existing = true;
  const JobStats stats = run("out/##.png");
  EXPECT_THAT(stats.frame_numbers, ElementsAre(0, 2, 3));
  EXPECT_EQ(stats.frames[2].rays, 0);
  EXPECT_EQ(contents_of(folder / "out/02_depth.png"), "the user's own");
  put("out/02_depth.png", whole.at("02_depth.png"));
  EXPECT_TRUE(files_in("out") == whole);

  EXPECT_THAT(run("out/##.png").frames, IsEmpty());
  EXPECT_TRUE(files_in("out") == whole);
}

TEST_F(Jobs, SkippingAddsAnnotationsToPicturesThatHaveNone) {
  ask_for_everything();
  run("whole/##.png");
  job.annotations.clear();
  run("out/##.png");
  ask_for_everything();
  job.skip_existing = true;
  for (const FrameStats& frame : run("out/##.png").frames) EXPECT_EQ(frame.rays, 0);
  EXPECT_TRUE(files_in("out") == files_in("whole"));
}

TEST_F(Jobs, APictureThatWasCutShortIsNotFinished) {
  job.settings = {{"pipeline", "path"}, {"samples", "2"}};
  job.timing.frames = {0, 1};
  interrupt.is_requested = true;
  EXPECT_THAT(run("out/##.png").frame_numbers, ElementsAre(0));
  interrupt.is_requested = false;
  job.skip_existing = true;
  EXPECT_THAT(run("out/##.png").frame_numbers, ElementsAre(0, 1));
  EXPECT_THAT(names_in("out"), ElementsAre("00.png", "01.png"));
}

TEST_F(Jobs, ThoseThatShareADataSetLeaveWhatOneJobWould) {
  ask_for_everything();
  run("whole/a.png");
  job.output = at("out/a.png");
  job.threads = 1;
  std::vector<std::future<JobStats>> shares;
  for (const std::vector<size_t>& frames : {std::vector<size_t>{3}, {0, 2}, {1}}) {
    job.timing.frames = frames;
    shares.push_back(std::async(std::launch::async, [share = job] { return run_job(share); }));
  }
  for (std::future<JobStats>& share : shares) share.get();
  EXPECT_TRUE(files_in("out") == files_in("whole"));
}

TEST_F(Jobs, ADataSetListsNoPictureThatIsGoneOrWasReplaced) {
  job.camera_formats = {CameraFormat::kNerf};
  run("##.png");
  fs::remove(folder / "00.png");
  job.camera_formats.clear();
  job.timing.frames = {1};
  run("##.png");
  job.camera_formats = {CameraFormat::kNerf};
  job.timing.frames = {3};
  run("##.png");
  const Json frames = read_json("transforms.json")["frames"];
  ASSERT_EQ(frames.size(), 2);
  EXPECT_THAT(std::string(frames.at(0)["file_path"].text()), HasSubstr("02.png"));
}

TEST_F(Jobs, ScenesThatShareADataSetShareCategoriesByNameInAnyOrder) {
  const std::array scenes{"[[box]]", "[[sphere]]", "box = [{}]\nsphere = [{position = [0, 2, 0]}]",
                          "box = [{name = 'crate', label = 2}]"};
  job.annotations = {AnnotationFormat::kCoco, AnnotationFormat::kBop};
  for (const bool is_reversed : {false, true}) {
    for (size_t step = 0; step < scenes.size(); ++step) {
      job.timing.frames = {is_reversed ? scenes.size() - 1 - step : step};
      set_scene(scenes[job.timing.frames[0]]);
      run(is_reversed ? "back/##.png" : "out/##.png");
    }
  }
  EXPECT_TRUE(files_in("out") == files_in("back"));
  const Json coco = read_json("out/coco.json");
  std::map<std::string_view, uint64_t> ids;
  for (const Json& category : coco["categories"].items()) ids[category["name"].text()] = category["id"].integer();
  EXPECT_EQ(ids, (decltype(ids){{"box", 1}, {"crate", 2}, {"sphere", 3}}));
  ASSERT_EQ(coco["annotations"].size(), 5);
  for (const Json& item : coco["annotations"].items())
    EXPECT_EQ(item["category_id"].integer(), ids.at(item["name"].text()));
  EXPECT_EQ(read_json("out/scene_gt.json")["1"].at(0)["obj_id"].integer(), 3);
}

TEST_F(Jobs, PicturesWithOtherNamesDoNotTakeOverADataSetsFiles) {
  ask_for_everything();
  run("out/train_{frame}.png");
  const auto whole = files_in("out");
  for (int pass = 0; pass < 2; ++pass) {
    expect_error([&] { run("out/test_{frame}.png"); }, ErrorKind::kCannotWrite, "another folder");
    run("out/train_{frame}.png");
    EXPECT_TRUE(files_in("out") == whole);
    fs::remove_all(folder / "out/.svetlo");
  }
  job.annotations = {AnnotationFormat::kCoco};
  job.camera_formats.clear();
  run("out/test_{frame}.png");
  EXPECT_THAT(names_in("out"), testing::IsSupersetOf({"train_coco.json", "test_coco.json"}));
}

TEST_F(Jobs, ADataSetWithoutItsRecordsLosesNoFrame) {
  ask_for_everything();
  job.timing.frames = {0, 1, 2};
  run("out/##.png");
  const auto whole = files_in("out");
  fs::remove_all(folder / "out/.svetlo");
  job.timing.frames = {1};
  expect_error([&] { run("out/##.png"); }, ErrorKind::kCannotWrite, "--skip-existing");
  job.timing.frames = {0, 1, 2};
  job.skip_existing = true;
  run("out/##.png");
  job.timing.frames = {0};
  job.skip_existing = false;
  run("out/##.png");
  EXPECT_TRUE(files_in("out") == whole);
}

TEST_F(Jobs, EachEyeGetsItsOwnFiles) {
  job.view.turntable.reset();
  expect_error([&] { run("{eye}.png"); }, ErrorKind::kUsage, "--stereo");
  job.view.stereo = 0.3;
  run("out/{eye}/a.png");
  job.annotations = {AnnotationFormat::kCoco, AnnotationFormat::kBop};
  run("out/b.png");
  auto files = files_in("out");
  EXPECT_EQ(files.at("left/a.png"), files.at("b_left.png"));
  EXPECT_NE(files.at("right/a.png"), files.at("b_left.png"));
  EXPECT_NE(files.at("scene_gt_right.json"), files.at("scene_gt_left.json"));
  EXPECT_NE(files.at("mask_right/000000_000001.png"), files.at("mask_left/000000_000001.png"));
  EXPECT_EQ(read_json("out/b_coco.json")["images"].at(1)["file_name"].text(), "b_right.png");
}

TEST_F(Jobs, ARealtimeEyeIsBuiltOnItsOwnFramesWhateverIsSkipped) {
  job.view = {.eye = {{0, 1, 4}}, .target = {{0, 0, 0}}, .stereo = 0.25};
  job.timing.frames = {0, 1, 2, 3};
  job.settings = {{"quality", "realtime"}, {"exposure", "5"}};
  job.annotations = {AnnotationFormat::kBop};
  run("out/{eye}{frame}.png");
  const auto whole = files_in("out");
  EXPECT_NE(whole.at("right2.png"), whole.at("right0.png"));

  fs::remove(folder / "out/right2.png");
  job.skip_existing = true;
  EXPECT_THAT(run("out/{eye}{frame}.png").frame_numbers, ElementsAre(0, 1, 2));
  EXPECT_TRUE(files_in("out") == whole);
}

TEST_F(Jobs, NoOutputOfAnyKindReplacesAnInput) {
  const std::string poses =
      R"({"camera_angle_x": 1, "frames": [{"transform_matrix": [[1,0,0,0], [0,1,0,0], [0,0,1,2]]}]})";
  const auto expect_refused = [&](const std::string& input, const std::string& output) {
    job.view = {.cameras = put(input, poses)};
    expect_error([&] { run(output); }, ErrorKind::kCannotWrite, "one of this job's inputs");
    EXPECT_EQ(contents_of(folder / input), poses);
  };
  ask_for_everything();
  for (const char* input : {"transforms.json", "a_coco.json", "normal.png", "mask_visib/000000_000001.png"}) {
    job.aov_outputs = {{Aov::kNormal, at("new/../normal.png")}};
    expect_refused(input, "a.png");
  }
  EXPECT_FALSE(fs::exists(folder / "a_color.png"));
}

TEST_F(Jobs, OptionsThatCannotWorkAreRefusedAndIdleOnesWarnedOf) {
  job.output_quality = 50;
  job.depth_unit = 1;
  run("a.png");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("--output-quality"), HasSubstr("--depth-unit")));
  job.annotations = {AnnotationFormat::kCoco};
  expect_error([&] { run("a.mp4"); }, ErrorKind::kUsage, "--annotations needs a file for each picture");
  job.depth_unit = 0;
  expect_error([&] { run("a.png"); }, ErrorKind::kUsage, "--depth-unit");
}

TEST_F(Jobs, AGivenPoseStopsTheGuessAtTheUpAxis) {
  job.scene = put("a.stl",
                  "solid\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 1\nendloop\nendfacet\n"
                  "endsolid\n");
  job.view = {.eye = {{1, -2, 3}}};
  run("out/guess.png");
  job.loading.model_up = {0, 1, 0};
  run("out/y.png");
  job.loading.model_up = {0, 0, 1};
  run("out/z.png");
  auto files = files_in("out");
  EXPECT_EQ(files["guess.png"], files["y.png"]);
  EXPECT_NE(files["guess.png"], files["z.png"]);
}

TEST_F(Jobs, DamageThatDecodingFindsIsReportedOnce) {
  const std::string png = make_png({.size = {2, 2}, .rows = std::vector<uint8_t>(12, 9)});
  put("cut.png", png.substr(0, png.size() - 24));
  fields["images"] = R"([{"uri": "cut.png"}])";
  fields["textures"] = R"([{"source": 0}])";
  fields["materials"] = R"([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}])";
  set_primitive(R"({"attributes": {"POSITION": 0}, "material": 0})");
  put("model.glb", glb());
  set_scene("model = [{file = 'model.glb'}]");
  run("a.png");
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("cut.png")).Times(1));
}

}  // namespace
}  // namespace svetlo
