// What moves in one file: its nodes, its skins, and the keys that drive them and its materials, lights and cameras.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/math.h"

namespace svetlo {

struct Light;
struct Material;

struct Range {
  uint32_t first = 0;
  uint32_t count = 0;
  [[nodiscard]] uint32_t end() const { return first + count; }
};

enum class Interpolation : uint8_t { kStep, kLinear, kCubic };

/// Keys for a run of a rig's values.
struct Track {
  Range values;
  Interpolation interpolation = Interpolation::kLinear;
  bool is_rotation = false;  // a quaternion, as x, y, z, w
  std::vector<float> times;  // at least one, and none before the one that precedes it
  std::vector<float> keys;   // the values at each time; if cubic, between the slopes before and after it
};

/// A rig's share of one of the model's clips.
struct Take {
  std::optional<size_t> clip;  // none: it plays whichever clip a shot names
  double seconds = 0;
  std::vector<Track> tracks;
};

struct Node {
  // A node's values, from its first.
  static constexpr Range kTranslation{0, 3};
  static constexpr Range kRotation{3, 4};
  static constexpr Range kScale{7, 3};
  static constexpr Range kVisible{10, 1};

  std::optional<uint32_t> parent;  // an earlier node
  std::optional<dmat4> matrix;     // in place of translation, rotation and scale
  uint32_t first_value = 0;
  Range weights;  // among the values, one for each of its mesh's morph targets
  std::optional<uint32_t> skin;
};

struct Skin {
  std::vector<uint32_t> joints;  // nodes; enough for every mesh that uses the skin
  std::vector<dmat4> joint_from_mesh;
};

/// Sets something in a material, light or camera from at most `kMaxValues` of a rig's values, whatever they are.
template <class Target>
struct Driver {
  static constexpr size_t kMaxValues = 8;

  uint32_t target;  // counts from the first of its kind in the file
  Range values;
  std::function<void(const double* values, Target&)> apply;
};

/// One copy of a rig's file in the model.
struct Placing {
  dmat4 world_from_rig{1};
  uint32_t first_instance = 0;
  uint32_t first_light = 0;
  uint32_t first_camera = 0;
  std::vector<uint32_t> materials;  // the model's, for each of the file's
};

/// Its instances have no exact shapes.
struct Rig {
  std::vector<double> values;  // every number that a track may set, at rest
  std::vector<Node> nodes;
  std::vector<Skin> skins;
  std::vector<Take> takes;

  // The node that each of the file's instances, lights and cameras hangs from.
  std::vector<uint32_t> instance_nodes;
  std::vector<uint32_t> light_nodes;
  std::vector<uint32_t> camera_nodes;
  std::vector<Camera> cameras;  // as they were before a placing scaled them

  std::vector<Driver<Material>> material_drivers;
  std::vector<Driver<Light>> light_drivers;
  std::vector<Driver<Camera>> camera_drivers;

  std::vector<Placing> placings;
};

}  // namespace svetlo
