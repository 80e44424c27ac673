// The commands that fill a visibility buffer. docs/vulkan.md describes the two paths.
#pragma once

#include "vulkan/draw_lists.h"
#include "vulkan/encoder.h"

namespace svetlo::vulkan {

/// Lays regions out one after another.
class Layout {
 public:
  explicit Layout(uint64_t address = 0) : start_(address), end_(address) {}
  Region take(uint64_t bytes) { return {std::exchange(end_, end_ + round_up<uint64_t>(bytes, 256)), bytes}; }
  [[nodiscard]] uint64_t bytes() const { return end_ - start_; }

 private:
  uint64_t start_;
  uint64_t end_;
};

class Rasterizer {
 public:
  /// Takes from `layout` what the passes will need.
  Rasterizer(const Graph& graph, std::span<const Pass* const> passes, const Capacities& capacities, Layout& layout);

  static std::vector<std::string_view> shaders_of(const RasterParams& params);

  /// `images` are the pass's. Returns false, and writes nothing, once peeling has run out of layers.
  bool draw(Encoder& encoder, const RasterParams& params, ivec2 picture, std::span<const Binding> images, int round,
            Region tallies);

 private:
  class Draw;

  const Graph& graph_;
  Capacities capacities_;
  std::vector<bool> is_counted_;  // by view
  uint32_t layers_found_ = 0;
  Region fragments_;
  Region hi_z_;
  Region heads_;
  Region cluster_queue_;
  Region large_queue_;
  Region layers_;
  Region bins_;
};

}  // namespace svetlo::vulkan
