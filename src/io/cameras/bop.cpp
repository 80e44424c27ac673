// The BOP benchmark's scenes: docs/bop_datasets_format.md in https://github.com/thodan/bop_toolkit
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "io/cameras/formats.h"
#include "io/file.h"
#include "io/image.h"
#include "io/json.h"
#include "io/pose.h"
#include "io/scene_file.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

using Images = std::map<uint64_t, JsonFile>;

std::optional<uint64_t> to_id(std::string_view digits) {
  uint64_t id = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), id);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(id) : std::nullopt;
}

// The file is an object whose keys are ids. `Json` lists no keys, so each member becomes a document of its own.
Images read_images(const fs::path& path) {
  const SharedBytes bytes = read_file(path);
  std::string_view text = text_of(bytes.span());
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  simdjson::dom::parser parser;
  simdjson::dom::object members;
  if (const auto error = parser.parse(text.data(), text.size()).get(members))
    fail(ErrorKind::kBadInput, "{}: not a valid JSON object: {}", path.string(), simdjson::error_message(error));
  Images images;
  for (const auto [key, value] : members) {
    const std::optional<uint64_t> id = to_id(key);
    if (!id || images.contains(*id))
      fail(ErrorKind::kBadInput, "{}: '{:.40}' is not the id of another image", path.string(), key);
    images.try_emplace(*id, fmt::format("{}: image {}", path.string(), *id), simdjson::minify(value));
  }
  if (images.empty()) fail(ErrorKind::kBadInput, "{}: must list at least one image", path.string());
  return images;
}

std::optional<fs::path> lone_ply_file(const Model& model) {
  const std::vector<fs::path>& files = model.source_files;
  if (files.empty() || extension_of(files[0]) != ".ply" || std::ranges::any_of(files, is_scene_file))
    return std::nullopt;
  return files[0];
}

// BOP calls its models obj_000001.ply and so on.
std::optional<uint64_t> object_id_of(const Model& model) {
  const std::string name = lower_case(lone_ply_file(model).value_or("").stem().string());
  return name.starts_with("obj_") ? to_id(name.substr(4)) : std::nullopt;
}

Size read_size(const Json& holder) {
  return {checked_side(holder["width"].number(), holder["width"].location()),
          checked_side(holder["height"].number(), holder["height"].location())};
}

// A scene's own pictures come first, since the data set's camera.json may be that of another sensor.
std::optional<Size> find_size(const fs::path& folder, const std::string& sensor, uint64_t image_id) {
  std::error_code ignored;
  for (const char* kind : {"rgb", "gray", "depth"}) {
    for (const char* ending : {"png", "jpg"}) {
      const fs::path picture = folder / (kind + sensor) / fmt::format("{:06}.{}", image_id, ending);
      if (fs::is_regular_file(picture, ignored)) return open_image(read_file(picture), picture.string()).size;
    }
  }
  for (const char* place : {"", "../.."}) {
    if (const std::optional<fs::path> path = find_in(folder / place, fmt::format("camera{}.json", sensor)))
      return read_size(JsonFile(path->string(), text_of(read_file(*path).span())).root());
  }
  return std::nullopt;
}

dmat3 read_rows(const Json& field) {
  if (!field) field.reject("is missing");
  std::array<double, 9> m{};
  field.read_numbers(m.data(), m.size());
  return {m[0], m[3], m[6], m[1], m[4], m[7], m[2], m[5], m[8]};
}

Camera read_lens(const Json& field, Size size) {
  const dmat3 k = read_rows(field);
  if (k[0][0] <= 0 || k[1][1] <= 0 || dvec4(k[1][0], k[0][1], k[0][2], k[1][2]) != dvec4(0) || k[2][2] != 1)
    field.reject("must be fx, 0, cx, 0, fy, cy, 0, 0, 1, with fx and fy above 0");
  return calibrated_camera({k[0][0], k[1][1], k[2][0] + 0.5, k[2][1] + 0.5, size});
}

OpenCvPose read_pose(const Json& rotation, const Json& millimetres, const Model& model) {
  OpenCvPose pose{read_rows(rotation)};
  check_axes(pose.rotation, rotation);
  if (!millimetres) millimetres.reject("is missing");
  pose.translation = millimetres.vector_or(dvec3(0)) / millimetres_per_unit(model);
  return pose;
}

Json find_object(const Json& objects, uint64_t id) {
  for (const Json& object : objects.items()) {
    if (object["obj_id"].integer() == id) return object;
  }
  objects.reject("has no pose of object {}", id);
}

}  // namespace

double millimetres_per_unit(const Model& model) { return lone_ply_file(model) ? 1 : 1000; }

CameraList read_bop_cameras(const fs::path& path, const Model& model, std::optional<Size> size) {
  const std::string stem = lower_case(path.stem().string());
  const bool names_objects = stem.starts_with("scene_gt");
  const std::string sensor = stem.substr(std::string_view(names_objects ? "scene_gt" : "scene_camera").size());
  CameraList list{.source_files = {path}};
  const auto read_beside = [&](std::string_view start, std::string_view lack) {
    const std::string name = fmt::format("{}{}.json", start, sensor);
    const std::optional<fs::path> found = find_in(path.parent_path(), name);
    if (!found) fail(ErrorKind::kBadInput, "{}: has no {}, and there is no {} beside it", path.string(), lack, name);
    return read_images(list.source_files.emplace_back(*found));
  };
  Images objects = names_objects ? read_images(path) : Images();
  const Images images = names_objects ? read_beside("scene_camera", "cam_K") : read_images(path);
  const Json first = images.begin()->second.root();
  if (!names_objects && !first["cam_R_w2c"]) objects = read_beside("scene_gt", "cam_R_w2c");

  if (const auto found =
          first["width"] ? read_size(first) : find_size(path.parent_path(), sensor, images.begin()->first))
    size = found;
  if (!size)
    fail(ErrorKind::kUsage, "{}: no picture or camera.json tells the size that cam_K is for; give --size",
         path.string());

  std::optional<uint64_t> object_id = object_id_of(model);
  for (const auto& [id, file] : images) {
    const Json image = file.root();
    Camera lens = read_lens(image["cam_K"], image["width"] ? read_size(image) : *size);
    lens.name = fmt::format("{:06}", id);
    if (objects.empty()) {
      list.cameras.push_back(camera_at(read_pose(image["cam_R_w2c"], image["cam_t_w2c"], model), lens));
      continue;
    }
    if (!objects.contains(id)) image.reject("scene_gt{}.json has no such image", sensor);
    const Json poses = objects.at(id).root();
    if (!object_id) object_id = poses.at(0)["obj_id"].integer();
    const Json object = find_object(poses, *object_id);
    list.cameras.push_back(camera_at(read_pose(object["cam_R_m2c"], object["cam_t_m2c"], model), lens));
  }
  return list;
}

std::vector<TextFile> encode_bop_cameras(std::span<const CameraRecord> records, const CameraOutput& output) {
  std::map<std::string, std::vector<std::string>> images_by_eye;
  for (const CameraRecord& record : records) {
    const std::optional<Intrinsics> k = record.camera.intrinsics_for(*record.camera.size);
    if (!k || record.camera.is_curved())
      fail(ErrorKind::kUsage, "BOP holds only pinhole cameras without distortion; the format nerf holds any");
    const auto [r, t] = opencv_pose(record.camera);
    const dvec3 millimetres = t * output.millimetres_per_unit;
    // Fifteen digits hide the rounding of half a pixel that was added and taken away.
    images_by_eye[record.eye].push_back(
        fmt::format(R"(  "{}": {{"cam_K": [{:.15g}, 0, {:.15g}, 0, {:.15g}, {:.15g}, 0, 0, 1], "cam_R_w2c": {}, )"
                    R"("cam_t_w2c": {}, "depth_scale": {}, "width": {}, "height": {}}})",
                    record.frame, k->fx, k->cx - 0.5, k->fy, k->cy - 0.5,
                    std::array{r[0][0], r[1][0], r[2][0], r[0][1], r[1][1], r[2][1], r[0][2], r[1][2], r[2][2]},
                    to_vector(millimetres), output.millimetres_per_unit / output.depth_steps_per_unit, k->size.width,
                    k->size.height));
  }
  std::vector<TextFile> files;
  files.reserve(images_by_eye.size());
  for (const auto& [eye, images] : images_by_eye) {
    files.push_back({fmt::format("scene_camera{}{}.json", eye.empty() ? "" : "_", eye),
                     fmt::format("{{\n{}\n}}\n", fmt::join(images, ",\n"))});
  }
  return files;
}

}  // namespace svetlo
