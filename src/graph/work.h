// What a pass can ask a device to do.
#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "kernels/params/indirect.h"
#include "kernels/params/labels.h"
#include "kernels/params/lighting.h"
#include "kernels/params/motion.h"
#include "kernels/params/path.h"
#include "kernels/params/post.h"
#include "kernels/params/probe.h"
#include "kernels/params/raster.h"
#include "kernels/params/surface.h"

namespace svetlo {

struct Geometry;

/// Something that a device made and owns the form of.
class Resource {
 public:
  virtual ~Resource() = default;
  /// What kernels need in order to reach it.
  [[nodiscard]] virtual const void* address() const = 0;

  template <class T>
  [[nodiscard]] Buffer<T> as() const {
    return {static_cast<const T*>(address())};
  }
};

enum class Surfaces : uint8_t { kSolid, kBlended, kAll, kNotGlass };
inline constexpr size_t kKindsOfSurfaces = 4;

inline bool is_among(const Part& part, Surfaces surfaces) {
  if (surfaces == Surfaces::kNotGlass) return (part.flags & kPartGlass) == 0;
  return surfaces == Surfaces::kAll ||
         ((part.flags & (kPartBlended | kPartGlass)) != 0) == (surfaces == Surfaces::kBlended);
}

/// Geometry under one camera. A device may cull and bin it once for all the passes that draw it.
struct RasterView {
  const Geometry* geometry;
  const Resource* draw_lists;
  std::span<const Projection> projections;  // for each instance
  Surfaces surfaces;
  Frustum frustum;
};

/// Fills a visibility buffer. With `limit`, each round peels the next layer in front of that buffer's surfaces.
struct RasterParams {
  uint32_t raster_view;
  SceneData scene;
  View view;
  ivec2 jitter;       // subpixel steps from the pixel's centre, within half a pixel
  float min_opacity;  // a blended surface is drawn where its opacity reaches this
  Image visibility;
  Image limit;
  Image clearness;  // peeling stops where next to nothing shows through
};

/// Copies an image to the host, row by row with its channels interleaved.
struct ReadBackParams {
  Image source;
  int channels;
  void* destination;
};

#define ANY_KERNEL(kernel, Params) , Params
using Work = std::variant<RasterParams, ReadBackParams
#include "kernels/kernels.def"
                          >;

/// What a traced kernel's rays meet.
struct RayScene {
  const Resource* bvh = nullptr;
  SceneData scene{};
};

}  // namespace svetlo
