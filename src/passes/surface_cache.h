#pragma once

#include "passes/frame_context.h"

namespace svetlo {

/// The surface cache within one graph.
struct LitCache {
  SurfaceCache layout{};
  ImageId records;  // null without GI

  [[nodiscard]] SurfaceCache read(PassBuilder& pass) const {
    SurfaceCache cache = layout;
    cache.records = pass.read_around(records);
    return cache;
  }
};

/// Lights the cells that the frame's rays will meet. A frame with no history starts afresh in `spare`.
LitCache update_cache(Graph& graph, const FrameContext& frame, Device& device, CacheMemory& spare);

}  // namespace svetlo
