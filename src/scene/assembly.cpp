#include "scene/assembly.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "scene/bounds.h"
#include "scene/shapes.h"
#include "scene/transforms.h"

namespace svetlo {
namespace {

// Rays start off a triangle by a share of its largest coordinate, so those near the scene must be small. With this
// many rings the innermost is the scene's size, and the edge is within a tenth of a pixel of the horizon.
constexpr int kEndlessRings = 14;
// Squares of areas must fit a float.
constexpr double kMaxEndlessReach = 5e8;

template <class T>
void move_to_end(std::vector<T>& to, std::vector<T> from) {
  std::ranges::move(from, std::back_inserter(to));
}

void stretch_to_horizon(dmat4& world_from_plane, const DBox& rest) {
  const dvec3 normal = glm::normalize(dvec3(world_from_plane[2]));
  const dvec3 point = world_from_plane[3];
  const dvec3 centre = rest.empty() ? point : rest.centre();
  const double height = glm::dot(centre - point, normal);
  const double size = rest.empty() ? 0 : glm::length(rest.extent()) + std::abs(height);
  const double reach = std::min(std::ldexp(size > 0 ? size : 1, kEndlessRings), kMaxEndlessReach);
  for (int axis = 0; axis < 3; ++axis) world_from_plane[axis] = glm::normalize(world_from_plane[axis]) * reach;
  world_from_plane[3] = {centre - normal * height, 1};
}

}  // namespace

Primitive Assembly::make_endless_plane() { return make_ringed_square(kEndlessRings); }

std::vector<size_t> Assembly::add_clips(std::span<const Clip> clips) {
  std::map<std::string, size_t> unjoined;
  for (size_t place = 0; place < model_.clips.size(); ++place) unjoined.emplace(model_.clips[place].name, place);
  unjoined.erase("");
  std::vector<size_t> places;
  for (const Clip& clip : clips) {
    const auto namesake = unjoined.extract(clip.name);
    const size_t place = places.emplace_back(namesake ? namesake.mapped() : model_.clips.size());
    if (!namesake) model_.clips.push_back(clip);
    model_.clips[place].seconds = std::max(model_.clips[place].seconds, clip.seconds);
  }
  return places;
}

uint32_t Assembly::add_source(Model source) {
  for (Material& material : source.materials) {
    for (std::optional<TextureUse>* use : textures_of(material)) {
      if (*use) (*use)->image += model_.images.size();
    }
  }
  move_to_end(model_.images, std::move(source.images));
  const std::vector<size_t> clips = add_clips(source.clips);
  for (Rig& rig : source.rigs) {
    for (Take& take : rig.takes) {
      if (take.clip) take.clip = clips[*take.clip];
    }
    rig.placings.clear();
  }
  rigs_.push_back({static_cast<uint32_t>(model_.rigs.size()), static_cast<uint32_t>(source.rigs.size())});
  move_to_end(model_.rigs, std::move(source.rigs));
  move_to_end(model_.source_files, std::move(source.source_files));
  move_to_end(model_.warnings, std::move(source.warnings));
  move_to_end(model_.late_warnings, std::move(source.late_warnings));
  sources_.push_back(std::move(source));
  return sources_.size() - 1;
}

uint32_t Assembly::add_material(Material material) {
  model_.materials.push_back(std::move(material));
  return model_.materials.size() - 1;
}

Instance Assembly::instance_of(uint32_t source, const Instance& original, const Use& use) {
  Instance instance{.name = original.name.empty() ? use.name : use.name + "/" + original.name,
                    .world_from_mesh = use.world_from_source * original.world_from_mesh,
                    .ray_mask = use.ray_mask,
                    .is_endless = use.is_endless,
                    .label = use.label,
                    .is_visible = original.is_visible};
  Mesh& mesh = sources_[source].meshes[original.mesh];
  std::vector<Traits> traits;
  for (const Primitive& primitive : mesh.primitives) {
    instance.materials.push_back(use.materials[primitive.material]);
    traits.push_back(geometry_traits(model_.materials[instance.materials.back()]));
  }

  auto& copies = mesh_copies_[{source, original.mesh}];
  if (!copies.contains(traits)) {
    Mesh copy =
        copies.empty() ? Mesh{mesh.name, std::vector<Primitive>(traits.size())} : model_.meshes[copies.begin()->second];
    for (size_t i = 0; i < traits.size(); ++i) {
      // The first copy takes the vertices, and leaves the source only the number of its material.
      if (copies.empty())
        copy.primitives[i] = std::exchange(mesh.primitives[i], {.material = mesh.primitives[i].material});
      copy.primitives[i].material = instance.materials[i];
    }
    copies[traits] = model_.meshes.size();
    model_.meshes.push_back(std::move(copy));
  }
  instance.mesh = copies[traits];
  return instance;
}

void Assembly::place(uint32_t source, const Use& use) {
  const Model& original = sources_[source];
  model_.objects.push_back(
      {use.name,
       use.label,
       use.world_from_source,
       {static_cast<uint32_t>(model_.instances.size()), static_cast<uint32_t>(original.instances.size())}});
  for (Rig& rig : std::span(model_.rigs).subspan(rigs_[source].first, rigs_[source].count)) {
    rig.placings.push_back({use.world_from_source, static_cast<uint32_t>(model_.instances.size()),
                            static_cast<uint32_t>(model_.lights.size()), static_cast<uint32_t>(model_.cameras.size()),
                            use.materials});
  }
  for (const Instance& instance : original.instances) model_.instances.push_back(instance_of(source, instance, use));
  for (const Light& light : original.lights) model_.lights.push_back(transformed(light, use.world_from_source));
  for (const Camera& camera : original.cameras) model_.cameras.push_back(transformed(camera, use.world_from_source));
}

Model Assembly::finish(ThreadPool& pool) && {
  if (std::ranges::any_of(model_.instances, &Instance::is_endless)) {
    const DBox rest = model_bounds(model_, pool);
    for (Instance& instance : model_.instances) {
      if (instance.is_endless) stretch_to_horizon(instance.world_from_mesh, rest);
    }
  }
  return std::move(model_);
}

}  // namespace svetlo
