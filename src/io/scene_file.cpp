#include "io/scene_file.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "io/file.h"
#include "io/model_file.h"
#include "io/scene_file/lights.h"
#include "io/scene_file/materials.h"
#include "io/scene_file/placement.h"
#include "scene/assembly.h"
#include "scene/pose.h"
#include "scene/shapes.h"
#include "scene/upright.h"

namespace svetlo {
namespace {

using scene_file::apply_material, scene_file::read_axes, scene_file::read_pose;

// The facets lie within a sixth of a pixel of a sphere that is 1000 pixels across.
constexpr int kSphereSegments = 128;

const Toml kAbsent;

enum class Shape { kSphere, kBox, kPlane, kEndlessPlane };

/// Each reaches from -1 to 1.
Model make_shape(Shape shape) {
  const bool is_solid = shape == Shape::kSphere || shape == Shape::kBox;
  Primitive primitive = shape == Shape::kSphere  ? make_sphere(1, kSphereSegments)
                        : shape == Shape::kBox   ? make_cube()
                        : shape == Shape::kPlane ? make_rectangle({2, 2})
                                                 : Assembly::make_endless_plane();
  if (shape != Shape::kBox) primitive.exact = is_solid ? ExactShape::kSphere : ExactShape::kPlane;
  const Material neutral{
      .name = "default", .base_color = {0.8, 0.8, 0.8, 1}, .metallic = 0, .roughness = 0.5F, .double_sided = !is_solid};
  return {.materials = {neutral}, .meshes = {{.primitives = {std::move(primitive)}}}, .instances = {Instance()}};
}

/// Checks the entry's keys, and reads those that models and shapes share.
Assembly::Use start_use(const Toml& entry, Toml::Keys own_keys) {
  own_keys.insert(own_keys.end(), {"position", "material", "name", "label", "visible_to_rays"});
  entry.allow(own_keys);
  Assembly::Use use{.name = entry["name"].text_or(entry.key()), .world_from_source = read_pose(entry)};
  if (const Toml& label = entry["label"]) use.label = label.integer({0, UINT32_MAX});
  if (const Toml& visible = entry["visible_to_rays"]; visible && !visible.flag()) use.ray_mask = kCameraRays;
  return use;
}

std::optional<dvec3> read_axis(const Toml& value) {
  if (!value) return std::nullopt;
  const std::string& text = value.text();
  return to_glm(value.blame([&] { return parse_axis(text, "the axis"); }));
}

std::optional<std::string> read_choice(const Toml& value) {
  return value ? std::optional(value.spelling()) : std::nullopt;
}

/// The one of `names` that is `name`, else one that differs from it only in letter case. Else it rejects `value`.
std::string_view match_name(const Toml& value, std::string_view thing, std::string_view name, const Toml::Keys& names) {
  if (std::ranges::count(names, name) > 0) return name;
  const auto found = std::ranges::find(names, lower_case(name), lower_case);
  if (found == names.end()) value.reject_unknown(thing, name, names);
  return *found;
}

/// Makes the model play this clip, whichever a shot names.
void keep_playing(Model& model, size_t clip) {
  model.clips.clear();
  for (Rig& rig : model.rigs) {
    std::erase_if(rig.takes, [&](const Take& take) { return take.clip != clip; });
    for (Take& take : rig.takes) take.clip.reset();
  }
}

class ContentsReader {
 public:
  ContentsReader(const Toml& root, const LoadOptions& options, ThreadPool& pool)
      : named_materials_(root["material"]), options_(options), pool_(pool) {
    if (named_materials_.is_array()) named_materials_.reject("must be tables, each headed [material.NAME]");
    for (const Toml& table : named_materials_.members()) {
      Material unused;
      apply_material(table, unused);
    }
  }

  void add(const Toml& entry) {
    if (entry.key() == "model") add_model(entry);
    if (entry.key() == "sphere") add_sphere(entry);
    if (entry.key() == "box") add_box(entry);
    if (entry.key() == "plane") add_plane(entry);
  }

  Model finish() && { return std::move(assembly_).finish(pool_); }

 private:
  struct FileSource {
    uint32_t number;
    dvec3 up;
  };
  using Choices = std::array<std::optional<std::string>, 3>;  // a clip, a scene and a variant

  void add_model(const Toml& entry) {
    Assembly::Use use =
        start_use(entry, {"file", "rotation", "scale", "materials", "animation", "scene", "variant", "up"});
    const std::filesystem::path path = entry.required("file").existing_file();
    if (!entry["name"]) use.name = path.stem();
    if (const Toml& scale = entry["scale"]) {
      const dvec3 factors = scale.factors<3>({-kLengths.high, kLengths.high});
      if (glm::any(glm::lessThan(glm::abs(factors), dvec3(kLengths.low)))) scale.reject("must not be 0, or nearly");
      use.world_from_source = glm::scale(use.world_from_source, factors);
    }

    const std::optional<dvec3> up = read_axis(entry["up"]);
    const FileSource file = source_of(entry, path);
    const uint32_t source = file.number;
    use.world_from_source *= dmat4(upright_from(up.value_or(file.up)));
    Toml::Keys names;
    for (const Material& material : assembly_.materials_of(source)) names.push_back(material.name);
    std::map<std::string_view, std::string_view> keys;  // of the entry's `materials`, by the names that they stand for
    for (const Toml& member : entry["materials"].members()) {
      if (!keys.emplace(match_name(member, "material in the model called", member.key(), names), member.key()).second)
        member.reject("is also given in another letter case");
    }
    const Toml& for_all = find_material(entry, "material");
    for (uint32_t index = 0; index < names.size(); ++index) {
      const Toml& for_one =
          keys.contains(names[index]) ? find_material(entry["materials"], keys[names[index]]) : kAbsent;
      use.materials.push_back(changed_material(source, index, for_all, for_one, [&](Material& material) {
        apply_material(for_all, material);
        apply_material(for_one, material);
      }));
    }
    assembly_.place(source, use);
  }

  void add_sphere(const Toml& entry) {
    Assembly::Use use = start_use(entry, {"radius", "rotation"});
    use.world_from_source = glm::scale(use.world_from_source, dvec3(entry["radius"].number_or(1, kLengths)));
    add_shape(Shape::kSphere, entry, use);
  }

  void add_box(const Toml& entry) {
    Assembly::Use use = start_use(entry, {"size", "rotation"});
    const dvec3 size = entry["size"] ? entry["size"].factors<3>(kLengths) : dvec3(1);
    use.world_from_source = glm::scale(use.world_from_source, size / 2.0);
    add_shape(Shape::kBox, entry, use);
  }

  void add_plane(const Toml& entry) {
    Assembly::Use use = start_use(entry, {"normal", "size", "up"});
    use.is_endless = !entry["size"];
    use.world_from_source *= dmat4(read_axes(entry, entry["normal"] ? entry["normal"].direction() : dvec3(0, 1, 0)));
    if (!use.is_endless) {
      const dvec2 half = entry["size"].factors<2>(kLengths) / 2.0;
      use.world_from_source = glm::scale(use.world_from_source, dvec3(half, std::max(half.x, half.y)));
    }
    add_shape(use.is_endless ? Shape::kEndlessPlane : Shape::kPlane, entry, use);
  }

  void add_shape(Shape shape, const Toml& entry, Assembly::Use& use) {
    if (!shape_sources_.contains(shape)) shape_sources_[shape] = assembly_.add_source(make_shape(shape));
    const Toml& table = find_material(entry, "material");
    use.materials = {changed_material(shape_sources_[shape], 0, table, table, [&](Material& material) {
      apply_material(table, material);
      if (table) material.name = entry["material"].is_text() ? table.key() : use.name;
      const bool is_solid = shape == Shape::kSphere || shape == Shape::kBox;
      if (is_solid && material.transmission.weight > 0 && !table["thickness"]) material.volume.thickness = 2;
    })};
    assembly_.place(shape_sources_[shape], use);
  }

  FileSource source_of(const Toml& entry, const std::filesystem::path& path) {
    const Toml& field = entry["file"];
    const Toml& animation = entry["animation"];
    if (is_scene_file(path)) field.reject("must be a model, not another scene file");
    const LoadOptions options{.strict = options_.strict,
                              .asset_root = options_.asset_root,
                              .guesses_up = false,
                              .scene = read_choice(entry["scene"]),
                              .variant = read_choice(entry["variant"])};
    // Only the folder is resolved: a link to a model finds its textures beside the link.
    const std::pair identity(
        std::filesystem::canonical(std::filesystem::absolute(path).parent_path()) / path.filename(),
        Choices{read_choice(animation), options.scene, options.variant});
    if (!file_sources_.contains(identity)) {
      Model model = field.blame([&] { return read_model(path, options, pool_); });
      if (animation) animation.blame([&] { keep_playing(model, find_clip(model, animation.spelling())); });
      for (std::string& warning : model.warnings) warning.insert(0, field.text() + ": ");
      const dvec3 up = model.up;
      file_sources_[identity] = {assembly_.add_source(std::move(model)), up};
    }
    return file_sources_[identity];
  }

  /// The table that a member is or names; absent if the member is.
  [[nodiscard]] const Toml& find_material(const Toml& owner, std::string_view key) const {
    const Toml& value = owner[key];
    if (!value || value.is_table()) return value;
    if (!value.is_text()) value.reject("must be a material's name or a table");
    if (const Toml& table = named_materials_[value.text()]) return table;
    Toml::Keys names;
    for (const Toml& table : named_materials_.members()) names.push_back(table.key());
    return named_materials_[match_name(value, "material", value.text(), names)];
  }

  /// Entries that change a material by the same tables share the result.
  template <class Change>
  uint32_t changed_material(uint32_t source, uint32_t index, const Toml& first, const Toml& second,
                            const Change& change) {
    const auto [entry, is_new] = changed_materials_.try_emplace({source, index, &first, &second});
    if (is_new) {
      Material material = assembly_.materials_of(source)[index];
      change(material);
      entry->second = assembly_.add_material(std::move(material));
    }
    return entry->second;
  }

  const Toml& named_materials_;
  const LoadOptions& options_;
  ThreadPool& pool_;
  Assembly assembly_;
  std::map<Shape, uint32_t> shape_sources_;
  std::map<std::pair<std::filesystem::path, Choices>, FileSource> file_sources_;
  std::map<std::tuple<uint32_t, uint32_t, const Toml*, const Toml*>, uint32_t> changed_materials_;
};

}  // namespace

bool is_scene_file(const std::filesystem::path& path) { return extension_of(path) == ".toml"; }

Model read_scene_contents(const Toml& root, const LoadOptions& options, ThreadPool& pool) {
  if (options.scene || options.variant) {
    fail(ErrorKind::kUsage, "--{0} does not apply to a scene file: give each [[model]] its own `{0}` key",
         options.scene ? "scene" : "variant");
  }
  std::vector<const Toml*> entries;
  for (const char* kind : {"model", "sphere", "box", "plane"}) {
    for (const Toml& entry : root[kind].tables()) entries.push_back(&entry);
  }
  std::ranges::sort(entries, {}, &Toml::line_and_column);  // so that ids follow the file

  // Reading models is slow, so faults that can be found without them are found first.
  std::vector<Light> lights;
  for (const Toml& entry : root["light"].tables()) lights.push_back(scene_file::read_light(entry));
  ContentsReader reader(root, options, pool);
  for (const Toml* entry : entries) reader.add(*entry);
  Model model = std::move(reader).finish();
  model.lights.insert(model.lights.end(), lights.begin(), lights.end());
  if (options.model_up) model.up = to_glm(*options.model_up);
  return model;
}

}  // namespace svetlo
