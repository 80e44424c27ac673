// COLMAP's sparse models: https://colmap.github.io/format.html
#include <algorithm>
#include <array>
#include <charconv>
#include <glm/gtc/quaternion.hpp>
#include <map>

#include "io/cameras/formats.h"
#include "io/file.h"
#include "io/pose.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

/// Its numbers are the focal lengths, the principal point, and the first of `Intrinsics::distortion`.
struct LensModel {
  std::string_view name;
  int focal_lengths = 0;  // 0 if `Intrinsics` cannot hold it
  int coefficients = 0;
  bool is_fisheye = false;
};

// A binary file gives the place in this list.
constexpr std::array<LensModel, 18> kModels{{{"SIMPLE_PINHOLE", 1},
                                             {"PINHOLE", 2},
                                             {"SIMPLE_RADIAL", 1, 1},
                                             {"RADIAL", 1, 2},
                                             {"OPENCV", 2, 4},
                                             {"OPENCV_FISHEYE", 2, 4, true},
                                             {"FULL_OPENCV", 2, 8},
                                             {"FOV"},
                                             {"SIMPLE_RADIAL_FISHEYE", 1, 1, true},
                                             {"RADIAL_FISHEYE", 1, 2, true},
                                             {"THIN_PRISM_FISHEYE"},
                                             {"RAD_TAN_THIN_PRISM_FISHEYE"},
                                             {"SIMPLE_DIVISION"},
                                             {"DIVISION"},
                                             {"SIMPLE_FISHEYE", 1, 0, true},
                                             {"FISHEYE", 2, 0, true},
                                             {"EUCM"},
                                             {"EQUIRECTANGULAR"}}};
constexpr std::string_view kPanorama = kModels.back().name;

/// The fields of one record after another, which come in the same order in a text file and a binary one.
class Records {
 public:
  explicit Records(const fs::path& path)
      : path_(path), bytes_(read_file(path)), rest_(text_of(bytes_.span())), is_binary_(extension_of(path) == ".bin") {
    if (is_binary_) count_ = take<uint64_t>("the number of records");
    if (!is_binary_ && rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  bool next() {
    if (is_binary_) return ++place_ <= count_;
    if (!line_.empty()) reject("has more numbers than it should");
    while (!rest_.empty()) {
      next_line();
      if (!line_.empty() && !line_.starts_with('#')) return true;
    }
    return false;
  }

  template <class T>
  T take(std::string_view what) {
    T value{};
    if (is_binary_) {
      value = load<T>(bytes_of(take_bytes(1, sizeof(T))).data());
    } else if (const std::string_view word = take_word(); !parses(word, value)) {
      reject(fmt::format("expected {}, not '{:.40}'", what, word));
    }
    if (!std::isfinite(static_cast<double>(value))) reject(fmt::format("{} is not finite", what));
    return value;
  }

  std::string take_model() {
    if (!is_binary_) return std::string(take_word());
    const auto number = take<uint32_t>("a camera model");
    return number < kModels.size() ? std::string(kModels[number].name) : fmt::format("number {}", number);
  }

  /// Also passes over the points that follow it.
  std::string_view take_name() {
    if (is_binary_) {
      const std::string_view name = take_bytes(rest_.find('\0'), 1);
      take_bytes(1, 1);
      take_bytes(take<uint64_t>("the number of points"), 2 * sizeof(double) + sizeof(uint64_t));
      return name;
    }
    const std::string_view name = line_;
    next_line();
    size_t words = 0;
    for (; !line_.empty() && !line_.starts_with('#'); ++words) take_word();
    // Else a file without these lines would lose every other image.
    if (words % 3 != 0) reject("each image must be followed by a line of points, which may be empty");
    line_ = {};
    return name;
  }

  [[nodiscard]] std::string location() const {
    return fmt::format("{}:{}{}", path_.string(), is_binary_ ? " record " : "", place_);
  }
  [[noreturn]] void reject(std::string_view cause) const { fail(ErrorKind::kBadInput, "{}: {}", location(), cause); }

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

  template <class T>
  static bool parses(std::string_view word, T& value) {
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    return error == std::errc() && end == word.data() + word.size();
  }

  void trim_line() {
    while (!line_.empty() && is_blank(line_.front())) line_.remove_prefix(1);
    while (!line_.empty() && is_blank(line_.back())) line_.remove_suffix(1);
  }

  void next_line() {
    line_ = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
    trim_line();
    ++place_;
  }

  std::string_view take_word() {
    const std::string_view word(line_.begin(), std::ranges::find_if(line_, is_blank));
    line_.remove_prefix(word.size());
    trim_line();
    return word;
  }

  std::string_view take_bytes(uint64_t count, size_t size) {
    if (count > rest_.size() / size) reject("the file ends too soon");
    const std::string_view bytes = rest_.substr(0, count * size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  fs::path path_;
  SharedBytes bytes_;
  std::string_view rest_;
  std::string_view line_;
  bool is_binary_;
  uint64_t count_ = 0;
  uint64_t place_ = 0;  // the line or record, from 1
};

Camera read_lens(Records& records) {
  const std::string name = records.take_model();
  const auto* const model = std::ranges::find(kModels, name, &LensModel::name);
  if (name != kPanorama && (model == kModels.end() || model->focal_lengths == 0))
    records.reject(fmt::format("the camera model {:.40} is not supported", name));

  Intrinsics k{.is_fisheye = model->is_fisheye};
  for (int* side : {&k.size.width, &k.size.height})
    *side = checked_side(static_cast<double>(records.take<uint64_t>("a width and a height")), records.location());
  const auto parameter = [&] { return records.take<double>("a parameter of the camera model"); };
  k.fx = parameter();
  k.fy = model->focal_lengths == 1 ? k.fx : parameter();
  // A panorama's two parameters repeat its size.
  if (name == kPanorama) return {.projection = Camera::Projection::kPanorama, .aspect = 2, .size = k.size};
  if (k.fx <= 0 || k.fy <= 0) records.reject("a focal length must be above 0");
  k.cx = parameter();
  k.cy = parameter();
  std::generate_n(k.distortion.begin(), model->coefficients, parameter);
  return calibrated_camera(k);
}

Camera read_image(Records& records, const std::map<uint32_t, Camera>& lenses) {
  glm::dquat rotation;
  for (double* part : {&rotation.w, &rotation.x, &rotation.y, &rotation.z}) *part = records.take<double>("a rotation");
  if (!std::isnormal(glm::length(rotation))) records.reject("the rotation must be a unit quaternion");
  dvec3 translation;
  for (int axis = 0; axis < 3; ++axis) translation[axis] = records.take<double>("a translation");
  const auto id = records.take<uint32_t>("a camera's id");
  if (!lenses.contains(id)) records.reject(fmt::format("there is no camera {}", id));
  Camera camera = camera_at(OpenCvPose{glm::mat3_cast(glm::normalize(rotation)), translation}, lenses.at(id));
  camera.name = fs::path(records.take_name()).stem().string();
  return camera;
}

template <class Read>
std::map<uint32_t, Camera> read_by_id(const fs::path& path, const Read& read) {
  std::map<uint32_t, Camera> cameras;
  for (Records records(path); records.next();) {
    const auto id = records.take<uint32_t>("an id");
    if (cameras.contains(id)) records.reject(fmt::format("the id {} is given twice", id));
    cameras[id] = read(records);
  }
  return cameras;
}

std::string encode_lens(const Camera& camera) {
  const Size size = *camera.size;
  if (camera.projection == Camera::Projection::kPanorama)
    return fmt::format("{0} {1} {2} {1} {2}", kPanorama, size.width, size.height);
  const std::optional<Intrinsics> k = camera.intrinsics_for(size);
  if (!k) fail(ErrorKind::kUsage, "COLMAP has no orthographic camera; the format nerf has");
  const LensModel& simplest = *std::ranges::find_if(kModels, [&](const LensModel& model) {
    const int used = k->is_fisheye ? 4 : 8;
    return model.focal_lengths == 2 && model.is_fisheye == k->is_fisheye &&
           std::all_of(k->distortion.begin() + model.coefficients, k->distortion.begin() + used,
                       [](double coefficient) { return coefficient == 0; });
  });
  std::vector<double> parameters{k->fx, k->fy, k->cx, k->cy};
  parameters.insert(parameters.end(), k->distortion.begin(), k->distortion.begin() + simplest.coefficients);
  return fmt::format("{} {} {} {}", simplest.name, size.width, size.height, fmt::join(parameters, " "));
}

}  // namespace

CameraList read_colmap_cameras(const fs::path& file) {
  CameraList list;
  for (const std::string stem : {"cameras", "images"}) {
    const std::optional<fs::path> found = find_in(file.parent_path(), stem + extension_of(file));
    if (!found)
      fail(ErrorKind::kBadInput, "{}: a COLMAP model needs {}{} in its folder", file.string(), stem,
           extension_of(file));
    list.source_files.push_back(*found);
  }
  std::error_code ignored;
  if (!fs::exists(file, ignored)) fail(ErrorKind::kBadInput, "there is no file {}", file.string());

  const std::map<uint32_t, Camera> lenses = read_by_id(list.source_files[0], read_lens);
  for (auto& [id, camera] : read_by_id(list.source_files[1], [&](Records& image) { return read_image(image, lenses); }))
    list.cameras.push_back(std::move(camera));
  if (list.cameras.empty())
    fail(ErrorKind::kBadInput, "{}: must list at least one image", list.source_files[1].string());
  return list;
}

std::vector<TextFile> encode_colmap_cameras(std::span<const CameraRecord> records) {
  std::string cameras = "# CAMERA_ID MODEL WIDTH HEIGHT PARAMS[]\n";
  std::string images = "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, and a line of points\n";
  std::map<std::string, size_t> lens_ids;
  for (size_t image_id = 1; const CameraRecord& record : records) {
    const auto [lens, is_new] = lens_ids.try_emplace(encode_lens(record.camera), lens_ids.size() + 1);
    if (is_new) cameras += fmt::format("{} {}\n", lens->second, lens->first);
    const std::string name = record.picture.empty() ? fmt::to_string(image_id) : record.picture.string();
    if (name.find_first_of(" \r\n") != std::string::npos)
      fail(ErrorKind::kUsage, "COLMAP would cut the name '{}' short at its space or line break; choose another with -o",
           name);
    const auto [matrix, t] = opencv_pose(record.camera);
    const glm::dquat q = glm::quat_cast(matrix);
    images += fmt::format("{} {} {} {} {} {} {} {} {} {}\n\n", image_id++, q.w, q.x, q.y, q.z, t.x, t.y, t.z,
                          lens->second, name);
  }
  return {{"cameras.txt", cameras}, {"images.txt", images}, {"points3D.txt", "# There are no points.\n"}};
}

}  // namespace svetlo
