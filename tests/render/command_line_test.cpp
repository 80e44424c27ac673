// The program, as a user runs it.
#include "command_line.h"

#include <algorithm>
#include <csignal>
#include <ranges>
#include <set>
#include <thread>

#include "io/json.h"

namespace svetlo {
namespace {

using testing::UnorderedElementsAre;

TEST_F(CommandLine, AModelAloneGivesAFramedPictureWithAClearBackground) {
  ASSERT_EQ(run("render model.glb"), 0) << err;
  ASSERT_THAT(outputs(), ElementsAre("model.png"));
  EXPECT_EQ(out, "");
  EXPECT_EQ(picture("model.png").size, (Size{1024, 1024}));
  const std::vector<uint8_t> bytes = decode_pixels(picture("model.png"));
  int covered = 0;
  for (size_t i = 3; i < bytes.size(); i += 4) covered += bytes[i] == 255 ? 1 : 0;
  EXPECT_EQ(bytes[3], 0);
  EXPECT_GT(covered, 1024 * 1024 / 5);
}

TEST_F(CommandLine, CtrlCKeepsThePathTracersPictures) {
  std::signal(SIGINT, SIG_DFL);  // the child would inherit a background job's deafness
  const auto interrupt = [&](pid_t child) {
    for (int i = 0; i < 6000 && !std::filesystem::exists(folder / "0000.png"); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    kill(child, SIGINT);
  };
  EXPECT_EQ(run("render model.glb --pipeline path --size 32x32 --turntable 1000 --set time_limit=0.3 --set "
                "samples.max_noise=0 -o ####.png",
                interrupt),
            -SIGINT);
  EXPECT_THAT(err, HasSubstr("interrupted"));
  EXPECT_THAT(outputs(), testing::SizeIs(testing::AllOf(testing::Ge(1), testing::Lt(100))));
  for (const std::string& name : outputs()) {
    if (name.ends_with(".unfinished")) continue;
    EXPECT_EQ(decode_pixels(picture(name)).size(), 32 * 32 * 4);
  }
}

TEST_F(CommandLine, ASettingOfAnotherPipelineGetsAWarning) {
  ASSERT_EQ(run("render model.glb --size 8x8 --set bounces=2"), 0) << err;
  EXPECT_THAT(err, testing::ContainsRegex("warning: .*bounces"));
  ASSERT_EQ(run("render model.glb --size 8x8 --set bounces=2 --pipeline whitted"), 0) << err;
  EXPECT_THAT(err, testing::Not(HasSubstr("warning")));
}

TEST_F(CommandLine, CompareExitsWithEightPastItsLimit) {
  put("black.png", make_png({}));
  put("white.png", make_png({.rows = {255, 255, 255}}));
  EXPECT_EQ(run("compare black.png black.png --max-error 0"), 0) << err;
  EXPECT_EQ(run("compare black.png white.png"), 0) << err;
  EXPECT_THAT(out, HasSubstr("mean FLIP       0.967"));

  EXPECT_EQ(run("compare black.png white.png --max-error 0.9 --json -o maps/heat.png"), 8);
  EXPECT_THAT(err, HasSubstr("past the limit of 0.9"));
  EXPECT_FALSE(JsonFile("report", out).root()["passed"].flag());
  EXPECT_EQ(picture("maps/heat.png").size, (Size{1, 1}));

  EXPECT_EQ(run("compare black.png"), 2);
  EXPECT_EQ(run("compare black.png white.png --max-error nan"), 2);
  EXPECT_EQ(run("compare black.png missing.png"), 3);
}

TEST_F(CommandLine, OutputsAndFramesGetTheirOwnNames) {
  ASSERT_EQ(run("render model.glb --size 8x8 --turntable 2 --aov color,depth"), 0) << err;
  ASSERT_EQ(run("render model.glb --size 8x8 --turntable 2 --aov hdr,normal,instance -o a/{name}.###.npz"), 0) << err;
  ASSERT_EQ(run("render --size 8x8 --aov depth --aov hdr -o {aov}{frame:02}-{frame}.exr"), 0) << err;
  EXPECT_THAT(outputs(), UnorderedElementsAre("model_color_0000.png", "model_color_0001.png", "model_depth_0000.png",
                                              "model_depth_0001.png", "a/model.000.npz", "a/model.001.npz",
                                              "depth00-0.exr", "hdr00-0.exr"));
}

TEST_F(CommandLine, APanoramaIsPathTracedUnlessAPipelineIsNamed) {
  EXPECT_EQ(run("render model.glb --panorama --size 16x8 --stats -"), 0) << err;
  EXPECT_TRUE(JsonFile("stats", out).root()["frames"].at(0)["passes"]["paths"]);
  EXPECT_EQ(run("render model.glb --panorama --pipeline Hybrid"), 2);
  EXPECT_THAT(err, testing::HasSubstr("a panorama is traced"));
}

TEST_F(CommandLine, OnlyGltfHasScenesToChooseFrom) {
  put("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  EXPECT_EQ(run("info flat.obj --scene 1"), 2);
  EXPECT_THAT(err, testing::HasSubstr("only glTF"));
}

TEST_F(CommandLine, AJobWithNothingLeftToDoSucceeds) {
  put("model.png", "finished");
  EXPECT_EQ(run("render model.glb --skip-existing --stats -"), 0) << err;
  EXPECT_EQ(JsonFile("stats", out).root()["frames"].size(), 0);
  EXPECT_EQ(contents_of(folder / "model.png"), "finished");
}

TEST_F(CommandLine, NerfPosesEqualTheSameLookAtCameras) {
  put("poses.json", R"({"camera_angle_x": 1.5707963267948966, "w": 40, "h": 40, "frames": [
      {"transform_matrix": [[1,0,0,0], [0,1,0,0], [0,0,1,2], [0,0,0,1]]},
      {"transform_matrix": [[0,-1,0,-0.25], [1,0,0,0], [0,0,1,1], [0,0,0,1]]}]})");
  ASSERT_EQ(run("render model.glb --cameras poses.json -o pose{frame}.png"), 0) << err;
  ASSERT_EQ(run("render model.glb --eye -0.25,0,1 --target=-.25,0,0 --up -1,0,0 --fov 90 --size 40x40 -o look.png"), 0)
      << err;
  EXPECT_EQ(contents_of(folder / "pose1.png"), contents_of(folder / "look.png"));
  EXPECT_NE(contents_of(folder / "pose0.png"), contents_of(folder / "look.png"));
}

TEST_F(CommandLine, StatsDescribeEveryFrameAndNoOutputWritesNothing) {
  ASSERT_EQ(run("render --size 32x32 --turntable 3 --no-output --stats - --threads 1 --quality realtime"), 0) << err;
  EXPECT_THAT(outputs(), IsEmpty());
  const JsonFile file("stats", out);
  const Json stats = file.root();
  EXPECT_TRUE(stats["device"].text().starts_with("cpu"));
  EXPECT_GT(stats["load_ms"].number(), 0);
  EXPECT_GT(stats["peak_bytes"].integer(), 1'000'000);
  ASSERT_EQ(stats["frames"].size(), 3);
  for (const Json& frame : stats["frames"].items()) {
    EXPECT_GT(frame["ms"].number(), frame["passes"]["visibility"].number());
    EXPECT_GT(frame["rays"].integer(), 0);
    EXPECT_GT(frame["triangles"].integer(), 0);
  }
}

TEST_F(CommandLine, InfoAndSettingsPrintTextAndJson) {
  fields["nodes"] = R"([{"mesh": 0, "name": "a \"b\"\u001b[2J"}])";
  put("model.glb", glb());
  ASSERT_EQ(run("info model.glb"), 0) << err;
  EXPECT_THAT(out, HasSubstr(R"(1  a "b"\x1b[2J)"));
  ASSERT_EQ(run("info model.glb --json"), 0) << err;
  const JsonFile info("info", out);
  EXPECT_EQ(info.root()["triangles"].integer(), 1);
  EXPECT_EQ(info.root()["instances"].at(0)["name"].text(), "a \"b\"\x1b[2J");

  ASSERT_EQ(run("settings"), 0);
  EXPECT_THAT(out, HasSubstr("tonemap = neutral"));
  ASSERT_EQ(run("settings --json"), 0);
  EXPECT_EQ(JsonFile("settings", out).root().at(0)["default"].text(), "hybrid");
}

TEST_F(CommandLine, FaultsHaveTheirStatusNameTheirCauseAndLeaveNothing) {
  const std::vector<std::tuple<const char*, int, const char*>> cases{
      {"render --no-such-option", 2, "--no-such-option"},
      {"render --set shadow=off", 2, "did you mean 'shadows'"},
      {"render --set gi=baked", 2, "it takes traced, off"},
      {"render --size 0x4", 2, "--size"},
      {"render --eye 1,2", 2, "X,Y,Z"},
      {"render --eye 1,1,1 --target 1,1,1", 2, "same point"},
      {"render --eye 1,1,1 --orbit 0,0", 2, "--orbit"},
      {"render --fov 180", 2, "--fov"},
      {"render --camera 7", 2, "no camera '7'"},
      {"render --sun 0,0,0", 2, "sun's direction"},
      {"render --sun-angle 3", 2, "--sun"},
      {"render --background red", 2, "#RRGGBB"},
      {"render --aov flux", 2, "'flux'"},
      {"render --aov hdr -o a.png", 2, "hdr"},
      {"render -o a.tiff", 2, ".png"},
      {"render --aov color,depth -o a.jpg", 2, "--aov-output depth=PATH"},
      {"render --aov-output depth", 2, "NAME=PATH"},
      {"render -o a.jpg --output-quality 101", 2, "--output-quality"},
      {"render --annotations voc", 2, "neither coco nor bop"},
      {"render --no-output --write-cameras nerf", 2, "--no-output"},
      {"render --ortho 2 --annotations bop", 2, "pinhole"},
      {"render --size 8x8 --aov depth --depth-unit 1e-9", 6, "give --depth-unit"},
      {"render absent.glb", 3, "absent.glb"},
      {"render --env absent.hdr", 3, "absent.hdr"},
      {"render --cameras model.glb", 3, "model.glb"},
      {"render --size 8x8 -o model.glb/a.png", 4, "model.glb/a.png"},
      {"render model.glb --stats model.glb", 4, "inputs"},
      {"render --device metal", 5, "'metal'"},
      {"render --device vulkan:x", 5, "'vulkan:x'"},
      {"render --size 20000x4", 6, "16384"},
  };
  for (const auto& [line, status, words] : cases) {
    EXPECT_EQ(run(line), status) << line;
    EXPECT_THAT(err, HasSubstr(words)) << line;
  }
  set_primitive(R"({"attributes": {"POSITION": 5}})");
  put("model.glb", glb());
  EXPECT_EQ(run("render model.glb"), 3);
  EXPECT_THAT(err, HasSubstr("model.glb: meshes[0].primitives[0].attributes.POSITION"));
  EXPECT_THAT(outputs(), IsEmpty());
}

TEST_F(CommandLine, APictureNeverReplacesTheModelsTexture) {
  const std::string texture = make_png({});
  put("model.png", texture);
  fields["images"] = R"([{"uri": "model.png"}])";
  put("model.glb", glb());
  EXPECT_EQ(run("render model.glb --size 8x8"), 0) << err;
  EXPECT_EQ(run("render model.glb --size 8x8 -o ./model.png"), 4);
  EXPECT_EQ(contents_of(folder / "model.png"), texture);
  EXPECT_THAT(outputs(), UnorderedElementsAre("model.png", "model_render.png"));
}

TEST_F(CommandLine, EachOptionOverridesTheSceneFileByItself) {
  const std::string contents = "model = [{file = 'model.glb'}]\nbox = [{size = 0.3}]\n";
  put("bare.toml", contents + "environment.source = 'sky'");
  put("full.toml", contents + R"(camera = {eye = [1, 1, 3], target = [0, 0.2, 0], fov = 50, size = [24, 16]}
      environment = {source = "studio", intensity = 0.5, rotation = 40, background = "#102030", ground = true}
      settings = {tonemap = "agx", samples = 2})");
  const std::string rest =
      " --size 24x16 --env studio --env-intensity 0.5 --env-rotation 40 --background #102030 --ground"
      " --set tonemap=agx --set samples=2 ";
  const std::string camera = "--eye 1,1,3 --target 0,0.2,0 --fov 50";
  std::vector<std::pair<std::string, std::string>> cases{{"--orbit 10,10", "--orbit 10,10 --target 0,0.2,0 --fov 50"},
                                                         {"--ortho 2", "--eye 1,1,3 --target 0,0.2,0 --ortho 2"},
                                                         {"--cameras poses.json", "--cameras poses.json"}};
  put("poses.json", R"({"camera_angle_x": 1, "frames": [{"transform_matrix": [[1,0,0,0], [0,1,0,0], [0,0,1,2]]}]})");
  for (const char* option :
       {"--threads 1", "--eye 0,1,2", "--target 0,0,0", "--fov 30", "--size 8x8", "--env none", "--env-intensity 1",
        "--env-rotation 0", "--background env", "--no-ground", "--set tonemap=neutral"}) {
    cases.emplace_back(option, fmt::format("{} {}", camera, option));
  }
  std::set<std::string> pictures;
  for (const auto& [option, in_full] : cases) {
    ASSERT_EQ(run("render full.toml " + option), 0) << err;
    ASSERT_EQ(run(fmt::format("render bare.toml{}{}", rest, in_full)), 0) << err;
    EXPECT_EQ(contents_of(folder / "full.png"), contents_of(folder / "bare.png")) << option;
    EXPECT_TRUE(pictures.insert(contents_of(folder / "full.png")).second) << option;
  }
}

TEST_F(CommandLine, ASceneFilesLabelsAreListedAndItsFilesAreNeverReplaced) {
  put("scenes/sky.exr", "");
  put("scenes/room.toml", "model = [{file = '../model.glb', label = 7}]\nenvironment.source = 'sky.exr'");
  ASSERT_EQ(run("info scenes/room.toml"), 0) << err;
  EXPECT_THAT(out, HasSubstr(": label 7"));
  ASSERT_EQ(run("info scenes/room.toml --json"), 0) << err;
  EXPECT_EQ(JsonFile("info", out).root()["instances"].at(0)["label"].integer(), 7);
  for (const char* output : {"--stats scenes/room.toml", "--stats model.glb", "-o scenes/sky.exr"}) {
    EXPECT_EQ(run(fmt::format("render scenes/room.toml --env sky {}", output)), 4) << output;
  }
  put("scenes/room.toml", "[settings]\nsamples = 0");
  EXPECT_EQ(run("render scenes/room.toml"), 3);
  EXPECT_THAT(err, HasSubstr("scenes/room.toml:2: settings.samples"));
}

TEST_F(CommandLine, WithNoVulkanDriverAskingForOneFailsAndAutoRendersOnTheCpu) {
  variables = {"VK_ICD_FILENAMES=none.json", "VK_DRIVER_FILES=none.json"};
  EXPECT_EQ(run("render model.glb --device vulkan"), 5);
  EXPECT_THAT(err, testing::HasSubstr("there is no Vulkan"));
  EXPECT_THAT(outputs(), testing::IsEmpty());
  EXPECT_EQ(run("devices"), 0);
  EXPECT_THAT(out, testing::ContainsRegex("cpu:.*vulkan +there is no Vulkan"));
  EXPECT_EQ(run("render model.glb --size 2048x2048 --turntable 2 --set samples=16 --threads 1 --no-output --stats -"),
            0);
  EXPECT_THAT(out, testing::HasSubstr("\"cpu:"));
}

class CommandLineOnGpu : public CommandLine, public testing::WithParamInterface<std::string> {};
TEST_ON(CommandLineOnGpu, usable_devices("vulkan"));
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CommandLineOnGpu);

TEST_P(CommandLineOnGpu, EachFrameOfASequenceGoesToItsOwnFile) {
  EXPECT_EQ(run("devices --json"), 0);
  EXPECT_THAT(out, testing::HasSubstr(R"({"name": ")" + GetParam()));
  EXPECT_EQ(run("render --device vulkan:99"), 5);
  const std::string job = "render --turntable 4 --size 64x48 --set samples=2 --set denoiser=off --stats - --device ";
  EXPECT_EQ(run(job + "cpu -o cpu##.png"), 0);
  EXPECT_EQ(run(job + GetParam() + " -o gpu##.png"), 0) << out << err;
  EXPECT_THAT(out, testing::HasSubstr(GetParam()));
  for (const char frame : {'0', '1', '2', '3'})
    EXPECT_EQ(run(std::string("compare --max-error 0.02 cpu0") + frame + ".png gpu0" + frame + ".png"), 0) << out;
  EXPECT_EQ(run("compare --max-error 0.02 cpu01.png gpu02.png"), 8);
}

}  // namespace
}  // namespace svetlo
