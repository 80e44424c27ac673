#pragma once

#include <array>
#include <vector>

#include "core/thread_pool.h"
#include "cpu/backend.h"
#include "graph/graph.h"
#include "svetlo/frame.h"

namespace svetlo {

/// Whole tiles, with a strip to spare at either end for reads of neighbours that are not there.
class FrameLayout {
 public:
  explicit FrameLayout(Size size);

  [[nodiscard]] size_t words(int planes) const { return planes * plane_words_ + 2 * margin(); }
  [[nodiscard]] ptrdiff_t margin() const;
  [[nodiscard]] ptrdiff_t plane_words() const { return plane_words_; }
  /// `first` is where the image starts, after the margin.
  [[nodiscard]] ImageView view(uint32_t* first, ivec2 origin) const;

 private:
  ivec2 size_;
  ptrdiff_t strip_words_;
  ptrdiff_t plane_words_;
};

struct CpuImage final : Resource {
  RawArray<uint32_t> words;

  CpuImage(Size size, int channels) : words(FrameLayout(size).words(channels)) {}
  [[nodiscard]] const void* address() const override { return words.data(); }
};

/// What is kept from graph to graph, so that a frame allocates next to nothing.
struct ExecutorMemory {
  struct alignas(64) Thread {
    Worker worker;
    RawArray<uint32_t> local_planes;
    std::vector<ImageView> views;  // by slot
    std::array<ImageView, kMaxPassImages + 1> bindings;
    std::vector<const uint32_t*> far_planes;
    std::vector<double> pass_ms;
  };

  std::vector<Thread> threads;
  RawArray<uint32_t> frame_planes;
  std::vector<BinnedView> bins;
};

/// Runs a graph's stages tile by tile: a thread takes a tile through all of a stage's passes while it is in cache.
void execute_graph(const Graph& graph, const Backend& backend, ThreadPool& pool, ExecutorMemory& memory,
                   FrameStats& stats);

}  // namespace svetlo
