// What a data set's files say of one picture. Each record is kept in a file of its own, so that the jobs which share a
// data set, or take it up again, can gather those of all.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/annotations/mask.h"
#include "io/annotations/objects.h"

namespace svetlo {

/// Each includes those before it.
enum class RecordDetail { kCamera, kVisibleObjects, kWholeObjects };

struct ObjectRecord {
  AnnotatedObject object;  // as it is posed
  Footprint visible;
  std::string visible_counts;  // COCO's
  Footprint whole;             // with nothing in front of it, and with what the picture's sides cut off
  uint64_t area_in_picture = 0;
};

struct PictureRecord {
  RecordDetail detail = RecordDetail::kCamera;
  Camera camera;                      // with its `size`
  std::vector<ObjectRecord> objects;  // those that show, or with `kWholeObjects` all
  std::vector<Category> categories;   // all of its scene's, in the order of their ids
};

/// Gives the objects of records from several scenes one numbering, and returns its categories. An id that the user
/// chose stays. The other categories are matched by name, and keep the id of their first record unless it is taken.
std::vector<Category> merge_categories(std::span<PictureRecord> records);

void write_record(const std::filesystem::path& path, const PictureRecord& record);
PictureRecord read_record(const std::filesystem::path& path);

}  // namespace svetlo
