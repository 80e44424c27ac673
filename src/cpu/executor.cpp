#include "cpu/executor.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <numeric>

#include "core/stopwatch.h"
#include "cpu/binning.h"
#include "cpu/tile_order.h"
#include "graph/device.h"
#include "graph/plan.h"

namespace svetlo {
namespace {

// Planes and strips are an odd number of cache lines apart, or a pixel's channels would compete for one cache set.
constexpr ptrdiff_t kLineWords = 16;
constexpr ptrdiff_t kLocalPlaneWords = kTilePixels + kLineWords;

using Thread = ExecutorMemory::Thread;

// Work on imported images alone needs no tile's planes, so a small picture can be cut finer, to share it among many
// threads. Their number has no say, since the cut decides the order of a pixel's sums.
int choose_tile_side(const Plan& plan, ivec2 picture) {
  constexpr int kEnoughTiles = 64;
  constexpr int kSmallestSide = 16;
  int side = kTileSide;
  while (plan.local_planes == 0 && side > kSmallestSide && picture.x * picture.y < kEnoughTiles * side * side)
    side /= 2;
  return side;
}

// What a smaller image has in the place of the tile after this one.
void prefetch_under_next(const Tile& tile, const ImageView& view, int channels) {
  const auto scaled = [&](ivec2 pixel) {
    return glm::min(pixel * view.size / tile.picture, view.size - 1) - tile.origin;
  };
  const ivec2 first = scaled(tile.origin + ivec2(tile.size.x, 0)) & ~3;
  const ivec2 last = scaled(tile.origin + ivec2(2 * tile.size.x, tile.size.y));
  for (int channel = 0; channel < channels; ++channel) {
    for (int y = first.y; y <= last.y; y += kStripRows) {
      for (int x = first.x; x <= last.x; x += 4) __builtin_prefetch(view.pixel(x, y, channel), 0, 2);
    }
  }
}

class Execution {
 public:
  Execution(const Graph& graph, const Backend& backend, ThreadPool& pool, ExecutorMemory& memory, FrameStats& stats)
      : graph_(graph), backend_(backend), pool_(pool), memory_(memory), stats_(stats), plan_(make_plan(graph)) {
    for (const ImageRecord& image : graph.images()) {
      plane_words_ = std::max(plane_words_, FrameLayout(image.size).plane_words());
      margin_ = std::max(margin_, FrameLayout(image.size).margin());
    }
  }

  void run() {
    if (plan_.frame_planes > 0) memory_.frame_planes.ensure(plan_.frame_planes * plane_words_ + 2 * margin_);
    const size_t cluster_count = bin_views();
    memory_.threads.resize(pool_.size());
    for (Thread& thread : memory_.threads) {
      thread.worker.setups.reset(cluster_count);
      thread.local_planes.ensure(plan_.local_planes * kLocalPlaneWords);
      thread.views.resize(plan_.places.size());
    }
    for (size_t stage = 0; stage < plan_.stages.size() && !plan_.stages[stage].passes.empty(); ++stage)
      run_stage(stage);
    for (Thread& thread : memory_.threads) stats_.rays += std::exchange(thread.worker.tracer.ray_count, 0);
  }

 private:
  using Passes = std::span<const Pass* const>;

  size_t bin_views() {
    const Stopwatch stopwatch;
    const std::vector<RasterView>& views = graph_.raster_views();
    memory_.bins.resize(std::max(memory_.bins.size(), views.size()));
    std::vector<bool> is_binned(views.size());
    size_t cluster_count = 0;
    for (const PlannedStage& stage : plan_.stages) {
      for (const Pass* pass : stage.passes) {
        const auto* raster = std::get_if<RasterParams>(&pass->work);
        if (raster == nullptr || is_binned[raster->raster_view]) continue;
        is_binned[raster->raster_view] = true;
        BinnedView& bins = memory_.bins[raster->raster_view];
        bin_view(views[raster->raster_view], backend_, pool_, bins);
        bins.first_entry = std::exchange(cluster_count, cluster_count + bins.clusters.size());
        for (const VisibleCluster& visible : bins.clusters)
          stats_.triangles += bins.view.geometry->clusters[visible.cluster].triangle_count;
      }
    }
    if (!views.empty()) add_pass_time(stats_, "cull", stopwatch.ms());
    return cluster_count;
  }

  void run_stage(size_t stage) {
    const Stopwatch stopwatch;
    std::vector<const Pass*> passes = plan_.stages[stage].passes;
    const size_t own_count = passes.size();
    const bool has_next = stage + 1 < plan_.stages.size();
    const Pass* filter =
        has_next && plan_.stages[stage + 1].can_run_early ? plan_.stages[stage + 1].passes[0] : nullptr;
    if (filter != nullptr)
      passes.insert(passes.end(), plan_.stages[stage + 1].passes.begin() + 1, plan_.stages[stage + 1].passes.end());
    for (Thread& thread : memory_.threads) thread.pass_ms.assign(passes.size() + 1, 0);
    const ivec2 picture(passes[0]->size.width, passes[0]->size.height);
    const int tile_side = choose_tile_side(plan_, picture);
    const TileOrder order(picture, tile_side, pool_.size());
    if (!plan_.stages[stage].can_run_early) stages_done_.assign(order.tile_count(), stage);
    const std::vector<uint32_t> slots = slots_of(passes, filter);

    pool_.for_each(order.task_count(), [&](size_t task) {
      const FlushDenormals flush;
      Thread& thread = memory_.threads[pool_.worker_index()];
      order.for_each_tile(task, [&](size_t index, ivec2 origin) {
        if (stages_done_[index] > stage || graph_.is_stopped()) return;
        const Tile tile{origin, glm::min(picture - origin, tile_side), picture, thread.bindings.data()};
        bind_images(slots, stage, origin, thread);
        run_passes(Passes(passes).first(own_count), tile, thread, thread.pass_ms.data());
        const bool runs_on = filter != nullptr && std::ranges::all_of(filter->skip.slots, [&](uint32_t slot) {
                               return backend_.is_constant(tile, thread.views[slot], filter->skip.mask);
                             });
        const Stopwatch storing;
        // Neighbours that do run the filter still look over this tile's edges.
        if (runs_on) store_edges(stage, *filter, tile, thread);
        thread.pass_ms.back() += storing.ms();
        if (runs_on) run_passes(Passes(passes).subspan(own_count), tile, thread, &thread.pass_ms[own_count]);
        stages_done_[index] = stage + (runs_on ? 2 : 1);
        const Stopwatch storing_more;
        store_images(slots, stage, stages_done_[index], tile, thread);
        thread.pass_ms.back() += storing_more.ms();
      });
      hwy::FlushStream();
    });

    // The stage's wall time is shared out by the time that the threads spent in each pass.
    std::vector<double> pass_ms(passes.size() + 1);
    for (const Thread& thread : memory_.threads)
      std::ranges::transform(pass_ms, thread.pass_ms, pass_ms.begin(), std::plus());
    const double scale = stopwatch.ms() / std::reduce(pass_ms.begin(), pass_ms.end(), 1e-9);
    for (size_t index = 0; index < passes.size(); ++index)
      add_pass_time(stats_, passes[index]->name, pass_ms[index] * scale);
    if (has_next) add_pass_time(stats_, "store", pass_ms.back() * scale);
  }

  static std::vector<uint32_t> slots_of(Passes passes, const Pass* filter) {
    std::vector<uint32_t> slots;
    const auto add = [&](const Pass* pass) {
      for (const ImageUse use : pass->uses) slots.push_back(use.slot);
    };
    std::ranges::for_each(passes, add);
    if (filter != nullptr) add(filter);
    std::ranges::sort(slots);
    slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
    return slots;
  }

  [[nodiscard]] ImageView whole_view(size_t slot, ivec2 origin) const {
    const ImageRecord& image = graph_.images()[slot];
    const FrameLayout layout(image.size);
    if (image.imported == nullptr)
      return layout.view(memory_.frame_planes.data() + margin_ + plan_.places[slot].frame_plane * plane_words_, origin);
    uint32_t* words = static_cast<const CpuImage*>(image.imported)->words.data();
    return image.is_table ? ImageView{words, 0, 0} : layout.view(words + layout.margin(), origin);
  }

  void bind_images(std::span<const uint32_t> slots, size_t stage, ivec2 origin, Thread& thread) const {
    for (const uint32_t slot : slots) {
      const ImagePlace& place = plan_.places[slot];
      const bool is_local = place.local_plane >= 0 && place.first_stage >= stage;
      thread.views[slot] = is_local ? ImageView{thread.local_planes.data() + place.local_plane * kLocalPlaneWords,
                                                kTileSide * kStripRows, kLocalPlaneWords}
                                    : whole_view(slot, origin);
    }
  }

  void store(size_t slot, const Tile& tile, const Thread& thread, bool edges_only) const {
    const ImageRecord& image = graph_.images()[slot];
    const ImageView& view = thread.views[slot];
    const bool is_empty = image.is_sparse && *view.base == 0 && backend_.is_constant(tile, view, ~0U);
    backend_.stream_tile(tile, view, whole_view(slot, tile.origin), is_empty ? 1 : image.channels, edges_only);
  }

  void store_edges(size_t stage, const Pass& filter, const Tile& tile, const Thread& thread) const {
    for (const ImageUse use : filter.uses) {
      const ImagePlace& place = plan_.places[use.slot];
      if (use.access == Access::kReadAround && place.frame_plane >= 0 && place.first_stage == stage)
        store(use.slot, tile, thread, true);
    }
  }

  // Moves what stages from `next` on need, of what the tile has just made, to the frame's planes.
  void store_images(std::span<const uint32_t> slots, size_t first, size_t next, const Tile& tile,
                    const Thread& thread) const {
    for (const uint32_t slot : slots) {
      const ImagePlace& place = plan_.places[slot];
      if (place.frame_plane >= 0 && place.first_stage >= first && place.first_stage < next && place.last_stage >= next)
        store(slot, tile, thread, false);
    }
  }

  void run_passes(Passes passes, const Tile& tile, Thread& thread, double* pass_ms) const {
    Stopwatch stopwatch;
    for_each_round(passes, [&](size_t index, int round) {
      const bool goes_on = run_pass(*passes[index], tile, round, thread);
      pass_ms[index] += stopwatch.lap_ms();
      return goes_on;
    });
  }

  // Returns false for a rasterising pass that drew nothing.
  bool run_pass(const Pass& pass, const Tile& tile, int round, Thread& thread) const {
    Worker& worker = thread.worker;
    std::ranges::transform(pass.uses, thread.bindings.begin() + 1,
                           [&](ImageUse use) { return thread.views[use.slot]; });
    if (const auto* raster = std::get_if<RasterParams>(&pass.work)) {
      return backend_.rasterize(*raster, memory_.bins[raster->raster_view], tile, round == 0, worker);
    }
    if (pass.rays.bvh != nullptr) {
      worker.tracer.bvh = pass.rays.bvh->as<Bvh>().items;
      worker.tracer.scene = &pass.rays.scene;
    }
    backend_.run(pass.work, with_far_planes(pass, tile, thread), worker);
    return true;
  }

  [[nodiscard]] Tile with_far_planes(const Pass& pass, Tile tile, Thread& thread) const {
    thread.far_planes.clear();
    for (const ImageUse use : pass.uses) {
      const ImageView& view = thread.views[use.slot];
      const ImageRecord& image = graph_.images()[use.slot];
      if (view.size.x != 0 && view.size.y < tile.picture.y) prefetch_under_next(tile, view, image.channels);
      if (view.size != tile.picture) continue;
      const bool is_gate = image.is_sparse && (use.access == Access::kReadAround || tile.gate_count > 0);
      if (is_gate)
        thread.far_planes.insert(thread.far_planes.begin() + static_cast<ptrdiff_t>(tile.gate_count++), view.base);
      for (int channel = is_gate ? 1 : 0; channel < image.channels; ++channel)
        thread.far_planes.push_back(view.column(0, 0, channel));
      tile.far_strip_stride = view.strip_stride;
    }
    tile.far_planes = thread.far_planes;
    return tile;
  }

  const Graph& graph_;
  const Backend& backend_;
  ThreadPool& pool_;
  ExecutorMemory& memory_;
  FrameStats& stats_;
  const Plan plan_;
  ptrdiff_t plane_words_ = 0;
  ptrdiff_t margin_ = 0;
  std::vector<size_t> stages_done_;  // by tile
};

}  // namespace

FrameLayout::FrameLayout(Size size)
    : size_(size.width, size.height),
      strip_words_(round_up(size.width, kTileSide) * kStripRows + kLineWords),
      plane_words_(strip_words_ * (round_up(size.height, kTileSide) / kStripRows) + kLineWords) {}

ptrdiff_t FrameLayout::margin() const { return strip_words_ + 2 * kLineWords; }

ImageView FrameLayout::view(uint32_t* first, ivec2 origin) const {
  return {ImageView{first, strip_words_, plane_words_}.pixel(origin.x, origin.y, 0), strip_words_, plane_words_, size_};
}

void execute_graph(const Graph& graph, const Backend& backend, ThreadPool& pool, ExecutorMemory& memory,
                   FrameStats& stats) {
  Execution(graph, backend, pool, memory, stats).run();
}

}  // namespace svetlo
