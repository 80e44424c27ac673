#pragma once

#include <map>
#include <span>

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo {

/// Builds one model out of others, each of which may be placed many times, with other materials each time.
class Assembly {
 public:
  /// One use of a source. Its fields apply to each of the source's instances.
  struct Use {
    std::string name;
    dmat4 world_from_source{1};
    uint8_t ray_mask = Instance{}.ray_mask;
    uint32_t label = 0;
    bool is_endless = false;
    std::vector<uint32_t> materials;  // from `add_material`, for each of the source's own
  };

  /// Returns the source's number. Nothing of it is seen until it is placed. Its clips join those of the same name.
  uint32_t add_source(Model source);
  /// These refer to the assembly's images, so they may be changed and passed to `add_material`.
  [[nodiscard]] std::span<const Material> materials_of(uint32_t source) const { return sources_[source].materials; }
  uint32_t add_material(Material material);

  /// Adds the source's instances, as one object, and its lights and cameras.
  void place(uint32_t source, const Use& use);

  /// Centres the endless planes on the rest and stretches them to the horizon.
  Model finish(ThreadPool& pool) &&;

  /// The mesh to place with `is_endless`.
  static Primitive make_endless_plane();

 private:
  using Traits = decltype(geometry_traits(Material()));

  /// Returns their places among the model's.
  std::vector<size_t> add_clips(std::span<const Clip> clips);
  Instance instance_of(uint32_t source, const Instance& original, const Use& use);

  Model model_;
  std::vector<Model> sources_;
  std::vector<Range> rigs_;  // of each source, among the model's
  // By source and mesh: the copies made so far, one for each way in which materials shape the geometry.
  std::map<std::pair<uint32_t, uint32_t>, std::map<std::vector<Traits>, uint32_t>> mesh_copies_;
};

}  // namespace svetlo
