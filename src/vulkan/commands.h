// What a graph becomes on a GPU, with no Vulkan in it, so that a test can record it and check it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace svetlo::vulkan {

/// A run of the GPU's addresses.
struct Region {
  uint64_t address = 0;
  uint64_t bytes = 0;

  [[nodiscard]] Region part(uint64_t start, uint64_t count) const { return {address + start, count}; }
  [[nodiscard]] bool overlaps(Region other) const {
    return address < other.address + other.bytes && other.address < address + bytes;
  }
  bool operator==(const Region&) const = default;
};

enum class Use : uint8_t {
  kRead,
  kWrite,  // what was there before is not read
  kModify,
  kTally,  // only atomic additions, whose order does not matter
};

struct Binding {
  Region region;
  Use use;
  uint32_t slot = 0;  // of the graph's image, if it is one
  ivec2 size{};       // likewise
};

/// One run of a shader. It reaches memory that may change only through its bindings.
struct Launch {
  const Pass* pass = nullptr;  // if its first bindings are that one's images
  std::string_view shader;
  std::span<const std::byte> params;
  std::vector<Binding> bindings;
  ivec2 picture{};
  ivec2 extent{1};  // workgroups, or the pixels of a launch with rays
  int first_row = 0;
  Image indirect{};  // in place of `extent`: the binding that starts with the number of workgroups
  Image tallies{};   // the binding that rays are counted in
  const RayScene* rays = nullptr;

  Image bind(const Binding& binding) {
    bindings.push_back(binding);
    return {static_cast<uint32_t>(bindings.size())};
  }
};

/// Runs commands, or records them. Without a barrier between them, commands may overlap.
class CommandSink {
 public:
  virtual ~CommandSink() = default;

  /// Memory for the length of the graph, with any contents. Each block is asked for once, before any command.
  virtual Region workspace(size_t block, uint64_t bytes) = 0;
  /// Memory that the host gets a copy of when the graph has ended.
  virtual Region output(uint64_t bytes, void* destination) = 0;

  /// What follows is timed and labelled by this name.
  virtual void begin_pass(std::string_view name) = 0;
  virtual void barrier() = 0;
  virtual void clear(Region region) = 0;
  virtual void launch(const Launch& launch) = 0;
  /// Waits for the GPU.
  virtual uint32_t read_word(Region region) = 0;
  /// Ends a submission. It is no barrier.
  virtual void submit() = 0;
};

/// The sizes of queues. Each has a rule for overflow, so they change speed and never a picture.
struct Capacities {
  /// When their queue is full, a large triangle is drawn by the thread that set it up.
  uint32_t large_triangles = 1U << 18;
  /// When the bins' masks would not fit, the bins are made larger.
  uint64_t bin_bytes = 32 << 20;
  /// Images are kept in blocks of about this size, since drivers limit an allocation.
  uint64_t block_bytes = 1 << 30;
  /// A GPU thread is slow, so a launch gives it no more samples than this.
  int launch_samples = 256;
  /// In pixels of the lightest kernel. A launch with more is cut into bands of rows.
  uint64_t submission_work = 1 << 26;
};

}  // namespace svetlo::vulkan
