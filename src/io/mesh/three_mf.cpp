// 3MF's core, with its materials and production extensions. Assimp's reader finds no mesh in a slicer's project, whose
// objects lie in parts of their own, and loses the colours of triangles.
#include <charconv>

#include "io/blame.h"
#include "io/file.h"
#include "io/gltf/warnings.h"
#include "io/mesh/formats.h"
#include "io/mesh/materials.h"
#include "io/mesh/soup.h"
#include "io/mesh/tags.h"
#include "io/zip.h"

namespace svetlo::mesh {
namespace {

constexpr size_t kMaxObjects = 1'000'000;  // placed ones too, which each level of components can double

/// The files of a package, by their paths in lower case from its root.
class Package {
 public:
  explicit Package(Bytes file) : archive_(file) {
    size_t packed_bytes = 0;
    for (const ZipMember& member : list_zip(archive_)) {
      members[key_of(member.name)] = member;
      packed_bytes += std::min<size_t>(member.packed_bytes, file.size());
    }
    if (packed_bytes > file.size()) fail(ErrorKind::kBadInput, "damaged zip archive: its members overlap");
  }

  static std::string key_of(std::string_view path) { return lower_case(path.substr(path.starts_with('/') ? 1 : 0)); }

  [[nodiscard]] SharedBytes read(const std::string& key) const { return unzip(archive_, members.at(key)); }

  [[nodiscard]] std::string root() const {
    if (members.contains("_rels/.rels")) {
      const SharedBytes relationships = unmarked(read("_rels/.rels"));
      for (Tags tags(text_of(relationships.span())); tags.next();) {
        if (tags.text("Type").ends_with("/3dmodel")) return key_of(tags.text("Target"));
      }
    }
    return "3d/3dmodel.model";
  }

  std::map<std::string, ZipMember> members;

 private:
  Bytes archive_;
};

using Id = std::pair<std::string, size_t>;  // a part, and a resource in it

struct Placement {
  Id object;
  dmat4 transform{1};
};

struct Object {
  std::string name;
  bool is_shown = true;
  Soup soup;
  std::vector<dvec3> points;
  std::vector<Placement> components;
  std::optional<uint32_t> mesh;  // in the model, once it is placed
  dvec3 origin{0};
};

/// What a corner of a triangle may refer to.
struct Property {
  uint32_t material = kNone;
  vec4 color = kNoColor;
  bool has_uv = false;
  vec2 uv{0};
};

struct Contents {
  std::map<Id, Object> objects;
  std::map<std::string, std::vector<Placement>> builds;  // by part
  std::vector<Material> materials;
};

class PartReader {
 public:
  PartReader(const std::string& part, std::string_view text, const Package& package, MaterialMaker& maker,
             Contents& contents, Reading& file)
      : part_(part), tags_(text), package_(package), maker_(maker), contents_(contents), file_(file) {}

  void read() {
    while (tags_.next()) {
      const std::string_view name = tags_.name();
      if (name == "triangle") {
        read_triangle();
      } else if (name == "vertex") {
        object().points.emplace_back(dvec3{number("x"), number("y"), number("z")});
      } else if (name == "object") {
        if (contents_.objects.size() == kMaxObjects)
          fail(ErrorKind::kLimit, "it has more than {} objects", kMaxObjects);
        // Slicers give that type to the shapes that only change a print's settings.
        object_ = &(contents_.objects[{part_, count("id")}] = {tags_.text("name"), tags_.text("type") != "other"});
        object_group_ = count_or("pid", kNone);
        object_index_ = count_or("pindex", 0);
      } else if (name == "component" || name == "item") {
        (name == "item" ? contents_.builds[part_] : object().components).push_back(read_placement());
      } else if (name == "beamlattice" || name == "booleanshape" || name == "displacementmesh") {
        gltf::warn_once(file_.model.warnings, fmt::format("its <{}> is left out", name));
      } else {
        read_property(name);
      }
    }
  }

 private:
  [[nodiscard]] double number(std::string_view key) const { return tags_.required(key).number(); }
  [[nodiscard]] size_t count(std::string_view key) const { return tags_.required(key).count(); }
  [[nodiscard]] size_t count_or(std::string_view key, size_t fallback) const {
    std::optional<Words> words = tags_.words(key);
    return words ? words->count() : fallback;
  }

  Object& object() {
    if (object_ == nullptr) tags_.reject("<{}> is in no object", tags_.name());
    return *object_;
  }

  [[nodiscard]] Placement read_placement() const {
    Placement placement{{tags_.words("path") ? Package::key_of(tags_.text("path")) : part_, count("objectid")}};
    if (std::optional<Words> words = tags_.words("transform")) {
      for (int i = 0; i < 12; ++i) placement.transform[i / 3][i % 3] = words->number();
    }
    return placement;
  }

  /// From 0 to 255.
  [[nodiscard]] vec4 read_color(std::string_view key) const {
    const std::string text = tags_.text(key) + (tags_.text(key).size() == 7 ? "FF" : "");
    uint32_t code = 0;
    if (text.size() != 9 || std::from_chars(&text[1], text.data() + 9, code, 16).ptr != text.data() + 9)
      tags_.reject("the {} of <{}> is not #RRGGBB or #RRGGBBAA", key, tags_.name());
    return {code >> 24, (code >> 16) & 255, (code >> 8) & 255, code & 255};
  }

  uint32_t add_material(const ClassicMaterial& material) {
    contents_.materials.push_back(maker_.make(material));
    return contents_.materials.size() - 1;
  }

  uint32_t read_texture() {
    const auto wrap = [&](std::string_view key) {
      const std::string style = tags_.text(key);
      return style == "mirror" ? Wrap::kMirror : style == "clamp" || style == "none" ? Wrap::kClamp : Wrap::kRepeat;
    };
    ClassicMaterial material{.name = Package::key_of(tags_.text("path"))};
    material.maps[kDiffuseMap] = {
        material.name, {.sampler = {wrap("tilestyleu"), wrap("tilestylev"), tags_.text("filter") == "nearest"}}};
    if (package_.members.contains(material.name) && !maker_.has_embedded(material.name))
      maker_.embed(material.name, package_.read(material.name));
    return add_material(material);
  }

  /// Of a kind that is not read, a plain one.
  [[nodiscard]] Property find_property(size_t group, size_t index) const {
    const auto found = groups_.find(group);
    if (found == groups_.end()) return {};
    if (index >= found->second.size()) tags_.reject("resource {} has no property {}", group, index);
    return found->second[index];
  }

  void read_property(std::string_view name) {
    if (name == "texture2d") {
      groups_[count("id")] = {{.material = read_texture()}};
    } else if (name == "basematerials" || name == "colorgroup" || name == "texture2dgroup" ||
               name == "multiproperties") {
      group_ = &groups_[count("id")];
      texture_ = name == "texture2dgroup" ? find_property(count("texid"), 0).material : kNone;
      layers_.clear();
      for (std::optional<Words> ids = tags_.words("pids"); ids && ids->has_word();) layers_.push_back(ids->count());
    } else if (group_ == nullptr) {
      return;
    } else if (name == "base") {
      vec4 color = read_color("displaycolor");
      decode_colors({&color, 1}, 255, file_.pool);
      group_->push_back({add_material({tags_.text("name"), {.diffuse = color, .opacity = color.w}})});
    } else if (name == "color") {
      group_->push_back({.color = read_color("color")});
    } else if (name == "tex2coord") {
      group_->push_back({.material = texture_, .has_uv = true, .uv = vec2(number("u"), 1 - number("v"))});
    } else if (name == "multi" && !layers_.empty()) {
      // Only the top layer is drawn.
      Words indices = tags_.required("pindices");
      size_t index = 0;
      for (size_t layer = 0; layer < layers_.size(); ++layer) index = indices.has_word() ? indices.count() : 0;
      group_->push_back(find_property(layers_.back(), index));
    }
  }

  void read_triangle() {
    Soup& soup = object().soup;
    Elements& elements = soup.elements;
    const std::array corners{count("v1"), count("v2"), count("v3")};
    if (std::ranges::max(corners) >= object_->points.size())
      tags_.reject("index {} is not among the {} vertices", std::ranges::max(corners), object_->points.size());
    const size_t group = count_or("pid", object_group_);
    std::array<Property, 3> properties;
    if (group != kNone) {
      const size_t first = count_or("p1", object_index_);
      properties = {find_property(group, first), find_property(group, count_or("p2", first)),
                    find_property(group, count_or("p3", first))};
    }
    if (elements.runs.empty() || elements.runs.back().material != properties[0].material)
      elements.runs.push_back(
          {.triangles = elements.triangles.size(), .material = properties[0].material, .smoothing = kFaceted});
    elements.add_face(3, [&](size_t i) { return corners[i]; });
    if (properties[0].color != kNoColor) {
      elements.add_to_face(elements.colors, 3, [&](size_t i) { return soup.colors.size() + i; });
      for (const Property& property : properties) soup.colors.push_back(property.color);
    }
    if (properties[0].has_uv) {
      elements.add_to_face(elements.uvs, 3, [&](size_t i) { return soup.uvs.size() + i; });
      for (const Property& property : properties) soup.uvs.push_back(property.uv);
    }
  }

  const std::string& part_;
  Tags tags_;
  const Package& package_;
  MaterialMaker& maker_;
  Contents& contents_;
  Reading& file_;
  std::map<size_t, std::vector<Property>> groups_;
  // The elements that the tags are in.
  Object* object_ = nullptr;
  size_t object_group_ = kNone;
  size_t object_index_ = 0;
  std::vector<Property>* group_ = nullptr;
  uint32_t texture_ = kNone;
  std::vector<size_t> layers_;
};

struct Placer {
  static constexpr int kMaxDepth = 64;

  std::map<Id, Object>& objects;
  ModelBuilder builder;
  Reading& file;
  size_t placements = 0;

  void place(const Placement& placement, const dmat4& world_from_parent, std::string_view parent_name, int depth) {
    const auto found = objects.find(placement.object);
    if (found == objects.end())
      fail(ErrorKind::kBadInput, "{} has no object {}", placement.object.first, placement.object.second);
    if (depth > kMaxDepth) fail(ErrorKind::kBadInput, "object {} is among its own components", placement.object.second);
    if (++placements > kMaxObjects) fail(ErrorKind::kLimit, "it places more than {} objects", kMaxObjects);
    Object& object = found->second;
    if (!object.is_shown) return;
    const std::string_view name = object.name.empty() ? parent_name : object.name;
    dmat4 transform = world_from_parent * placement.transform;
    for (const Placement& component : object.components) place(component, transform, name, depth + 1);
    if (!object.soup.elements.triangles.empty()) make_mesh(object, name);
    if (!object.mesh) return;
    transform[3] = transform * dvec4(object.origin, 1);
    if (!is_finite(transform[0] + transform[1] + transform[2] + transform[3]))
      fail(ErrorKind::kBadInput, "the transform of object {} is not finite", placement.object.second);
    file.model.instances.push_back(
        {.name = std::string(name.substr(0, 256)), .mesh = *object.mesh, .world_from_mesh = transform});
  }

  void make_mesh(Object& object, std::string_view name) {
    place_points(object.soup, std::exchange(object.points, {}), file.pool);
    decode_colors(object.soup.colors, 255, file.pool);
    object.origin = object.soup.origin;
    for (auto& [only, primitives] : builder.make_primitives(std::exchange(object.soup, {}))) {
      object.mesh = file.model.meshes.size();
      file.model.meshes.push_back({std::string(name), std::move(primitives)});
    }
  }
};

}  // namespace

void read_3mf(Reading& file) {
  const Package package(file.bytes.span());
  const std::string root = package.root();
  if (!package.members.contains(root)) fail(ErrorKind::kBadInput, "the archive has no {}", root);
  MaterialMaker maker(file.assets, file.model);
  Contents contents;
  for (const auto& member : package.members) {
    const std::string& part = member.first;
    if (part != root && !part.ends_with(".model")) continue;
    blame(part, [&] {
      const SharedBytes bytes = unmarked(package.read(part));
      PartReader(part, text_of(bytes.span()), package, maker, contents, file).read();
    });
  }
  Placer placer{contents.objects, {file.model, std::move(contents.materials), file.pool}, file};
  for (const Placement& item : contents.builds[root]) placer.place(item, dmat4(1), file.name, 0);
}

}  // namespace svetlo::mesh
