#include "io/annotations/record.h"

#include <algorithm>
#include <array>
#include <map>

#include "io/file.h"
#include "io/json.h"
#include "io/json_string.h"

namespace svetlo {
namespace {

std::string to_json(const Footprint& f) {
  return fmt::format("[{}, {}, {}, {}, {}]", f.area, f.min.x, f.min.y, f.max.x, f.max.y);
}

std::string to_json(const Category& c) { return fmt::format("[{}, {}, {}]", c.id, json_string(c.name), c.is_given); }

std::string to_json(const ObjectRecord& record) {
  const AnnotatedObject& object = record.object;
  return fmt::format(R"({{"name": {}, "category": {}, "instances": [{}, {}], "world_from_object": {}, )"
                     R"("visible": {}, "visible_counts": {}, "whole": {}, "area_in_picture": {}}})",
                     json_string(object.name), to_json(object.category), object.instances.first, object.instances.count,
                     std::span(&object.world_from_object[0].x, 16), to_json(record.visible),
                     json_string(record.visible_counts), to_json(record.whole), record.area_in_picture);
}

std::string to_json(const Camera& c) {
  const Intrinsics& k = c.intrinsics;
  return fmt::format(
      R"({{"eye": {}, "right": {}, "up": {}, "forward": {}, "size": [{}, {}], "projection": {}, "extent": {}, )"
      R"("intrinsics": [{}, {}, {}, {}], "calibrated_size": [{}, {}], "distortion": {}, "is_fisheye": {}}})",
      c.eye, c.right, c.up, c.forward, c.size->width, c.size->height, static_cast<int>(c.projection), c.extent, k.fx,
      k.fy, k.cx, k.cy, k.size.width, k.size.height, k.distortion, k.is_fisheye);
}

template <size_t N>
std::array<double, N> read_array(const Json& field) {
  std::array<double, N> numbers{};
  field.read_numbers(numbers.data(), N);
  return numbers;
}

template <class Enum>
Enum read_enum(const Json& field, Enum last) {
  if (field.integer() > static_cast<uint64_t>(last)) field.reject("is out of range");
  return static_cast<Enum>(field.integer());
}

int to_int(double number) { return static_cast<int>(std::clamp<double>(number, INT_MIN, INT_MAX)); }

Size read_size(const Json& field) {
  const auto [width, height] = read_array<2>(field);
  return {to_int(width), to_int(height)};
}

Footprint read_footprint(const Json& field) {
  const std::array numbers = read_array<5>(field);
  return {field.at(0).integer(), {to_int(numbers[1]), to_int(numbers[2])}, {to_int(numbers[3]), to_int(numbers[4])}};
}

uint32_t whole_number(const Json& field) { return static_cast<uint32_t>(field.integer()); }

Category read_category(const Json& field) {
  return {whole_number(field.at(0)), std::string(field.at(1).text()), field.at(2).flag()};
}

ObjectRecord read_object(const Json& item) {
  AnnotatedObject object{std::string(item["name"].text()),
                         read_category(item["category"]),
                         {whole_number(item["instances"].at(0)), whole_number(item["instances"].at(1))}};
  item["world_from_object"].read_numbers(&object.world_from_object[0].x, 16);
  return {std::move(object), read_footprint(item["visible"]), std::string(item["visible_counts"].text()),
          read_footprint(item["whole"]), item["area_in_picture"].integer()};
}

Camera read_camera(const Json& item) {
  const auto [fx, fy, cx, cy] = read_array<4>(item["intrinsics"]);
  return {.eye = read_array<3>(item["eye"]),
          .right = read_array<3>(item["right"]),
          .up = read_array<3>(item["up"]),
          .forward = read_array<3>(item["forward"]),
          .projection = read_enum(item["projection"], Camera::Projection::kPanorama),
          .extent = item["extent"].number(),
          .intrinsics = {fx, fy, cx, cy, read_size(item["calibrated_size"]), read_array<8>(item["distortion"]),
                         item["is_fisheye"].flag()},
          .size = read_size(item["size"])};
}

template <class Item>
std::string list_json(const std::vector<Item>& items) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), [](const Item& item) { return to_json(item); });
  return fmt::format("[\n{}]", fmt::join(texts, ",\n"));
}

}  // namespace

std::vector<Category> merge_categories(std::span<PictureRecord> records) {
  std::map<uint32_t, Category> by_id;
  for (const PictureRecord& record : records) {
    for (const Category& category : record.categories) {
      if (category.is_given) by_id.emplace(category.id, category);
    }
  }
  // Meshes of one scene may share a name and still differ, so a name has an id for each that bears it.
  std::map<std::string, std::vector<uint32_t>> ids_by_name;
  uint32_t spare_id = 1;
  for (PictureRecord& record : records) {
    std::map<std::string_view, size_t> bearers;
    std::map<uint32_t, uint32_t> new_ids;
    for (const Category& category : record.categories) {
      if (category.is_given) continue;
      std::vector<uint32_t>& ids = ids_by_name[category.name];
      const size_t bearer = bearers[category.name]++;
      if (bearer == ids.size()) {
        while (by_id.contains(spare_id)) ++spare_id;
        ids.push_back(by_id.contains(category.id) ? spare_id : category.id);
        by_id[ids.back()] = {ids.back(), category.name};
      }
      new_ids[category.id] = ids[bearer];
    }
    for (ObjectRecord& object : record.objects) {
      uint32_t& id = object.object.category.id;
      if (const auto found = new_ids.find(id); found != new_ids.end()) id = found->second;
    }
  }
  std::vector<Category> categories;
  categories.reserve(by_id.size());
  for (auto& [id, category] : by_id) categories.push_back(std::move(category));
  return categories;
}

void write_record(const std::filesystem::path& path, const PictureRecord& record) {
  const std::string text = fmt::format("{{\"detail\": {}, \"camera\": {}, \"objects\": {}, \"categories\": {}}}\n",
                                       static_cast<int>(record.detail), to_json(record.camera),
                                       list_json(record.objects), list_json(record.categories));
  write_file(path, std::array{bytes_of(text)});
}

PictureRecord read_record(const std::filesystem::path& path) {
  const JsonFile file(path.string(), text_of(read_file(path).span()));
  const Json root = file.root();
  PictureRecord record{read_enum(root["detail"], RecordDetail::kWholeObjects), read_camera(root["camera"])};
  for (const Json& item : root["objects"].items()) record.objects.push_back(read_object(item));
  for (const Json& item : root["categories"].items()) record.categories.push_back(read_category(item));
  return record;
}

}  // namespace svetlo
