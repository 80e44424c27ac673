// The cameras' options as the program takes them.
#include <set>

#include "render/command_line.h"
#include "svetlo/scene.h"

namespace svetlo {
namespace {

using CameraCommand = CommandLine;

TEST_F(CameraCommand, OpenCvsMiddleIsColmapsAndGivesASymmetricPicture) {
  put("box.toml", "[[box]]\nposition = [0, 0, 4]\nsize = [1.3, 0.9, 1]\n");
  put("cameras.txt", "1 PINHOLE 64 48 90 90 32 24\n");
  put("images.txt", "1 1 0 0 0 0 0 0 1 a.png\n\n");
  put("scene_camera.json", R"({"0": {"cam_K": [90, 0, 31.5, 0, 90, 23.5, 0, 0, 1],
      "cam_R_w2c": [1, 0, 0, 0, 1, 0, 0, 0, 1], "cam_t_w2c": [0, 0, 0]}})");
  const std::string job = "render box.toml --aov instance --size 64x48 -o a.png ";
  ASSERT_EQ(run(job + "--eye 0,0,0 --target 0,0,1 --up 0,-1,0 --intrinsics 90,90,31.5,23.5"), 0) << err;
  const std::string bytes = contents_of(folder / "a.png");
  const Picture decoded = decode_png_picture(bytes_of(bytes));
  const std::span<const vec4> ids = decoded.pixels.span();
  EXPECT_TRUE(std::ranges::equal(ids, ids | std::views::reverse));
  EXPECT_NE(ids.front(), decoded.row(24)[32]);
  for (const std::string cameras : {"images.txt", "scene_camera.json"}) {
    ASSERT_EQ(run(fmt::format("{}--cameras {}", job, cameras)), 0) << err;
    EXPECT_EQ(contents_of(folder / "a.png"), bytes) << cameras;
  }
}

TEST_F(CameraCommand, TheCommandLineAndTheSceneFileAgree) {
  const std::string box = "[[box]]\nsize = [1, 2, 3]\n[camera]\nsize = [24, 16]\n";
  put("plain.toml", box);
  std::filesystem::create_directory(folder / "poses");
  put("poses/cameras.txt", "1 PINHOLE 64 48 90 90 32 24\n");
  put("poses/images.txt", "1 1 0 0 0 0 0 5 1 a.png\n\n");
  std::set<std::string> pictures;
  for (const auto& [keys, options] : std::vector<std::pair<std::string, std::string>>{
           {"intrinsics = [20, 21, 9, 8, -0.1, 0, 0, 0, 0.01]", "--intrinsics 20,21,9,8,-0.1,0,0,0,0.01"},
           {"intrinsics = [20, 21, 9, 8]\nfisheye = true", "--intrinsics 20,21,9,8 --fisheye"},
           {"panorama = true", "--panorama"},
           {"views = 1", "--views 1"},
           {"cameras = 'poses'", "--cameras poses"}}) {
    put("full.toml", box + keys);
    ASSERT_EQ(run("render full.toml --aov depth -o a.png"), 0) << err;
    ASSERT_EQ(run("render plain.toml --aov depth -o b.png " + options), 0) << err;
    EXPECT_EQ(contents_of(folder / "a.png"), contents_of(folder / "b.png")) << options;
    EXPECT_TRUE(pictures.insert(contents_of(folder / "a.png")).second) << options;
  }
}

TEST_F(CameraCommand, FaultsAreNamed) {
  for (const auto& [options, words] : std::vector<std::pair<std::string, std::string>>{
           {"--intrinsics 1,2,3", "not of the form FX,FY,CX,CY"},
           {"--intrinsics 1,2,3,4,5", "0, 4, 5 or 8 coefficients"},
           {"--intrinsics 1,2,3,4,0,0,0,0,0 --fisheye", "0 or 4 coefficients"},
           {"--intrinsics 0,2,3,4", "focal lengths"},
           {"--fisheye", "needs --intrinsics"},
           {"--fov 30 --panorama", "--fov and --panorama both choose the lens"},
           {"--views 0", "--views takes 1 to"},
           {"--views 2 --eye 1,1,1", "--eye and --views both place"},
           {"--views 2 --turntable 2", "both move"},
           {"--stereo -1", "more than 0"},
           {"--stereo 1 --panorama", "perspective"}}) {
    EXPECT_EQ(run("render model.glb " + options), 2) << options;
    EXPECT_THAT(err, HasSubstr(words));
  }
  for (const auto& [keys, words] : std::vector<std::pair<std::string, std::string>>{
           {"intrinsics = [1, 2]", "2: camera.intrinsics: must be an array"},
           {"key = [{eye = [1, 1, 1]}]", "needs 'time'"},
           {"key = [{time = 0, fov = 30}]", "key needs an eye"},
           {"[[camera.key]]\ntime = 1\neye = [1, 1, 1]\n[[camera.key]]\ntime = 1", "6: camera.key.time: time must be"},
           {"eye = [1, 1, 1]\nkey = [{time = 0, eye = [2, 2, 2]}]", "2: camera.eye: eye is given in keys too"},
           {"ortho = 1\nkey = [{time = 0, eye = [2, 2, 2], fov = 9}]", "ortho and the keys' fov"},
           {"views = 3\nkey = [{time = 0, eye = [2, 2, 2]}]", "key and views both place"}}) {
    const std::string text = "[camera]\n" + keys;
    expect_error([&] { Scene::load(put("scene.toml", text), 1); }, ErrorKind::kBadInput, words);
  }
}

TEST_F(CameraCommand, WrittenCamerasGiveTheSamePicturesAgain) {
  put("box.toml", "[[box]]\nsize = [1, 2, 3]\n");
  const std::string job = "render box.toml --aov instance ";
  ASSERT_EQ(run(job + "--size 24x16 --intrinsics 20,21,9,8 --views 3 --write-cameras nerf,colmap,bop -o a/{frame}.png"),
            0)
      << err;
  for (const std::string file : {"transforms.json", "images.txt", "scene_camera.json"}) {
    ASSERT_EQ(run(fmt::format("{}--cameras a/{} -o b/{{frame}}.png", job, file)), 0) << err;
    for (const std::string name : {"0.png", "1.png", "2.png"})
      EXPECT_EQ(contents_of(folder / "a" / name), contents_of(folder / "b" / name)) << file;
  }
  EXPECT_EQ(run(job + "--cameras a/images.txt --write-cameras colmap -o a/{frame}.png"), 4);
  EXPECT_THAT(err, HasSubstr("cameras.txt is one of this job's inputs"));
}

}  // namespace
}  // namespace svetlo
