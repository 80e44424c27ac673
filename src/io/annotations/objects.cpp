#include "io/annotations/objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "io/file.h"

namespace svetlo {
namespace {

std::vector<AnnotatedObject> annotate_entries(const Model& model) {
  const bool has_labels = std::ranges::any_of(model.objects, [](const Object& object) { return object.label != 0; });
  std::map<std::string, uint32_t> ids;
  std::map<uint32_t, std::string> names;
  std::vector<AnnotatedObject> objects;
  for (const Object& entry : model.objects) {
    const uint32_t id = has_labels ? entry.label : ids.try_emplace(entry.name, ids.size() + 1).first->second;
    if (id == 0) continue;
    objects.push_back({entry.name,
                       {id, names.try_emplace(id, entry.name).first->second, has_labels},
                       entry.instances,
                       entry.world_from_object});
  }
  return objects;
}

std::vector<AnnotatedObject> annotate_instances(const Model& model) {
  const std::filesystem::path file = model.source_files.empty() ? "" : model.source_files[0];
  const std::string extension = extension_of(file);
  // These formats have no transforms, so an instance's own only undoes the reader's recentring.
  const bool is_flat = std::ranges::count(std::array{".obj", ".ply", ".stl", ".off"}, extension) > 0;
  // BOP's own models are called obj_000005.ply and so on.
  uint32_t first_id = 1;
  bool is_given = false;
  if (const std::string stem = file.stem(); extension == ".ply" && stem.starts_with("obj_"))
    is_given = std::from_chars(stem.data() + 4, stem.data() + stem.size(), first_id).ec == std::errc();

  std::map<uint32_t, Category> by_mesh;
  std::vector<AnnotatedObject> objects;
  for (uint32_t index = 0; index < model.instances.size(); ++index) {
    const Instance& instance = model.instances[index];
    Category& category = by_mesh[instance.mesh];
    if (category.name.empty()) {
      const std::string& name = model.meshes[instance.mesh].name;
      category = {first_id + static_cast<uint32_t>(by_mesh.size() - 1), name.empty() ? instance.name : name, is_given};
      if (category.name.empty()) category.name = fmt::format("category {}", category.id);
    }
    objects.push_back({instance.name, category, {index, 1}, is_flat ? dmat4(1) : instance.world_from_mesh});
  }
  return objects;
}

bool is_near(const dmat4& a, const dmat4& b) {
  constexpr double kShare = 1e-6;  // keys are floats
  return std::ranges::all_of(std::array{0, 1, 2, 3}, [&](int column) {
    return glm::distance(a[column], b[column]) <= kShare * glm::length(a[column]);
  });
}

}  // namespace

std::vector<AnnotatedObject> objects_to_annotate(const Model& model) {
  return model.objects.empty() ? annotate_instances(model) : annotate_entries(model);
}

std::vector<Category> categories_of(std::span<const AnnotatedObject> objects) {
  std::vector<Category> categories(objects.size());
  std::ranges::transform(objects, categories.begin(), &AnnotatedObject::category);
  std::ranges::sort(categories, {}, &Category::id);
  categories.erase(std::ranges::unique(categories, {}, &Category::id).begin(), categories.end());
  return categories;
}

dmat4 world_from_posed_object(const AnnotatedObject& object, const Pose& pose) {
  const Model& model = pose.model();
  if (model.rigs.empty()) return object.world_from_object;
  if (model.objects.empty()) return pose.instances()[object.instances.first].world_from_mesh;
  std::optional<dmat4> shared_motion;
  for (uint32_t index = object.instances.first; index < object.instances.end(); ++index) {
    const PosedInstance& posed = pose.instances()[index];
    const dmat4& at_rest = model.instances[index].world_from_mesh;
    if (posed.deformation || posed.world_from_mesh == at_rest || !is_invertible(at_rest))
      return object.world_from_object;
    const dmat4 motion = posed.world_from_mesh * glm::inverse(at_rest);
    if (shared_motion && !is_near(*shared_motion, motion)) return object.world_from_object;
    shared_motion = motion;
  }
  return shared_motion.value_or(dmat4(1)) * object.world_from_object;
}

}  // namespace svetlo
