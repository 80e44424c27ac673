// Clips, lists of frames and videos on the command line.
#include "command_line.h"
#include "io/json.h"
#include "io/process.h"
#include "svetlo/job.h"

namespace svetlo {
namespace {

using testing::UnorderedElementsAre;

TEST(FrameList, IsInclusiveSortedAndWithoutRepeats) {
  EXPECT_THAT(parse_frames("105,0-7x3,6,2-3", ""), ElementsAre(0, 2, 3, 6, 105));
  for (const char* text : {"", "-1", "3-1", "1,", "1-", "0-9x0", "4x2", "1.5", "0-1000000", "0-99999999999999999999"})
    expect_error([&] { parse_frames(text, "--frames"); }, ErrorKind::kUsage, "--frames");
}

// Within half a second, the triangle and a camera go one unit to the right, and the triangle's glow grows from faint.
class Sequence : public CommandLine {
 protected:
  Sequence() {
    add_accessor<float>("SCALAR", kFloat, {0, 0.5});
    add_accessor<float>("VEC3", kFloat, {0, 0, 0, 1, 0, 0});
    add_accessor<float>("VEC3", kFloat, {0.001F, 0.001F, 0.001F, 0.5, 0.5, 0.5});
    fields["materials"] = "[{}]";
    set_primitive(R"({"attributes": {"POSITION": 0}, "material": 0})");
    fields["cameras"] = R"([{"type": "perspective", "perspective": {"yfov": 1}}])";
    fields["nodes"] = R"([{"mesh": 0, "children": [1]}, {"camera": 0, "translation": [0.3, 0.3, 2]}])";
    fields["animations"] =
        R"([{"name": "slide", "samplers": [{"input": 1, "output": 2}, {"input": 1, "output": 3}], "channels": [
        {"sampler": 0, "target": {"node": 0, "path": "translation"}},
        {"sampler": 1, "target": {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}}}}]}])";
    put("model.glb", glb());
  }

  int render(const std::string& options) { return run("render model.glb --device cpu --size 33x17 " + options); }
  [[nodiscard]] std::string bytes(const std::string& name) const { return contents_of(folder / name); }

  void fake_ffmpeg(std::string_view script) {
    std::filesystem::permissions(put("tools/ffmpeg", fmt::format("#!/bin/sh\n{}\n", script)),
                                 std::filesystem::perms::owner_all);
    variables = {"PATH=" + (folder / "tools").string()};
  }
};

TEST_F(Sequence, NumberedPicturesTakeTheWholeClipAndAPlainNameOneFrame) {
  ASSERT_EQ(render("--animation slide --fps 8 --time 0.125 -o {frame}.png"), 0) << err;
  ASSERT_EQ(render("--animation 0 -o one.png"), 0) << err;
  ASSERT_EQ(render("--frames 3,12 -o two.png"), 0) << err;
  ASSERT_EQ(render("--frames 7 --time 2 --stats -"), 0) << err;
  EXPECT_THAT(err, HasSubstr("without --animation"));
  EXPECT_EQ(JsonFile("stats", out).root()["frames"].at(0)["frame"].integer(), 7);
  EXPECT_THAT(outputs(), UnorderedElementsAre("0.png", "1.png", "2.png", "one.png", "two_0003.png", "two_0012.png",
                                              "model_0007.png"));
}

TEST_F(Sequence, AFrameAloneHasTheExposureAndFramingOfTheRun) {
  for (const std::string view : {"--orbit 10,10", "--turntable 4"}) {
    const std::string options = view + " --animation slide --fps 8 --env none ";
    ASSERT_EQ(render(options + "-o run{frame}.png"), 0) << err;
    EXPECT_THAT(err, HasSubstr("automatic exposure: +"));
    ASSERT_EQ(render(options + "--frames 3 -o alone.png"), 0) << err;
    EXPECT_EQ(bytes("alone.png"), bytes("run3.png"));
    EXPECT_NE(bytes("run1.png"), bytes("run3.png"));
  }
}

TEST_F(Sequence, FrameKIsAtTheTimePlusKOverTheRate) {
  ASSERT_EQ(render("--orbit 0,0 --aov depth --animation 0 --time 0.125 --fps 16 --frames 0,4 -o {frame}.png"), 0)
      << err;
  ASSERT_EQ(render("--orbit 0,0 --aov depth --animation 0 --time 0.375 -o at.png"), 0) << err;
  EXPECT_EQ(bytes("at.png"), bytes("4.png"));
  EXPECT_NE(bytes("at.png"), bytes("0.png"));
}

TEST_F(Sequence, TheFilesCameraFollowsItsNode) {
  ASSERT_EQ(render("--aov instance --animation 0 --frames 0,9 -o {frame}.png"), 0) << err;
  EXPECT_EQ(bytes("0.png"), bytes("9.png"));
  ASSERT_EQ(
      render("--aov instance --animation 0 --frames 9 --eye 0.3,0.3,2 --target 0.3,0.3,0 --fov 57.3 -o fixed.png"), 0)
      << err;
  EXPECT_NE(bytes("fixed.png"), bytes("9.png"));
}

TEST_F(Sequence, WrongOptionsAreUsageErrors) {
  for (const auto& [options, message] :
       std::vector<std::pair<std::string, std::string>>{{"--animation walk", "no animation 'walk'"},
                                                        {"--animation 1", "no animation '1'"},
                                                        {"--fps 0", "--fps"},
                                                        {"--time soon", "--time"},
                                                        {"--turntable 4 --frames 4", "no frame 4"},
                                                        {"--aov depth -o a.mp4", "only 'color'"},
                                                        {"-o a{frame}.gif", "takes no frame's number"},
                                                        {"-o a.avi", ".mp4, .webm or .gif"}}) {
    EXPECT_EQ(render(options), 2) << options;
    EXPECT_THAT(err, HasSubstr(message));
  }
  EXPECT_THAT(outputs(), IsEmpty());
}

TEST_F(Sequence, WithoutFfmpegAVideoIsRefusedBeforeTheSceneIsRead) {
  variables = {"PATH=" + folder.string()};
  EXPECT_EQ(run("render absent.glb -o a.mp4"), 4);
  EXPECT_THAT(err, HasSubstr("needs ffmpeg"));
  fake_ffmpeg("echo ' V..... gif GIF'");
  EXPECT_EQ(run("render absent.glb -o a.webm"), 4);
  EXPECT_THAT(err, HasSubstr("lacks the encoder libvpx-vp9"));
}

TEST_F(Sequence, AFailingFfmpegLeavesTheOldFileAlone) {
  fake_ffmpeg(
      "case \"$*\" in *-encoders) echo ' V..... gif GIF';; *) echo half >&3; echo 'out of order' >&2; exit 1;; esac");
  put("a.gif", "old");
  for (const std::string size : {"8x8", "400x400"}) {  // the second does not fit the socket's buffer
    EXPECT_EQ(render("--turntable 2 --set samples=1 -o a.gif --size " + size), 4);
    EXPECT_THAT(err, HasSubstr("ffmpeg failed: out of order"));
  }
  EXPECT_EQ(bytes("a.gif"), "old");
  EXPECT_THAT(outputs(), UnorderedElementsAre("a.gif", "tools/ffmpeg"));
}

class Video : public Sequence {
 protected:
  void SetUp() override {
    if (find_program("ffmpeg") && find_program("ffprobe")) return;
    if (std::getenv("CI") != nullptr) FAIL() << "there is no ffmpeg";
    GTEST_SKIP() << "there is no ffmpeg";
  }

  glm::ivec4 first_pixel(const std::string& input) {
    EXPECT_EQ(run_program(*find_program("ffmpeg"),
                          "-nostdin -v error " + input +
                              " -sws_flags accurate_rnd+full_chroma_int -f rawvideo -pix_fmt rgba -"),
              0)
        << err;
    return {static_cast<uint8_t>(out.at(0)), static_cast<uint8_t>(out.at(1)), static_cast<uint8_t>(out.at(2)),
            static_cast<uint8_t>(out.at(3))};
  }
};

TEST_F(Video, HoldsEveryFrameAtItsRateAndInItsColours) {
  for (const std::string extension : {"mp4", "webm", "gif"}) {
    SCOPED_TRACE(extension);
    const std::string name = "-y:$(x)%d." + extension;
    ASSERT_EQ(render("--animation 0 --fps 10 --background #d03060 --output=" + name), 0) << err;
    ASSERT_EQ(run_program(*find_program("ffprobe"), "-v error -count_frames -show_streams -of json file:" + name), 0)
        << err;
    const JsonFile report("report", out);
    const Json stream = report.root()["streams"].at(0);
    EXPECT_EQ(stream["nb_read_frames"].text(), "5");
    EXPECT_EQ(stream["r_frame_rate"].text(), "10/1");
    EXPECT_EQ(stream["width"].integer(), extension == "mp4" ? 34 : 33);
    EXPECT_EQ(stream["height"].integer(), extension == "mp4" ? 18 : 17);
    if (extension != "gif") {
      EXPECT_EQ(stream["color_space"].text(), "bt709");
      EXPECT_EQ(stream["color_primaries"].text(), "bt709");
      EXPECT_EQ(stream["color_transfer"].text(), "iec61966-2-1");
      EXPECT_EQ(stream["color_range"].text(), "tv");
    }
    // The wrong matrix would be off by 15.
    EXPECT_TRUE(is_close(dvec4(first_pixel("-i file:" + name)), dvec4(0xD0, 0x30, 0x60, 255), 4));
  }
  EXPECT_THAT(outputs(), testing::SizeIs(3));
}

TEST_F(Video, EachEyeHasItsOwnAndOtherOutputsGoBesideThem) {
  const std::string options = "--turntable 2 --stereo 0.1 -o a.gif --aov-output depth={eye}{frame}.exr";
  ASSERT_EQ(render(options), 0) << err;
  EXPECT_THAT(outputs(),
              UnorderedElementsAre("a_left.gif", "a_right.gif", "left0.exr", "left1.exr", "right0.exr", "right1.exr"));
  const std::string right = bytes("a_right.gif");
  EXPECT_NE(bytes("a_left.gif"), right);
  std::filesystem::remove(folder / "a_right.gif");
  ASSERT_EQ(render(options + " --skip-existing"), 0) << err;
  EXPECT_THAT(err, HasSubstr("wrote a_right.gif\n"));
  EXPECT_EQ(bytes("a_right.gif"), right);
}

TEST_F(Video, ShowsWhiteBehindUnlessAWebmIsAskedToBeTransparent) {
  ASSERT_EQ(render("--turntable 2 -o films/a.webm"), 0) << err;
  EXPECT_TRUE(is_close(dvec4(first_pixel("-c:v libvpx-vp9 -i films/a.webm")), dvec4(255), 4));
  ASSERT_EQ(render("--turntable 2 --background transparent -o films/a.webm"), 0) << err;
  EXPECT_LE(first_pixel("-c:v libvpx-vp9 -i films/a.webm").a, 2);
}

}  // namespace
}  // namespace svetlo
