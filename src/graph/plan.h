#pragma once

#include <vector>

#include "graph/graph.h"

namespace svetlo {

enum class Storage : uint8_t {
  kUnused,
  kLocal,  // lives within one stage, so a device that runs stages tile by tile needs only a tile of it
  kFrame,
  kImported,
};

struct ImagePlace {
  Storage storage = Storage::kUnused;
  int first_plane = 0;  // a plane is one channel's memory; images whose lives do not overlap share planes
};

struct Plan {
  /// The passes that contribute to a result. Within a stage no pixel depends on another; between stages is a barrier.
  std::vector<std::vector<const Pass*>> stages;
  std::vector<ImagePlace> places;  // by slot
  int local_planes = 0;
  int frame_planes = 0;
};

Plan make_plan(const Graph& graph);

}  // namespace svetlo
