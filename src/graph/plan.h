#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace svetlo {

/// A plane is the memory of one channel of the largest image; smaller ones fit several channels in it. Images whose
/// lives do not overlap share planes; -1 means none.
struct ImagePlace {
  size_t first_stage = 0;
  size_t last_stage = 0;
  /// Its own from its first pass to its last. Within the stage that makes it, an image is read only where it was
  /// written, so a device that runs stages tile by tile needs only a tile of this plane.
  int local_plane = -1;
  /// Where such a device keeps it for later stages.
  int frame_plane = -1;
};

/// Passes of one size in which no pixel depends on another. Before each stage is a barrier.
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

/// How many planes hold the whole of an image, with room to pad it to tiles.
int whole_planes(const ImageRecord& image, uint64_t largest_area);

/// A device whose local planes are whole ones gives `block_planes`. No image lies across two runs of so many; none may
/// need more.
Plan make_plan(const Graph& graph, std::optional<int> block_planes = std::nullopt);

/// Calls `run(index, round)` for each pass in turn, and goes round each loop until one of its calls returns false.
template <class Run>
void for_each_round(std::span<const Pass* const> passes, Run run) {
  for (size_t first = 0, end = 0; first < passes.size(); first = end) {
    const Pass& lead = *passes[first];
    for (end = first + 1; lead.loop != 0 && end < passes.size() && passes[end]->loop == lead.loop;) ++end;
    bool goes_on = true;
    for (int round = 0; round < lead.max_rounds && goes_on; ++round) {
      for (size_t index = first; index < end && goes_on; ++index) goes_on = run(index, round);
    }
  }
}

}  // namespace svetlo
