#include "io/annotations/formats.h"

#include <fmt/ranges.h>

#include "io/json_string.h"

namespace svetlo {
namespace {

/// Left, top, width and height.
std::string box_json(const Footprint& f) {
  return fmt::format("[{}, {}, {}, {}]", f.min.x, f.min.y, int64_t{f.max.x} - f.min.x + 1,
                     int64_t{f.max.y} - f.min.y + 1);
}

/// Each picture's id, and a list with `describe(object, camera)` for each of its objects.
template <class Describe>
std::string bop_json(std::span<const AnnotatedPicture> pictures, const Describe& describe) {
  std::vector<std::string> members;
  for (const AnnotatedPicture& picture : pictures) {
    std::vector<std::string> items;
    items.reserve(picture.record->objects.size());
    for (const ObjectRecord& object : picture.record->objects)
      items.push_back(describe(object, picture.record->camera));
    members.push_back(fmt::format("\"{}\": [{}]", picture.id, fmt::join(items, ", ")));
  }
  return fmt::format("{{\n  {}\n}}\n", fmt::join(members, ",\n  "));
}

/// Without scale, shear or mirroring. What is squashed flat has none.
dmat3 rotation_of(const dmat4& transform) {
  if (!is_invertible(transform)) return dmat3(1);
  const dvec3 x = glm::normalize(dvec3(transform[0]));
  const dvec3 z = glm::normalize(glm::cross(x, dvec3(transform[1])));
  return {x, glm::cross(z, x), z};
}

}  // namespace

std::string coco_json(std::span<const AnnotatedPicture> pictures, std::span<const Category> categories) {
  std::vector<std::string> images;
  std::vector<std::string> annotations;
  for (const AnnotatedPicture& picture : pictures) {
    const auto [width, height] = *picture.record->camera.size;
    images.push_back(fmt::format(R"({{"id": {}, "file_name": {}, "width": {}, "height": {}}})", picture.id,
                                 json_string(picture.file_name), width, height));
    for (const ObjectRecord& record : picture.record->objects) {
      if (record.visible.area == 0) continue;
      const AnnotatedObject& object = record.object;
      annotations.push_back(fmt::format(
          R"({{"id": {}, "image_id": {}, "category_id": {}, "name": {}, "instance_range": [{}, {}], "iscrowd": 0, )"
          R"("area": {}, "bbox": {}, "segmentation": {{"size": [{}, {}], "counts": {}}}}})",
          annotations.size() + 1, picture.id, object.category.id, json_string(object.name), object.instances.first + 1,
          object.instances.end(), record.visible.area, box_json(record.visible), height, width,
          json_string(record.visible_counts)));
    }
  }
  std::vector<std::string> names;
  names.reserve(categories.size());
  for (const Category& category : categories)
    names.push_back(
        fmt::format(R"({{"id": {}, "name": {}, "supercategory": ""}})", category.id, json_string(category.name)));
  return fmt::format(R"({{
"info": {{"description": "Rendered by Svetlo"}},
"licenses": [],
"categories": [
{}],
"images": [
{}],
"annotations": [
{}]
}}
)",
                     fmt::join(names, ",\n"), fmt::join(images, ",\n"), fmt::join(annotations, ",\n"));
}

std::string bop_poses_json(std::span<const AnnotatedPicture> pictures, double millimetres_per_unit) {
  return bop_json(pictures, [&](const ObjectRecord& record, const Camera& camera) {
    const dmat4& placing = record.object.world_from_object;
    const dmat3 world_from_model = rotation_of(placing);
    const dmat3 stretch = glm::transpose(world_from_model) * dmat3(placing);
    // OpenCV's axes: right, down and forward.
    const dmat3 camera_from_world =
        glm::transpose(dmat3(to_glm(camera.right), -to_glm(camera.up), to_glm(camera.forward)));
    const dmat3 by_rows = glm::transpose(camera_from_world * world_from_model);
    return fmt::format(R"({{"obj_id": {}, "cam_R_m2c": {}, "cam_t_m2c": {}, "obj_scale": {}}})",
                       record.object.category.id, std::span(&by_rows[0].x, 9),
                       to_vector(camera_from_world * (dvec3(placing[3]) - to_glm(camera.eye)) * millimetres_per_unit),
                       to_vector(dvec3(stretch[0][0], stretch[1][1], stretch[2][2]) * millimetres_per_unit));
  });
}

std::string bop_info_json(std::span<const AnnotatedPicture> pictures) {
  return bop_json(pictures, [](const ObjectRecord& record, const Camera& /*camera*/) {
    const bool shows = record.visible.area > 0;
    const auto box = [&](const Footprint& footprint) { return shows ? box_json(footprint) : "[-1, -1, -1, -1]"; };
    return fmt::format(R"({{"bbox_obj": {}, "bbox_visib": {}, "px_count_all": {}, "px_count_valid": {}, )"
                       R"("px_count_visib": {}, "visib_fract": {}}})",
                       box(record.whole), box(record.visible), record.whole.area, record.area_in_picture,
                       record.visible.area,
                       shows ? static_cast<double>(record.visible.area) / static_cast<double>(record.whole.area) : 0);
  });
}

}  // namespace svetlo
