#include "scene/pose.h"

#include <algorithm>
#include <charconv>
#include <glm/gtc/type_ptr.hpp>

#include "core/fail.h"
#include "scene/track.h"
#include "scene/transforms.h"

namespace svetlo {
namespace {

// Marks on a rig's values.
class Marks {
 public:
  Marks(const Rig& rig, const std::vector<const Track*>& tracks) : marks_(rig.values.size()) {
    for (const Track* track : tracks) std::fill_n(marks_.begin() + track->values.first, track->values.count, true);
  }

  [[nodiscard]] bool any_in(Range range) const {
    return std::count(marks_.begin() + range.first, marks_.begin() + range.end(), true) > 0;
  }

 private:
  std::vector<bool> marks_;
};

template <class Test>
std::vector<uint32_t> places_where(size_t count, const Test& test) {
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < count; ++place) {
    if (test(place)) places.push_back(place);
  }
  return places;
}

template <class Target>
std::vector<uint32_t> marked_drivers(const std::vector<Driver<Target>>& drivers, const Marks& marks) {
  return places_where(drivers.size(), [&](uint32_t place) { return marks.any_in(drivers[place].values); });
}

double longest_axis(const dmat4& m) {
  return std::sqrt(largest(dvec3(glm::dot(m[0], m[0]), glm::dot(m[1], m[1]), glm::dot(m[2], m[2]))));
}

// Skinned vertices are kept in the frame of one joint, less its stretch and shear. They then stay small and near their
// source wherever the skeleton goes, and a skeleton that is mirrored or scaled makes an instance that is.
dmat4 choose_frame(std::span<const dmat4> joints) {
  double longest = 0;
  for (const dmat4& joint : joints) longest = std::max(longest, longest_axis(joint));
  for (const dmat4& joint : joints) {
    const double size = longest_axis(joint);
    if (size < longest / 100 || !is_invertible(joint)) continue;
    const dmat3 axes(joint);
    const dvec3 x = glm::normalize(axes[0]);
    const dvec3 z = glm::normalize(glm::cross(x, axes[1]));
    return {dvec4(x * size, 0), dvec4(glm::cross(z, x) * size, 0),
            dvec4(z * std::copysign(size, glm::determinant(axes)), 0), joint[3]};
  }
  dmat4 shift(1);
  shift[3] = joints.front()[3];
  return shift;
}

}  // namespace

Pose::Pose(const Model& model, std::optional<size_t> clip, double time)
    : model_(&model),
      clip_(clip),
      time_(time),
      materials_(model.materials),
      lights_(model.lights),
      cameras_(model.cameras) {
  if (clip && *clip >= model.clips.size())
    fail(ErrorKind::kUsage, "there is no clip {}: the scene has {}", *clip, model.clips.size());
  instances_.reserve(model.instances.size());
  for (const Instance& instance : model.instances)
    instances_.push_back({instance.world_from_mesh, instance.is_visible});
  for (const Rig& rig : model.rigs) add_player(rig);
}

void Pose::add_player(const Rig& rig) {
  Player& player = players_.emplace_back(Player{.rig = &rig,
                                                .values = rig.values,
                                                .earlier_values = rig.values,
                                                .nodes = std::vector<PosedNode>(rig.nodes.size()),
                                                .lenses = rig.cameras});
  Pieces all;
  Pieces& varying = player.varying;
  for (const Take& take : rig.takes) {
    if (take.clip && take.clip != clip_) continue;
    player.take = &take;
    for (const Track& track : take.tracks) {
      all.tracks.push_back(&track);
      if (!is_constant(track)) varying.tracks.push_back(&track);
    }
  }
  const Marks keyed(rig, all.tracks);
  const Marks changing(rig, varying.tracks);

  std::vector<bool> moves;
  moves.reserve(rig.nodes.size());
  for (const Node& node : rig.nodes)
    moves.push_back(changing.any_in({node.first_value, Node::kVisible.end()}) || (node.parent && moves[*node.parent]));
  for (uint32_t index = 0; index < rig.instance_nodes.size(); ++index) {
    const uint32_t place = rig.instance_nodes[index];
    const Node& node = rig.nodes[place];
    const bool bends =
        changing.any_in(node.weights) ||
        (node.skin && (moves[place] || std::ranges::any_of(rig.skins[*node.skin].joints,
                                                           [&](uint32_t joint) { return moves[joint]; })));
    const bool is_deformed = node.skin || keyed.any_in(node.weights) ||
                             std::ranges::any_of(std::span(rig.values).subspan(node.weights.first, node.weights.count),
                                                 [](double weight) { return weight != 0; });
    std::optional<uint32_t>& deformation = player.deformations.emplace_back();
    if (is_deformed) {
      deformation = deformations_.size();
      deformations_.emplace_back();
      varying_deformations_.push_back(bends);
    }
    all.instances.push_back(index);
    if (bends || moves[place]) varying.instances.push_back(index);
    for (const Placing& placing : rig.placings) {
      instances_[placing.first_instance + index].moves = bends || moves[place];
      instances_[placing.first_instance + index].deformation = deformation;
    }
  }

  const auto every = [](uint32_t /*place*/) { return true; };
  all.nodes = places_where(rig.nodes.size(), every);
  all.lights = places_where(rig.light_nodes.size(), every);
  all.cameras = varying.cameras = places_where(rig.camera_nodes.size(), every);
  varying.nodes = places_where(rig.nodes.size(), [&](uint32_t node) { return moves[node]; });
  varying.lights = places_where(rig.light_nodes.size(), [&](uint32_t light) { return moves[rig.light_nodes[light]]; });
  for (const auto& [pieces, marks] : {std::pair(&all, &keyed), std::pair(&varying, &changing)}) {
    pieces->material_drivers = marked_drivers(rig.material_drivers, *marks);
    pieces->light_drivers = marked_drivers(rig.light_drivers, *marks);
    pieces->camera_drivers = marked_drivers(rig.camera_drivers, *marks);
  }
  PoseChange unused;
  play(player, all, unused);
}

PoseChange Pose::seek(double time) {
  PoseChange change;
  if (std::exchange(time_, time) == time) return change;
  for (Player& player : players_) play(player, player.varying, change);
  return change;
}

void Pose::play(Player& player, const Pieces& pieces, PoseChange& change) {
  const Rig& rig = *player.rig;
  for (const Track* track : pieces.tracks) sample_track(*track, time_, player.values);
  for (const uint32_t node : pieces.nodes) place_node(player, node);
  for (const uint32_t instance : pieces.instances) place_instance(player, instance, change);
  drive(player, pieces, change);
  for (const Placing& placing : rig.placings) {
    for (const uint32_t index : pieces.lights) {
      const PosedNode& node = player.nodes[rig.light_nodes[index]];
      Light& light = lights_[placing.first_light + index];
      const auto before = std::tuple(light.position, light.direction, light.is_visible);
      light = transformed(light_at(node.rig_from_node, std::move(light)), placing.world_from_rig);
      light.is_visible = node.is_visible;
      change.has_lights |= before != std::tuple(light.position, light.direction, light.is_visible);
    }
    for (const uint32_t index : pieces.cameras) {
      Camera& camera = cameras_[placing.first_camera + index];
      camera = camera_at(player.nodes[rig.camera_nodes[index]].rig_from_node, player.lenses[index]);
      if (placing.world_from_rig != dmat4(1)) camera = transformed(camera, placing.world_from_rig);
    }
  }
}

void Pose::place_node(Player& player, uint32_t index) const {
  const Node& node = player.rig->nodes[index];
  const double* values = &player.values[node.first_value];
  const dmat4 local = node.matrix ? *node.matrix
                                  : compose(glm::make_vec3(values + Node::kTranslation.first),
                                            glm::make_vec4(values + Node::kRotation.first),
                                            glm::make_vec3(values + Node::kScale.first));
  PosedNode& posed = player.nodes[index] = {local, values[Node::kVisible.first] != 0};
  if (node.parent) {
    const PosedNode& parent = player.nodes[*node.parent];
    posed = {parent.rig_from_node * local, parent.is_visible && posed.is_visible};
  }
  if (!fits_float(posed.rig_from_node)) fail(ErrorKind::kLimit, "a node's transform overflows at {:g} s", time_);
}

void Pose::place_instance(const Player& player, uint32_t index, PoseChange& change) {
  const Rig& rig = *player.rig;
  const Node& node = rig.nodes[rig.instance_nodes[index]];
  const PosedNode& posed = player.nodes[rig.instance_nodes[index]];
  dmat4 rig_from_mesh = posed.rig_from_node;
  if (const std::optional<uint32_t> place = player.deformations[index]) {
    Deformation deformation;
    for (uint32_t value = node.weights.first; value < node.weights.end(); ++value)
      deformation.weights.push_back(static_cast<float>(player.values[value]));
    if (node.skin) {
      const Skin& skin = rig.skins[*node.skin];
      std::vector<dmat4> joints(skin.joints.size());
      for (size_t i = 0; i < joints.size(); ++i)
        joints[i] = player.nodes[skin.joints[i]].rig_from_node * skin.joint_from_mesh[i];
      rig_from_mesh = choose_frame(joints);
      joints.push_back(posed.rig_from_node);
      const dmat4 mesh_from_rig = glm::inverse(rig_from_mesh);
      for (const dmat4& joint : joints) deformation.joints.emplace_back(mesh_from_rig * joint);
    }
    if (deformation != deformations_[*place]) change.deformations.push_back(*place);
    deformations_[*place] = std::move(deformation);
  }
  for (const Placing& placing : rig.placings) {
    PosedInstance& instance = instances_[placing.first_instance + index];
    const dmat4 world_from_mesh = placing.world_from_rig * rig_from_mesh;
    if (instance.world_from_mesh != world_from_mesh || instance.is_visible != posed.is_visible)
      change.instances.push_back(placing.first_instance + index);
    instance.world_from_mesh = world_from_mesh;
    instance.is_visible = posed.is_visible;
  }
}

void Pose::drive(Player& player, const Pieces& pieces, PoseChange& change) {
  const Rig& rig = *player.rig;
  const auto differs = [&](Range range) {
    const std::span now = std::span(player.values).subspan(range.first, range.count);
    const bool is_new = !std::equal(now.begin(), now.end(), &player.earlier_values[range.first]);
    std::ranges::copy(now, &player.earlier_values[range.first]);
    return is_new;
  };
  for (const uint32_t index : pieces.material_drivers) {
    const Driver<Material>& driver = rig.material_drivers[index];
    const bool is_new = differs(driver.values);
    for (const Placing& placing : rig.placings) {
      driver.apply(&player.values[driver.values.first], materials_[placing.materials[driver.target]]);
      if (is_new) change.materials.push_back(placing.materials[driver.target]);
    }
  }
  for (const uint32_t index : pieces.light_drivers) {
    const Driver<Light>& driver = rig.light_drivers[index];
    change.has_lights |= differs(driver.values);
    for (const Placing& placing : rig.placings)
      driver.apply(&player.values[driver.values.first], lights_[placing.first_light + driver.target]);
  }
  for (const uint32_t index : pieces.camera_drivers) {
    const Driver<Camera>& driver = rig.camera_drivers[index];
    driver.apply(&player.values[driver.values.first], player.lenses[driver.target]);
  }
}

double Pose::seconds() const {
  double seconds = 0;
  for (const Player& player : players_) seconds = std::max(seconds, player.take != nullptr ? player.take->seconds : 0);
  return seconds;
}

std::vector<float> Pose::key_times() const {
  std::vector<float> times;
  for (const Player& player : players_) {
    const std::vector<float>* last = nullptr;  // most tracks have the times of the one before
    for (const Track* track : player.varying.tracks) {
      if (last == nullptr || *last != track->times) times.insert(times.end(), track->times.begin(), track->times.end());
      last = &track->times;
    }
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

std::vector<Material> widest_materials(const Model& model) {
  // No factor's default, and none that switches anything off.
  std::array<double, Driver<Material>::kMaxValues> halves;
  halves.fill(0.5);
  std::vector<Material> materials = model.materials;
  for (const Rig& rig : model.rigs) {
    for (const Driver<Material>& driver : rig.material_drivers) {
      for (const Placing& placing : rig.placings)
        driver.apply(halves.data(), materials[placing.materials[driver.target]]);
    }
  }
  return materials;
}

size_t find_clip(const Model& model, const std::string& key) {
  if (const auto named = std::ranges::find(model.clips, key, &Clip::name); named != model.clips.end())
    return named - model.clips.begin();
  size_t index = model.clips.size();
  const char* end = key.data() + key.size();
  if (std::from_chars(key.data(), end, index).ptr == end && index < model.clips.size()) return index;
  fail(ErrorKind::kUsage, "there is no animation '{}'; `svetlo info` lists the {} that there are", key,
       model.clips.size());
}

}  // namespace svetlo
