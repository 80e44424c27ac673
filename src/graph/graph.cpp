#include "graph/graph.h"

#include <algorithm>

#include "core/fail.h"

namespace svetlo {

Image PassBuilder::use(ImageId id, Access access) {
  if (!id) return {};
  const ImageRecord& image = graph_.images_.at(id.slot);
  if (id.version != image.version) {
    fail(ErrorKind::kInternal, "pass '{}' uses version {} of image {}, which is at version {}", pass_.name, id.version,
         id.slot, image.version);
  }
  if (image.loop != 0 && image.loop != pass_.loop) {
    fail(ErrorKind::kInternal, "pass '{}' uses image {} outside the loop that made it", pass_.name, id.slot);
  }
  if (image.size != pass_.size && access != Access::kReadAround && access != Access::kScatter)
    fail(ErrorKind::kInternal, "pass '{}' has no pixel of its own in image {}", pass_.name, id.slot);
  if (pass_.uses.size() == kMaxPassImages) fail(ErrorKind::kInternal, "pass '{}' uses too many images", pass_.name);
  pass_.uses.push_back({id.slot, access});
  return {static_cast<uint32_t>(pass_.uses.size())};
}

Image PassBuilder::change(ImageId& id, Access access) {
  const Image image = use(id, access);
  if (id) id.version = ++graph_.images_[id.slot].version;
  return image;
}

Image PassBuilder::modify(ImageId& id) { return change(id, Access::kModify); }

Image PassBuilder::overwrite(ImageId& id) { return change(id, Access::kWrite); }

Image PassBuilder::create(ImageId& id, int channels) {
  id = {static_cast<uint32_t>(graph_.images_.size())};
  graph_.images_.push_back({.size = pass_.size, .channels = channels, .loop = pass_.loop});
  return use(id, Access::kWrite);
}

void PassBuilder::skip_where_constant(std::initializer_list<ImageId> ids, uint32_t mask) {
  pass_.skip.mask = mask;
  for (const ImageId id : ids) {
    if (id) pass_.skip.slots.push_back(id.slot);
  }
}

PassBuilder Graph::add_pass(std::string_view name) {
  passes_.push_back({.name = name, .size = size_, .loop = loop_, .max_rounds = max_rounds_});
  return {*this, passes_.back()};
}

uint32_t Graph::add_raster_view(const RasterView& view) {
  raster_views_.push_back(view);
  return raster_views_.size() - 1;
}

ImageId Graph::import(const Resource& image, int channels) {
  images_.push_back({.size = size_, .channels = channels, .imported = &image});
  return {static_cast<uint32_t>(images_.size() - 1)};
}

ImageId Graph::import_table(const Resource& image, int records) {
  const ImageId id = import(image, 4 * records);
  images_.back().is_table = true;
  return id;
}

uint64_t Graph::largest_area() const {
  uint64_t area = 1;
  for (const ImageRecord& image : images_) area = std::max(area, uint64_t{1} * image.size.width * image.size.height);
  return area;
}

void Graph::read_back(ImageId id, void* destination) {
  PassBuilder pass = add_pass("read_back");
  pass.run(ReadBackParams{pass.read(id), images_.at(id.slot).channels, destination});
}

}  // namespace svetlo
