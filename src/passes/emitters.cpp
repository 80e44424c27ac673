#include "passes/emitters.h"

#include <algorithm>
#include <bit>
#include <map>

#include "geometry/posing.h"

namespace svetlo {
namespace {

// Every ray is tested against each hittable light. Fainter ones than these are only sampled, so mirrors do not show
// them.
constexpr size_t kMaxHittableLights = 32;
// Further surfaces are found only by the rays that meet them.
constexpr size_t kMaxEmitters = size_t{1} << 21;

float word(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t flags_of(const EmitterData& emitter) { return std::bit_cast<uint32_t>(emitter.place.w); }

// Its normal is along the cross product of the edges.
EmitterData flat_emitter(uint32_t flags, const dvec3& corner, const dvec3& first, const dvec3& second,
                         const vec3& radiance) {
  return {{vec3(corner), word(flags)}, {first, 0}, {second, 0}, {radiance, 0}};
}

LightBounds bounds_of(const EmitterData& e, uint32_t index) {
  const uint32_t shape = flags_of(e) & kEmitterShapeBits;
  const vec3 place = e.place;
  const vec3 first = e.first;
  const vec3 second = e.second;
  LightBounds bounds{index, {}, vec3(0), (e.radiance.x + e.radiance.y + e.radiance.z) / 3};
  if (shape == kEmitterLamp || shape == kEmitterSphere) {
    const float radius = e.first.w;
    bounds.box = {place - radius, place + radius};
    if (shape == kEmitterSphere) bounds.intensity *= static_cast<float>(kPi) * radius * radius;
    if (shape == kEmitterLamp && e.second.y > 0) bounds.axis = -first;
    return bounds;
  }
  for (const vec3& corner : {place, place + first, place + second}) bounds.box.add(corner);
  if (shape == kEmitterRectangle) bounds.box.add(place + first + second);
  const dvec3 normal = glm::cross(dvec3(first), dvec3(second));
  bounds.intensity *= static_cast<float>(glm::length(normal) * (shape == kEmitterTriangle ? 0.5 : 1));
  if ((flags_of(e) & kEmitterTwoSided) == 0 && bounds.intensity > 0) bounds.axis = glm::normalize(normal);
  return bounds;
}

bool keeps_spheres_round(const dmat3& m) {
  const dmat3 gram = glm::transpose(m) * m;
  const dmat3 error = gram - dmat3(gram[0][0]);
  return glm::length(error[0]) + glm::length(error[1]) + glm::length(error[2]) < 1e-6 * gram[0][0];
}

}  // namespace

Emitters::Emitters(const SceneResources& scene, std::span<const LightData> lights, Device& device) : buffers_(device) {
  glowing_materials_.resize(scene.model()->materials.size());
  for (const Part& part : scene.geometry().parts) glowing_materials_[part.material] = (part.flags & kPartGlows) != 0;
  add_lights(lights);
  bound_glow(scene.geometry());
  std::vector<uvec4> textured;
  add_surfaces(scene, textured);
  if (!textured.empty()) measure(scene, textured, device);

  std::vector<LightBounds> bounds;
  for (uint32_t index = 0; index < emitters_.size(); ++index) {
    if (const LightBounds light = bounds_of(emitters_[index], index); light.intensity > 0) bounds.push_back(light);
  }
  if (!bounds.empty()) nodes_ = build_light_tree(bounds, emitters_);
  data_.has_tree = bounds.empty() ? 0 : 1;
  data_.hittable_count *= data_.has_tree;
  data_.emitters = buffers_.add(emitters_);
  data_.nodes = buffers_.add(nodes_);
  data_.part_emitters = buffers_.add(part_emitters_);
}

bool Emitters::are_outdated_by(const PoseChange& change, const SceneResources& scene) const {
  const Geometry& geometry = scene.geometry();
  const auto is_glowing = [&](uint32_t material) -> bool { return glowing_materials_[material]; };
  const auto glows = [&](uint32_t instance) {
    const Range parts = geometry.instances[instance].parts;
    return std::ranges::any_of(std::span(geometry.parts).subspan(parts.first, parts.count), is_glowing,
                               &Part::material);
  };
  return std::ranges::any_of(change.materials, is_glowing) || std::ranges::any_of(change.instances, glows) ||
         std::ranges::any_of(meshes_bent_by(geometry, change.deformations), [&](uint32_t mesh) {
           return std::ranges::any_of(geometry.deformed[mesh].instances, glows);
         });
}

void Emitters::add_lights(std::span<const LightData> lights) {
  for (const LightData& light : lights) {
    if (light.kind == kLightRectangle) {
      emitters_.push_back(flat_emitter(kEmitterRectangle | kEmitterIsLight,
                                       light.position - light.half_width - light.half_height, light.half_width * 2.0F,
                                       light.half_height * 2.0F, light.intensity));
    } else if (light.kind == kLightLamp) {
      emitters_.push_back({{light.position, word(kEmitterLamp | kEmitterIsLight)},
                           {light.backwards, light.radius},
                           {light.falloff, 0},
                           {light.intensity, 0}});
    }
  }
  // A stable sort; clang calls libstdc++ 12's own deprecated.
  std::multimap<double, EmitterData, std::greater<>> brightest_first;
  for (const EmitterData& e : emitters_) brightest_first.emplace(bounds_of(e, 0).intensity, e);
  std::ranges::transform(brightest_first, emitters_.begin(), [](const auto& entry) { return entry.second; });
  data_.hittable_count = std::min(emitters_.size(), kMaxHittableLights);
  for (EmitterData& e : std::span(emitters_).first(data_.hittable_count))
    e.place.w = word(flags_of(e) | kEmitterIsHittable);
}

// Each box joins the one that it enlarges least. Unused ones repeat the first.
void Emitters::bound_glow(const Geometry& geometry) {
  std::vector<DBox> boxes;
  const auto area = [](const DBox& box) {
    const dvec3 size = box.extent();
    return size.x * (size.y + size.z) + size.y * size.z;
  };
  const auto add = [&](const DBox& box) {
    if (box.empty()) return;
    if (boxes.size() < kGlowBoxes) return boxes.push_back(box);
    std::ranges::min_element(boxes, {}, [&](DBox joined) {
      const double before = area(joined);
      joined.add(box);
      return area(joined) - before;
    })->add(box);
  };
  for (uint32_t index = 0; index < data_.hittable_count; ++index) {
    const Box box = bounds_of(emitters_[index], index).box;
    add({box.min, box.max});
  }
  for (size_t part = 0; part < geometry.parts.size(); ++part) {
    if ((geometry.parts[part].flags & kPartGlows) == 0 || !geometry.instances[geometry.parts[part].instance].is_visible)
      continue;
    const bool is_sphere = (geometry.parts[part].flags & kPartSphere) != 0;
    add(transform_box(geometry.instances[geometry.parts[part].instance].render_from_mesh,
                      is_sphere ? Box{vec3(-1), vec3(1)} : geometry.shapes[geometry.part_shapes[part]].bounds));
  }
  for (size_t i = 0; i < kGlowBoxes && !boxes.empty(); ++i) {
    const DBox& box = boxes[i < boxes.size() ? i : 0];
    const double padding = 1e-4 * geometry.diameter();
    data_.glow_bounds[2 * i] = box.min - padding;
    data_.glow_bounds[2 * i + 1] = box.max + padding;
  }
}

void Emitters::add_surfaces(const SceneResources& scene, std::vector<uvec4>& textured) {
  const Geometry& geometry = scene.geometry();
  part_emitters_.assign(geometry.parts.size(), uvec4(kNoId));
  for (uint32_t index = 0; index < geometry.parts.size(); ++index) {
    const Part& part = geometry.parts[index];
    const Material& material = scene.pose().materials()[part.material];
    const dmat4& m = geometry.instances[part.instance].render_from_mesh;
    const Range triangles = geometry.shapes[geometry.part_shapes[index]].triangles;
    const uint32_t shape = part.flags & scene.data().exact_shapes;
    const bool is_exact = shape != 0;
    if (material.unlit || material.emission == vec3(0) || (part.flags & kPartHiddenFromRays) != 0 ||
        !geometry.instances[part.instance].is_visible ||
        emitters_.size() + (is_exact ? 1 : triangles.count) > kMaxEmitters ||
        (shape == kPartSphere && !keeps_spheres_round(m))) {
      continue;
    }
    part_emitters_[index] = {emitters_.size(), triangles.first, 0, 0};
    const vec3 radiance = scene.materials().materials[part.material].emission;
    const bool is_mirrored = (part.flags & kPartMirrored) != 0;
    const uint32_t flags = kEmitterIsHittable | (material.double_sided ? kEmitterTwoSided : 0);
    if (shape == kPartSphere) {
      emitters_.push_back(
          {{vec3(m[3]), word(flags | kEmitterSphere)}, {0, 0, 0, glm::length(m[0])}, {}, {radiance, 0}});
    } else if (is_exact) {
      emitters_.push_back(flat_emitter(flags | kEmitterRectangle, m[3] - m[0] - m[1], m[is_mirrored ? 1 : 0] * 2.0,
                                       m[is_mirrored ? 0 : 1] * 2.0, radiance));
    }
    const bool is_textured = material.emission_texture || material.alpha_mode != AlphaMode::kOpaque;
    for (uint32_t triangle = triangles.first; triangle < triangles.end() && !is_exact; ++triangle) {
      const auto corner = [&](int i) { return transform_point(m, geometry.corner(triangle, i)); };
      const dvec3 first = corner(is_mirrored ? 2 : 1) - corner(0);
      const dvec3 second = corner(is_mirrored ? 1 : 2) - corner(0);
      const uint32_t more = (is_textured ? kEmitterTextured : 0) | (is_mirrored ? kEmitterSwapped : 0);
      if (is_textured) {
        const auto size = static_cast<float>(std::sqrt(glm::length(glm::cross(first, second))));
        textured.emplace_back(index, triangle, std::bit_cast<uint32_t>(size), emitters_.size());
      }
      EmitterData& emitter =
          emitters_.emplace_back(flat_emitter(flags | more | kEmitterTriangle, corner(0), first, second, radiance));
      emitter.first.w = word(index);
      emitter.second.w = word(triangle);
    }
  }
}

void Emitters::measure(const SceneResources& scene, const std::vector<uvec4>& textured, Device& device) {
  constexpr int kWidth = 256;
  const Size size{kWidth, divide_up(static_cast<int>(textured.size()), kWidth)};
  BufferSet temporary(device);
  Graph graph(size);
  ImageId image;
  PassBuilder pass = graph.add_pass("measure_emitters");
  pass.run(MeasureEmittersParams{scene.data(), temporary.add(textured), kWidth, static_cast<uint32_t>(textured.size()),
                                 pass.create(image, 3)});
  std::vector<vec3> radiance(static_cast<size_t>(size.width) * size.height);
  device.read_back(graph, image, radiance.data());
  for (size_t i = 0; i < textured.size(); ++i) emitters_[textured[i].w].radiance = {radiance[i], 0};
}

}  // namespace svetlo
