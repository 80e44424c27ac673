#pragma once

#include <span>
#include <string>
#include <vector>

#include "scene/pose.h"

namespace svetlo {

struct Category {
  uint32_t id = 0;
  std::string name;
  bool is_given = false;  // whether the user chose the id
};

struct AnnotatedObject {
  std::string name;
  Category category;
  Range instances;
  dmat4 world_from_object{1};
};

/// The entries of a scene file, or else the instances, at rest. Where any has a label, labels are the categories and
/// what has none is background. Otherwise entries of one name share a category, and so do instances of one mesh.
std::vector<AnnotatedObject> objects_to_annotate(const Model& model);

/// Each once, in the order of their ids.
std::vector<Category> categories_of(std::span<const AnnotatedObject> objects);

/// An entry follows its instances if a clip moves them all alike, and otherwise stays where the scene file puts it.
dmat4 world_from_posed_object(const AnnotatedObject& object, const Pose& pose);

}  // namespace svetlo
