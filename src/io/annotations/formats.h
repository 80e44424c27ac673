// The annotation files of COCO and BOP. docs/outputs.md says what their fields hold.
#pragma once

#include <span>
#include <string>

#include "io/annotations/record.h"

namespace svetlo {

struct AnnotatedPicture {
  size_t id = 0;
  std::string file_name;  // relative to the annotations
  const PictureRecord* record = nullptr;
};

std::string coco_json(std::span<const AnnotatedPicture> pictures, std::span<const Category> categories);

/// `scene_gt.json` and `scene_gt_info.json`, from records of whole objects.
std::string bop_poses_json(std::span<const AnnotatedPicture> pictures, double millimetres_per_unit);
std::string bop_info_json(std::span<const AnnotatedPicture> pictures);

}  // namespace svetlo
