#pragma once

#include <vector>

#include "graph/graph.h"

namespace svetlo {

/// A plane is one channel's memory. Images whose lives do not overlap share planes; -1 means none.
struct ImagePlace {
  size_t first_stage = 0;
  size_t last_stage = 0;
  /// Within the stage that makes it, an image is read only where it was written. So a device that runs stages tile
  /// by tile needs only a tile of it there.
  int local_plane = -1;
  /// Where later stages find it.
  int frame_plane = -1;
};

/// Passes in which no pixel depends on another. Before each stage is a barrier.
struct PlannedStage {
  std::vector<const Pass*> passes;
  /// Only the first pass needs the barrier, and it has a SkipRule. A tile that skips it may run the rest straight
  /// after the stage before, on the same local planes.
  bool can_run_early = false;
};

struct Plan {
  std::vector<PlannedStage> stages;  // without the passes that contribute to no result
  std::vector<ImagePlace> places;    // by slot; unused and imported images have no planes
  int local_planes = 0;
  int frame_planes = 0;
};

Plan make_plan(const Graph& graph);

}  // namespace svetlo
