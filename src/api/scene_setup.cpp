#include "api/scene_setup.h"

#include <algorithm>
#include <set>

#include "api/job_cameras.h"
#include "scene/environments.h"
#include "svetlo/renderer.h"

namespace svetlo {
namespace {

// Into the options or a key.
void read_look(const Toml& table, auto& view) {
  if (const Toml& eye = table["eye"]) view.eye = to_vector(eye.vector<3>(kCoordinates));
  if (const Toml& target = table["target"]) view.target = to_vector(target.vector<3>(kCoordinates));
  if (const Toml& up = table["up"]) view.up = to_vector(up.vector<3>(kCoordinates));
  if (const Toml& fov = table["fov"]) view.fov = fov.number({0, 180});
}

std::vector<CameraKey> read_keys(const Toml& list) {
  std::vector<CameraKey> keys;
  for (const Toml& table : list.tables()) {
    table.allow({"time", "eye", "target", "up", "fov"});
    CameraKey key{table.required("time").number({0, kMaxSeconds})};
    read_look(table, key);
    if (const auto fault = find_fault(key, keys.empty() ? nullptr : &keys.back()))
      table[fault->option].reject("{}", fault->message);
    keys.push_back(key);
  }
  return keys;
}

std::vector<double> read_intrinsics(const Toml& array) {
  if (!array.is_array() || std::ranges::count(kIntrinsicsCounts, array.size()) == 0)
    array.reject("must be an array of fx, fy, cx and cy, and then 0, 4, 5 or 8 coefficients");
  std::vector<double> numbers;
  for (const Toml& element : array.elements(array.size())) numbers.push_back(element.number(kCoordinates));
  return numbers;
}

// COLMAP's are a folder.
std::filesystem::path read_cameras_path(const Toml& value) {
  const std::filesystem::path path = value.folder() / value.text();
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? path : value.existing_file();
}

void read_camera(const Toml& root, Setup& setup) {
  const Toml& table = root["camera"];
  table.allow({"eye", "target", "up", "fov", "ortho", "intrinsics", "fisheye", "panorama", "orbit", "camera", "cameras",
               "turntable", "views", "stereo", "key", "size"});
  CameraOptions& view = setup.view;
  read_look(table, view);
  view.keys = read_keys(table["key"]);
  if (const Toml& intrinsics = table["intrinsics"]) view.intrinsics = read_intrinsics(intrinsics);
  if (const Toml& fisheye = table["fisheye"]) view.fisheye = fisheye.flag();
  if (const Toml& panorama = table["panorama"]) view.panorama = panorama.flag();
  if (const Toml& ortho = table["ortho"]) view.ortho = ortho.number(kLengths);
  if (const Toml& orbit = table["orbit"]) view.orbit = {orbit.vector<2>(kDegrees).x, orbit.vector<2>(kDegrees).y};
  if (const Toml& camera = table["camera"]) view.camera = camera.spelling();
  if (const Toml& cameras = table["cameras"]) view.cameras = read_cameras_path(cameras);
  if (const Toml& turntable = table["turntable"]) view.turntable = turntable.integer({1, kMaxViews});
  if (const Toml& views = table["views"]) view.views = views.integer({1, kMaxViews});
  if (const Toml& stereo = table["stereo"]) view.stereo = stereo.number(kLengths);
  if (const Toml& size = table["size"]) {
    const auto side = [&](int axis) { return static_cast<int>(size.elements(2)[axis].integer({1, kMaxPictureSide})); };
    setup.size = {side(0), side(1)};
  }
  if (const auto fault = find_fault(view, "")) table[fault->option].reject("{}", fault->message);
}

Environment read_environment_source(const Toml& value) {
  if (!value.is_text()) return Environment::uniform(to_vector(value.factors<3>(kIntensities)));
  const Environment parsed = value.blame([&] { return Environment::parse(value.text()); });
  return parsed.source()->file.empty() ? parsed : Environment::from_file(value.existing_file());
}

Stage read_stage(const Toml& table) {
  table.allow({"source", "intensity", "rotation", "background", "ground"});
  Stage stage;
  if (const Toml& source = table["source"]) stage.environment = read_environment_source(source);
  stage.environment_intensity = table["intensity"].number_or(stage.environment_intensity, kIntensities);
  stage.environment_rotation = table["rotation"].number_or(stage.environment_rotation, kDegrees);
  if (const Toml& background = table["background"]) {
    const std::string& text = background.text();
    stage.background = background.blame([&] { return Background::parse(text); });
  }
  if (const Toml& ground = table["ground"]) stage.ground = ground.flag();
  return stage;
}

class SettingsReader {
 public:
  SettingsReader() {
    for (const SettingInfo& info : setting_table()) keys_.push_back(info.key);
  }

  /// To TOML, `ao.radius` without quotes is a table `ao` that holds `radius`.
  void read(const Toml& table, const std::string& prefix, Settings& settings) {
    for (const Toml& member : table.members()) {
      const std::string key = prefix + member.key();
      if (member.is_table()) {
        read(member, key + ".", settings);
        continue;
      }
      if (std::ranges::count(keys_, key) == 0) member.reject_unknown("setting", key, keys_);
      if (!given_.insert(key).second) member.reject("is given twice");
      const std::string value = member.spelling();
      member.blame([&] { settings.set(key, value); });
    }
  }

 private:
  Toml::Keys keys_;
  std::set<std::string> given_;
};

}  // namespace

Setup read_setup(const Toml& root) {
  Setup setup{.prefers_own_camera = false, .stage = read_stage(root["environment"])};
  read_camera(root, setup);
  SettingsReader().read(root["settings"], "", setup.settings);
  return setup;
}

}  // namespace svetlo
