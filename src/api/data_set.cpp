#include "api/data_set.h"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <charconv>

#include "api/job_files.h"
#include "core/fail.h"
#include "io/annotations/formats.h"
#include "io/cryptomatte.h"
#include "io/file.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

bool asks_for(const Job& job, AnnotationFormat format) { return std::ranges::count(job.annotations, format) > 0; }

const OutputPattern* choose_pattern(const OutputPaths& outputs) {
  const OutputPattern* chosen = nullptr;
  for (const OutputPattern& pattern : outputs.patterns()) {
    if (pattern.is_video()) continue;
    if (is_lit(pattern.aovs())) return &pattern;
    if (chosen == nullptr) chosen = &pattern;
  }
  return chosen;
}

void write_text(const fs::path& path, const std::string& text) { write_file(path, std::array{bytes_of(text)}); }

/// It holds the name of the first picture of the data set that a shared file belongs to.
fs::path owner_note(const fs::path& shared_file) {
  return shared_file.parent_path() / ".svetlo" / (shared_file.filename().string() + ".owner");
}

[[noreturn]] void refuse_to_replace(const fs::path& shared_file) {
  fail(ErrorKind::kCannotWrite,
       "{} describes other pictures than this job's; write to another folder, or remove the old data set's files",
       shared_file.string());
}

/// Held until the process closes it or ends. It is a file, since NFS locks no folder.
class FileLock {
 public:
  explicit FileLock(const fs::path& path) try
      : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
    uninterrupted([&] { return flock(file_.get(), LOCK_EX); });
  } catch (const std::system_error& error) {
    cannot_write(path, error.code().message());
  }

 private:
  Descriptor file_;
};

/// Where an object may show, in pixels; z is unused.
DBox reach_of(const AnnotatedObject& object, const Pose& pose, std::span<const Box> mesh_bounds, const Shot& shot) {
  const DBox anywhere{dvec3(-kInfinity), dvec3(kInfinity)};
  const Camera& camera = shot.camera;
  const std::optional<Intrinsics> k = camera.intrinsics_for(shot.size);
  if (!k || camera.is_curved()) return anywhere;
  const dmat3 world_from_camera(to_glm(camera.right), -to_glm(camera.up), to_glm(camera.forward));
  DBox reach;
  bool is_partly_behind = false;
  for (uint32_t index = object.instances.first; index < object.instances.end(); ++index) {
    const PosedInstance& instance = pose.instances()[index];
    const Box& bounds = mesh_bounds[pose.model().instances[index].mesh];
    if (!instance.is_visible || bounds.empty()) continue;
    if (instance.deformation) return anywhere;
    for (int corner = 0; corner < 8; ++corner) {
      const dvec3 point =
          (transform_point(instance.world_from_mesh, bounds.corner(corner)) - to_glm(camera.eye)) * world_from_camera;
      is_partly_behind |= point.z <= 0;
      if (point.z > 0) reach.add({k->cx + k->fx * point.x / point.z, k->cy + k->fy * point.y / point.z, 0});
    }
  }
  return is_partly_behind && !reach.empty() ? anywhere : reach;
}

}  // namespace

void check_data_set(const Job& job, const OutputPaths& outputs) {
  if (makes_data_set(job) && (job.no_output || choose_pattern(outputs) == nullptr)) {
    fail(ErrorKind::kUsage, "{} needs a file for each picture, which {}",
         job.annotations.empty() ? "--write-cameras" : "--annotations",
         job.no_output ? "--no-output does not write" : "a video is not");
  }
}

DataSet::DataSet(const Job& job, const Scene& scene, const OutputPaths& outputs, JobFrames& frames)
    : job_(job),
      scene_(scene),
      outputs_(outputs),
      frames_(frames),
      pattern_(job.no_output ? nullptr : choose_pattern(outputs)),
      detail_(asks_for(job, AnnotationFormat::kBop) ? RecordDetail::kWholeObjects
              : job.annotations.empty()             ? RecordDetail::kCamera
                                                    : RecordDetail::kVisibleObjects),
      file_options_(job.file_options()) {
  if (pattern_ == nullptr) return;
  folder_ = pattern_->folder();
  if (folder_.filename() == "rgb") folder_ = folder_.parent_path();  // as BOP lays out a scene
  // Pictures with other names are another data set.
  records_folder_ = folder_ / ".svetlo" / fmt::format("{:08x}", murmur_hash3(first_name()));
  if (!makes_data_set(job)) return;

  const Model& model = *scene.model();
  std::set<CameraFormat> formats(job.camera_formats.begin(), job.camera_formats.end());
  if (needs_renderer()) formats.insert(CameraFormat::kBop);
  // Thousandths of a millimetre would end at 65 mm.
  if (!job.depth_unit && formats.contains(CameraFormat::kBop) && millimetres_per_unit(model) == 1)
    file_options_.depth_unit = 0.1;
  for (const CameraFormat format : formats)
    camera_outputs_.push_back({format, folder_, millimetres_per_unit(model), 1 / file_options_.depth_unit});
  std::vector<CameraRecord> cameras;
  Shot shot;
  for (const size_t frame : frames.numbers()) {
    for (size_t eye = 0; eye < frames.eyes().size(); ++eye) {
      frames.aim(shot, frame, eye);
      cameras.push_back(camera_record({frame, eye}, shot.camera));
    }
  }
  for (const CameraOutput& output : camera_outputs_)
    std::ranges::move(camera_file_paths(output, cameras), std::back_inserter(shared_files_));
  if (!needs_instances()) return;

  if (asks_for(job, AnnotationFormat::kCoco)) shared_files_.push_back(coco_path());
  objects_ = objects_to_annotate(model);
  categories_ = categories_of(objects_);
  object_of_id_.assign(model.instances.size() + 1, kNoMask);
  for (uint32_t index = 0; index < objects_.size(); ++index)
    std::fill_n(&object_of_id_[1] + objects_[index].instances.first, objects_[index].instances.count, index);
  if (!needs_renderer()) return;

  for (size_t eye = 0; eye < frames.eyes().size(); ++eye) {
    for (const char* stem : {"scene_gt", "scene_gt_info"}) shared_files_.push_back(path_for_eye(stem, eye, ".json"));
  }
  pose_.emplace(model, shot.clip, shot.time);
  for (const Mesh& mesh : model.meshes) {
    Box& bounds = mesh_bounds_.emplace_back();
    for (const Primitive& primitive : mesh.primitives) {
      for (const vec3& position : primitive.positions) bounds.add(position);
    }
  }
}

fs::path DataSet::picture_path(PictureId picture) const {
  const std::vector<OutputFile> files = outputs_.files(picture, *pattern_);
  const auto lit = std::ranges::find_if(files, [](const OutputFile& file) { return is_lit(file.aovs); });
  return (lit == files.end() ? files.front() : *lit).path;
}

std::string DataSet::first_name() const { return picture_path({}).lexically_relative(folder_).lexically_normal(); }

fs::path DataSet::record_path(PictureId picture) const {
  return records_folder_ / fmt::format("{}_{}.json", picture.frame, picture.eye);
}

fs::path DataSet::path_for_eye(std::string_view stem, size_t eye, std::string_view ending) const {
  const std::string_view name = frames_.eyes()[eye];
  return folder_ / fmt::format("{}{}{}{}", stem, name.empty() ? "" : "_", name, ending);
}

fs::path DataSet::mask_path(std::string_view kind, PictureId picture, size_t object) const {
  return path_for_eye(kind, picture.eye, fmt::format("/{:06}_{:06}.png", picture.frame, object));
}

fs::path DataSet::coco_path() const {
  const std::string stem = pattern_->stem();
  return folder_ / (stem.empty() ? "coco.json" : stem + "_coco.json");
}

CameraRecord DataSet::camera_record(PictureId picture, const Camera& camera) const {
  CameraRecord record{picture.frame, std::string(frames_.eyes()[picture.eye]), camera, picture_path(picture)};
  for (const OutputFile& file : outputs_.files(picture)) {
    if (file.aovs == std::vector{Aov::kDepth} && extension_of(file.path) == ".png") record.depth = file.path;
  }
  return record;
}

std::vector<fs::path> DataSet::own_files(PictureId picture) const {
  if (!makes_data_set(job_)) return {};
  std::vector<fs::path> paths{record_path(picture)};
  for (size_t object = 0; needs_renderer() && object < objects_.size(); ++object) {
    for (const char* kind : {"mask", "mask_visib"}) paths.push_back(mask_path(kind, picture, object));
  }
  return paths;
}

bool DataSet::has_pictures_of_other_frames() const {
  const fs::path root = pattern_->folder().empty() ? "." : pattern_->folder();
  for (const auto& entry : fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied)) {
    const fs::path path = entry.path().lexically_normal();
    const std::string name = entry.path().lexically_relative(root);
    // Any number in a name may be its frame's.
    for (size_t start = 0; start < name.size(); ++start) {
      size_t frame = 0;
      if (std::from_chars(name.data() + start, name.data() + name.size(), frame).ec == std::errc() &&
          !std::ranges::binary_search(frames_.numbers(), frame) && picture_path({frame}).lexically_normal() == path)
        return true;
    }
  }
  return false;
}

void DataSet::check_no_entry_is_lost() const {
  for (const fs::path& file : shared_files_) {
    if (!has_contents(file)) continue;
    if (has_contents(owner_note(file))) {
      if (text_of(read_file(owner_note(file)).span()) != first_name()) refuse_to_replace(file);
      continue;
    }
    // The records are gone, so only the pictures tell whether this job is the one that wrote the file.
    if (!job_.timing.frames.empty() && has_pictures_of_other_frames()) {
      fail(ErrorKind::kCannotWrite,
           "{} would lose its other frames, whose records in .svetlo are gone; run all frames with --skip-existing to "
           "restore them, write to another folder, or remove the old data set's files",
           file.string());
    }
    if (std::ranges::none_of(frames_.numbers(), [&](size_t frame) { return has_contents(picture_path({frame})); }))
      refuse_to_replace(file);
  }
}

bool DataSet::lacks(PictureId picture) const {
  return makes_data_set(job_) && (!job_.skip_existing || !std::ranges::all_of(own_files(picture), has_contents) ||
                                  read_record(record_path(picture)).detail < detail_);
}

// BOP counts what the picture's sides cut off too, on a canvas of three times its size.
DataSet::Silhouette DataSet::render_alone(const AnnotatedObject& object, Shot shot, Renderer& renderer) {
  const ivec2 sides(shot.size.width, shot.size.height);
  const ivec2 margin = glm::min(sides, (kMaxPictureSide - sides) / 2);
  const DBox reach = reach_of(object, *pose_, mesh_bounds_, shot);
  const auto reaches = [&](const ivec2& beyond) {
    return glm::all(glm::lessThan(dvec2(reach.min), dvec2(sides + beyond))) &&
           glm::all(glm::greaterThan(dvec2(reach.max), dvec2(-beyond)));
  };
  shot.aovs = {Aov::kInstance};
  shot.next = shot.previous = std::nullopt;
  for (uint32_t index = object.instances.first; index < object.instances.end(); ++index)
    shot.only_instances.push_back(index + 1);

  Silhouette silhouette{Mask{shot.size}};
  if (shot.only_instances.empty()) return silhouette;
  if (reaches({0, 0})) {
    std::vector<uint32_t> any_id(object_of_id_.size(), 0);
    any_id[0] = kNoMask;
    silhouette.mask = std::move(split_into_masks(renderer.render(scene_, shot)[Aov::kInstance], any_id, 1)[0]);
  }
  // A distortion's formula says nothing true of what is outside the picture.
  const bool is_inside = reach.min.x >= 0 && reach.min.y >= 0 && reach.max.x <= sides.x && reach.max.y <= sides.y;
  const std::optional<Intrinsics> k = shot.camera.intrinsics_for(shot.size);
  if (is_inside || !reaches(margin) || !k || shot.camera.is_curved()) return silhouette;
  shot.size = {sides.x + 2 * margin.x, sides.y + 2 * margin.y};
  shot.camera.size = shot.size;
  shot.camera.projection = Camera::Projection::kCalibrated;
  shot.camera.intrinsics = {k->fx, k->fy, k->cx + margin.x, k->cy + margin.y, shot.size};
  silhouette.beyond_picture = footprint_in_margin(renderer.render(scene_, shot)[Aov::kInstance], margin);
  return silhouette;
}

DataSet::Entry DataSet::describe(PictureId picture, const Frame& frame, const Shot& shot, Renderer& renderer) {
  Entry entry{{detail_, frame.camera, {}, categories_}};
  if (!needs_instances()) return entry;
  std::vector<Mask> visible = split_into_masks(frame[Aov::kInstance], object_of_id_, objects_.size());
  if (pose_) pose_->seek(shot.time);
  for (size_t index = 0; index < objects_.size(); ++index) {
    if (!needs_renderer() && visible[index].edges.empty()) continue;
    ObjectRecord& record = entry.record.objects.emplace_back(
        ObjectRecord{objects_[index], visible[index].footprint(), visible[index].coco_counts()});
    if (!needs_renderer()) continue;
    record.object.world_from_object = world_from_posed_object(objects_[index], *pose_);
    Silhouette whole = render_alone(objects_[index], shot, renderer);
    record.whole = whole.mask.footprint();
    record.area_in_picture = record.whole.area;
    record.whole.add(whole.beyond_picture);
    entry.masks.emplace_back(mask_path("mask", picture, index), std::move(whole.mask));
    entry.masks.emplace_back(mask_path("mask_visib", picture, index), std::move(visible[index]));
  }
  if (job_.skip_existing) std::erase_if(entry.masks, [](const auto& mask) { return has_contents(mask.first); });
  return entry;
}

void DataSet::forget(PictureId picture) const {
  std::error_code absent;
  if (pattern_ != nullptr && !job_.skip_existing) fs::remove(record_path(picture), absent);
}

void DataSet::write(PictureId picture, const Entry& entry) const {
  for (const auto& [path, mask] : entry.masks) mask.write_png(path);
  write_record(record_path(picture), entry.record);
}

std::vector<PictureId> DataSet::pictures_to_gather() const {
  std::set<size_t> numbers(frames_.numbers().begin(), frames_.numbers().end());
  if (!job_.timing.frames.empty()) {
    for (const fs::directory_entry& entry : fs::directory_iterator(records_folder_)) {
      const std::string name = entry.path().filename();
      size_t number = 0;
      if (std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc()) numbers.insert(number);
    }
  }
  std::vector<PictureId> pictures;
  for (const size_t number : numbers) {
    for (PictureId picture{number}; picture.eye < frames_.eyes().size(); ++picture.eye) {
      if (has_contents(record_path(picture)) && has_contents(picture_path(picture))) pictures.push_back(picture);
    }
  }
  return pictures;
}

void DataSet::gather() const {
  if (!makes_data_set(job_)) return;
  // Each job writes its records before it waits here, so the last to get through sees those of all.
  const FileLock lock(records_folder_.parent_path() / "lock");
  check_no_entry_is_lost();  // a job with other names may have ended meanwhile
  const std::vector<PictureId> pictures = pictures_to_gather();
  const size_t eyes = frames_.eyes().size();
  std::vector<PictureRecord> records(pictures.size());
  std::vector<CameraRecord> cameras;
  std::vector<AnnotatedPicture> for_coco;
  std::vector<std::vector<AnnotatedPicture>> for_bop(eyes);
  for (size_t index = 0; index < pictures.size(); ++index) {
    const auto [frame, eye] = pictures[index];
    const PictureRecord& record = records[index] = read_record(record_path(pictures[index]));
    const fs::path& path = cameras.emplace_back(camera_record(pictures[index], record.camera)).picture;
    if (record.detail >= RecordDetail::kVisibleObjects)
      for_coco.push_back({frame * eyes + eye, path.lexically_relative(folder_), &record});
    if (record.detail == RecordDetail::kWholeObjects) for_bop[eye].push_back({frame, {}, &record});
  }

  const std::vector<Category> categories = merge_categories(records);

  for (const fs::path& file : shared_files_) write_text(owner_note(file), first_name());
  for (const CameraOutput& output : camera_outputs_) write_cameras(output, cameras);
  if (asks_for(job_, AnnotationFormat::kCoco)) write_text(coco_path(), coco_json(for_coco, categories));
  for (size_t eye = 0; needs_renderer() && eye < eyes; ++eye) {
    write_text(path_for_eye("scene_gt", eye, ".json"),
               bop_poses_json(for_bop[eye], millimetres_per_unit(*scene_.model())));
    write_text(path_for_eye("scene_gt_info", eye, ".json"), bop_info_json(for_bop[eye]));
  }
}

}  // namespace svetlo
