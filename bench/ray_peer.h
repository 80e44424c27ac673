#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cpu/rays.h"

namespace svetlo::bench {

/// Rays in batches of 16x16 pixels, each as sixteen blocks of 4x4.
struct RaySet {
  std::string name;
  RayOptions options;
  std::vector<RayBatch> rays;
  std::vector<std::array<float, kBatchRays>> reach;  // 0 leaves a ray out
};

struct Tally {
  double ms = 0;
  size_t hits = 0;
};

/// One way of building another tracer's tree.
class RayPeer {
 public:
  virtual ~RayPeer() = default;
  /// The names of its calls; `trace` takes an index into them.
  [[nodiscard]] virtual std::vector<std::string> calls() const = 0;
  virtual Tally trace(const RaySet& set, size_t call) = 0;

  std::string name;
  double build_ms = 0;
  size_t bytes = 0;
};

/// Three corners for each triangle.
std::vector<std::unique_ptr<RayPeer>> make_peers(std::span<const vec3> corners);

}  // namespace svetlo::bench
