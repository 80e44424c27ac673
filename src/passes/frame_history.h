#pragma once

#include "graph/history.h"

namespace svetlo {

/// The surface cache's tables on a device.
struct CacheMemory {
  Size size;  // a pixel for each slot
  std::unique_ptr<Resource> records;
  std::unique_ptr<Resource> claims;
  std::unique_ptr<Resource> sums;
};

/// What a realtime frame leaves for the next.
struct FrameHistory {
  Device& device;
  History picture;
  History shadows;
  History probe_means;
  History probe_light;
  History reflections;
  CacheMemory cache;
  /// How far the random sequences have come.
  uint32_t walks = 0;

  void cut() {
    for (History* images : {&picture, &shadows, &probe_means, &probe_light, &reflections}) images->cut();
    walks = 0;
  }
};

/// How a frame follows from the one before.
struct Continuity {
  uint32_t age = 0;              // frames since the last cut
  Projection previous_camera{};  // to the finished picture
  /// How many earlier frames' light may be kept. It drops when the scene changes, and grows again.
  float memory = 0;
  float previous_memory = 0;
  bool has_changed = false;  // the scene or its light
  bool is_settling = false;  // lately
  bool is_still = false;     // neither those nor the camera
};

}  // namespace svetlo
