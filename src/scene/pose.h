#pragma once

#include <optional>
#include <vector>

#include "scene/deformation.h"

namespace svetlo {

struct PosedInstance {
  dmat4 world_from_mesh;
  bool is_visible;
  bool moves = false;                   // whether its place, shape or visibility may depend on the time
  std::optional<uint32_t> deformation;  // copies of one node share it
};

/// Places in a pose's lists, of what a step in time has changed.
struct PoseChange {
  std::vector<uint32_t> instances;  // moved, shown or hidden
  std::vector<uint32_t> deformations;
  std::vector<uint32_t> materials;
  bool has_lights = false;
};

/// A model at one time of one clip. What it holds does not depend on which times came before.
class Pose {
 public:
  /// The model must outlive it. Throws a usage `Error` if there is no such clip.
  explicit Pose(const Model& model, std::optional<size_t> clip = {}, double time = 0);

  /// Costs in proportion to what the clip moves.
  PoseChange seek(double time);

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] std::optional<size_t> clip() const { return clip_; }
  [[nodiscard]] double time() const { return time_; }
  /// The time of the last key of all that play.
  [[nodiscard]] double seconds() const;
  /// Those of the tracks that change, in order and without repeats.
  [[nodiscard]] std::vector<float> key_times() const;

  [[nodiscard]] const std::vector<PosedInstance>& instances() const { return instances_; }
  [[nodiscard]] const std::vector<Deformation>& deformations() const { return deformations_; }
  /// Whether a deformation may depend on the time.
  [[nodiscard]] bool varies(uint32_t deformation) const { return varying_deformations_[deformation]; }
  [[nodiscard]] const std::vector<Material>& materials() const { return materials_; }
  [[nodiscard]] const std::vector<Light>& lights() const { return lights_; }
  [[nodiscard]] const std::vector<Camera>& cameras() const { return cameras_; }

 private:
  // Some of a rig's pieces, by their places in its lists.
  struct Pieces {
    std::vector<const Track*> tracks;
    std::vector<uint32_t> nodes;
    std::vector<uint32_t> instances;
    std::vector<uint32_t> lights;
    std::vector<uint32_t> cameras;
    std::vector<uint32_t> material_drivers;
    std::vector<uint32_t> light_drivers;
    std::vector<uint32_t> camera_drivers;
  };

  struct PosedNode {
    dmat4 rig_from_node;
    bool is_visible;
  };

  struct Player {
    const Rig* rig;
    const Take* take = nullptr;
    std::vector<double> values;
    std::vector<double> earlier_values;  // only those of drivers are kept up to date
    std::vector<PosedNode> nodes;
    std::vector<Camera> lenses;
    std::vector<std::optional<uint32_t>> deformations;  // for each instance
    Pieces varying;
  };

  void add_player(const Rig& rig);
  void play(Player& player, const Pieces& pieces, PoseChange& change);
  void place_node(Player& player, uint32_t index) const;
  void place_instance(const Player& player, uint32_t index, PoseChange& change);
  void drive(Player& player, const Pieces& pieces, PoseChange& change);

  const Model* model_;
  std::optional<size_t> clip_;
  double time_;
  std::vector<Player> players_;
  std::vector<PosedInstance> instances_;
  std::vector<Deformation> deformations_;
  std::vector<bool> varying_deformations_;
  std::vector<Material> materials_;
  std::vector<Light> lights_;
  std::vector<Camera> cameras_;
};

/// The model's materials with all switched on that any clip might switch on. What is built once is built for these.
std::vector<Material> widest_materials(const Model& model);

/// By name or index. Throws a usage Error if there is none.
size_t find_clip(const Model& model, const std::string& key);

}  // namespace svetlo
