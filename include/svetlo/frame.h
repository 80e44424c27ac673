#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "svetlo/camera.h"

namespace svetlo {

/// An output of a render. docs/outputs.md says what each holds.
enum class Aov {
  kColor,
  kHdr,
  kDepth,
  kDistance,
  kPosition,
  kNormal,
  kCameraNormal,
  kAlbedo,
  kUv,
  kInstance,
  kMaterial,
  kLabel,
  kFlow,
  kBackwardFlow,
  kInstanceMatte,
  kMaterialMatte,
};

/// A matte's channels are this many pairs of an id and the share of the pixel that it covers, greatest share first.
inline constexpr int kMatteRanks = 6;
/// Both components of the flow of a point that the other camera has behind it, as in Middlebury's files.
inline constexpr float kUnknownFlow = 1e10F;

enum class ElementType { kUint8, kUint32, kFloat32 };

struct AovInfo {
  Aov aov;
  std::string_view name;
  ElementType type;
  int channels;

  [[nodiscard]] constexpr size_t pixel_bytes() const { return (type == ElementType::kUint8 ? 1U : 4U) * channels; }
};

std::span<const AovInfo> all_aovs();
const AovInfo& aov_info(Aov aov);
/// Throws `Error` for an unknown name.
Aov parse_aov(std::string_view name);

/// One output's pixels: row 0 at the top, channels interleaved, no padding.
struct Layer {
  Aov aov;
  Size size;
  std::shared_ptr<std::byte> pixels;

  [[nodiscard]] size_t byte_count() const { return aov_info(aov).pixel_bytes() * size.width * size.height; }
  template <class T>
  [[nodiscard]] std::span<const T> view() const {
    return {reinterpret_cast<const T*>(pixels.get()), byte_count() / sizeof(T)};
  }
};

struct FrameStats {
  double ms = 0;  ///< the caller's time in starting and finishing it, without preparing the scene
  std::vector<std::pair<std::string, double>> passes;  ///< each pass's share of it, in order of first use
  int samples = 0;                                     ///< the most that a pixel got
  uint64_t rays = 0;
  uint64_t triangles = 0;    ///< in the clusters that face the camera and lie in its view
  bool saw_nothing = false;  ///< automatic exposure found nothing to meter
  double exposure = 0;       ///< stops
};

/// An id is a place in one of these, plus one.
struct IdNames {
  std::vector<std::string> instances;
  std::vector<std::string> materials;
};

struct Frame {
  std::vector<Layer> layers;
  FrameStats stats;
  Camera camera;
  std::shared_ptr<const IdNames> names;  ///< only with a matte

  /// Throws `Error` if `aov` was not rendered.
  [[nodiscard]] const Layer& operator[](Aov aov) const;

  /// Writes every layer to one `.png` (one layer only), `.exr` or `.npz` file, whole or not at all.
  void save(const std::filesystem::path& path) const;
};

}  // namespace svetlo
