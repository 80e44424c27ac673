#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>

#include "graph/bvh_options.h"
#include "graph/graph.h"
#include "graph/texture_recipe.h"
#include "svetlo/frame.h"

namespace svetlo {

/// New contents for a stretch of a buffer.
struct Patch {
  const void* address;  // on the device
  std::span<const std::byte> contents;
};

/// For some items of the array that a buffer was made from.
template <class T, class Array>
Patch patch(Buffer<T> buffer, const Array& array, Range items) {
  return {buffer.items + items.first, std::as_bytes(std::span<const T>(array.data() + items.first, items.count))};
}

/// Runs graphs. The `make_` calls may overlap each other on the device's thread pool. What they are given must
/// outlive the result, and an `update_` call must follow any change to it: a device that shares the host's memory makes
/// no copy.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  virtual std::unique_ptr<Resource> make_buffer(std::span<const std::byte> contents) = 0;
  virtual std::unique_ptr<Resource> make_image(Size size, int channels) = 0;
  virtual std::unique_ptr<Resource> make_textures(std::span<const TextureRecipe> recipes) = 0;
  virtual std::unique_ptr<Resource> make_masks(std::span<const MaskRecipe> recipes) = 0;
  virtual std::unique_ptr<Resource> make_draw_lists(const Geometry& geometry) = 0;
  /// `vertices` is the device's copy of the geometry's.
  virtual std::unique_ptr<Resource> make_bvh(const Geometry& geometry, Buffer<vec4> vertices,
                                             const BvhOptions& options) = 0;

  /// Graphs that have been started are not affected by these three.
  virtual void update_buffers(std::span<const Patch> /*patches*/) {}
  /// After these shapes were deformed.
  virtual void update_draw_lists(const Resource& /*lists*/, const Geometry& /*geometry*/,
                                 std::span<const uint32_t> /*shapes*/) {}
  /// After any number of poses, with what `make_bvh` was given. Without `may_refit` the tree does not depend on earlier
  /// poses.
  virtual void update_bvh(std::unique_ptr<Resource>& bvh, const Geometry& geometry, Buffer<vec4> vertices,
                          const BvhOptions& options, bool /*may_refit*/) {
    bvh = make_bvh(geometry, vertices, options);
  }

  /// Gets a kernel ready that would otherwise be compiled in the first frame that runs it.
  virtual void compile(const Work& /*work*/, bool /*has_rays*/) {}

  /// Waits until a graph's read-backs are complete, and adds what is left of its times and counts. It may outlive the
  /// device. If it is never called, nothing is read back.
  using Completion = std::function<void(FrameStats&)>;

  /// Returns no completion if all is done already. Either way the graph and its resources may be destroyed.
  [[nodiscard]] virtual Completion start(const Graph& graph, FrameStats& stats) = 0;

  void execute(const Graph& graph, FrameStats& stats) {
    if (const Completion complete = start(graph, stats)) complete(stats);
  }

  /// Runs a graph that is no frame, for one image.
  void read_back(Graph& graph, ImageId image, void* destination) {
    graph.read_back(image, destination);
    FrameStats unused;
    execute(graph, unused);
  }
};

/// Passes that share a name are timed together.
inline void add_pass_time(FrameStats& stats, std::string_view name, double ms) {
  auto entry = std::ranges::find(stats.passes, name, &std::pair<std::string, double>::first);
  if (entry == stats.passes.end()) entry = stats.passes.emplace(entry, name, 0);
  entry->second += ms;
}

/// Keeps the buffers that one owner has given to a device.
class BufferSet {
 public:
  explicit BufferSet(Device& device) : device_(&device) {}

  template <class Array>
  auto add(const Array& array) {
    const std::span items(array.data(), array.size());
    buffers_.push_back(device_->make_buffer(std::as_bytes(items)));
    return buffers_.back()->template as<typename decltype(items)::value_type>();
  }

 private:
  Device* device_;
  std::vector<std::unique_ptr<Resource>> buffers_;
};

}  // namespace svetlo
