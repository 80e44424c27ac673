#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "api/job_frames.h"
#include "api/output_paths.h"
#include "io/annotations/record.h"
#include "io/cameras/camera_files.h"

namespace svetlo {

inline bool makes_data_set(const Job& job) { return !job.annotations.empty() || !job.camera_formats.empty(); }

/// Throws a usage Error if the job asks for annotations or cameras, and has no pictures for them to describe.
void check_data_set(const Job& job, const OutputPaths& outputs);

/// The annotations and camera files beside a job's pictures. They are gathered from a record of each picture.
class DataSet {
 public:
  /// What is to be written for one picture.
  struct Entry {
    PictureRecord record;
    std::vector<std::pair<std::filesystem::path, Mask>> masks;
  };

  /// The job may ask for none of its files. Throws a usage Error for a camera that a format cannot hold.
  DataSet(const Job& job, const Scene& scene, const OutputPaths& outputs, JobFrames& frames);

  /// The files that speak of all pictures.
  [[nodiscard]] const std::vector<std::filesystem::path>& shared_files() const { return shared_files_; }
  [[nodiscard]] std::vector<std::filesystem::path> own_files(PictureId picture) const;

  /// Throws if the shared files are there, and list pictures that the job would drop from them.
  void check_no_entry_is_lost() const;

  /// The job's, with a depth unit that suits the data set.
  [[nodiscard]] const FileOptions& file_options() const { return file_options_; }

  /// Whether the job has to make an entry for this picture.
  [[nodiscard]] bool lacks(PictureId picture) const;
  /// Whether an entry is made from the `instance` output, and whether it takes further renders.
  [[nodiscard]] bool needs_instances() const { return detail_ >= RecordDetail::kVisibleObjects; }
  [[nodiscard]] bool needs_renderer() const { return detail_ == RecordDetail::kWholeObjects; }

  /// `shot` is the picture's own if the entry needs the renderer.
  Entry describe(PictureId picture, const Frame& frame, const Shot& shot, Renderer& renderer);

  /// These two may run on another thread. Forget a picture before it is replaced, so that no record outlives its own.
  void forget(PictureId picture) const;
  void write(PictureId picture, const Entry& entry) const;

  /// Writes the shared files: for the job's pictures, and if it lists its frames, for those of other jobs too.
  void gather() const;

 private:
  struct Silhouette {
    Mask mask;
    Footprint beyond_picture;
  };

  Silhouette render_alone(const AnnotatedObject& object, Shot shot, Renderer& renderer);

  [[nodiscard]] std::filesystem::path picture_path(PictureId picture) const;
  [[nodiscard]] std::filesystem::path record_path(PictureId picture) const;
  [[nodiscard]] std::filesystem::path mask_path(std::string_view kind, PictureId picture, size_t object) const;
  [[nodiscard]] std::filesystem::path path_for_eye(std::string_view stem, size_t eye, std::string_view ending) const;
  [[nodiscard]] std::filesystem::path coco_path() const;
  [[nodiscard]] CameraRecord camera_record(PictureId picture, const Camera& camera) const;
  [[nodiscard]] std::vector<PictureId> pictures_to_gather() const;
  [[nodiscard]] std::string first_name() const;
  [[nodiscard]] bool has_pictures_of_other_frames() const;

  const Job& job_;
  const Scene& scene_;
  const OutputPaths& outputs_;
  const JobFrames& frames_;
  const OutputPattern* pattern_;  // of the pictures that the files name; none if there are only videos
  RecordDetail detail_;
  FileOptions file_options_;
  std::filesystem::path folder_;
  std::filesystem::path records_folder_;
  std::vector<CameraOutput> camera_outputs_;
  std::vector<std::filesystem::path> shared_files_;

  std::vector<AnnotatedObject> objects_;
  std::vector<Category> categories_;
  std::vector<uint32_t> object_of_id_;
  std::optional<Pose> pose_;
  std::vector<Box> mesh_bounds_;
};

}  // namespace svetlo
