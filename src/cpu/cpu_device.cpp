// Runs a graph's stages tile by tile: a thread takes a tile through all of a stage's passes while it is in cache.
#include "cpu/cpu_device.h"

#include <algorithm>

#include "core/fail.h"
#include "core/stopwatch.h"
#include "cpu/binning.h"
#include "cpu/texture_store.h"
#include "graph/plan.h"

namespace svetlo {
namespace {

// Planes and strips are an odd number of cache lines apart, or a pixel's channels would compete for one cache set.
constexpr ptrdiff_t kLineWords = 16;
constexpr ptrdiff_t kLocalPlaneWords = kTilePixels + kLineWords;

// Whole tiles, with a strip to spare at either end for reads of neighbours that are not there.
struct FrameLayout {
  ptrdiff_t strip_words;
  ptrdiff_t plane_words;

  explicit FrameLayout(Size size)
      : strip_words(round_up(size.width, kTileSide) * kStripRows + kLineWords),
        plane_words(strip_words * (round_up(size.height, kTileSide) / kStripRows) + kLineWords) {}

  [[nodiscard]] ptrdiff_t margin() const { return strip_words + 2 * kLineWords; }
  [[nodiscard]] size_t words(int planes) const { return planes * plane_words + 2 * margin(); }
  [[nodiscard]] ImageView view(uint32_t* memory, int plane, ivec2 origin) const {
    return {ImageView{memory + margin(), strip_words, plane_words}.pixel(origin.x, origin.y, plane), strip_words,
            plane_words};
  }
};

struct Borrowed final : Resource {
  const void* data;
  explicit Borrowed(const void* contents) : data(contents) {}
  [[nodiscard]] const void* address() const override { return data; }
};

struct OwnedImage final : Resource {
  RawArray<uint32_t> words;
  explicit OwnedImage(size_t size) : words(size) {}
  [[nodiscard]] const void* address() const override { return words.data(); }
};

struct OwnedBvh final : Resource {
  Bvh bvh;
  explicit OwnedBvh(Bvh built) : bvh(std::move(built)) {}
  [[nodiscard]] const void* address() const override { return &bvh; }
};

struct alignas(64) ThreadState {
  Worker worker;
  RawArray<uint32_t> local_planes;
  std::vector<ImageView> views;
  std::vector<double> pass_ms;  // by place in the stage
};

void add_time(FrameStats& stats, std::string_view name, double ms) {
  auto entry = std::ranges::find(stats.passes, name, &std::pair<std::string, double>::first);
  if (entry == stats.passes.end()) entry = stats.passes.emplace(entry, name, 0);
  entry->second += ms;
}

class CpuDevice final : public Device {
 public:
  CpuDevice(ThreadPool& pool, const Backend& backend) : pool_(pool), backend_(backend), threads_(pool.size()) {}

  [[nodiscard]] std::string name() const override { return fmt::format("cpu:{}", backend_.name); }

  std::unique_ptr<Resource> make_buffer(std::span<const std::byte> contents) override {
    return std::make_unique<Borrowed>(contents.data());
  }
  std::unique_ptr<Resource> make_image(Size size, int channels) override {
    return std::make_unique<OwnedImage>(FrameLayout(size).words(channels));
  }
  std::unique_ptr<Resource> make_textures(std::span<const TextureRecipe> recipes) override {
    return build_textures(recipes, backend_, pool_);
  }
  std::unique_ptr<Resource> make_masks(std::span<const MaskRecipe> recipes) override {
    return build_masks(recipes, pool_);
  }
  std::unique_ptr<Resource> make_bvh(const Geometry& geometry) override {
    return std::make_unique<OwnedBvh>(build_bvh(geometry, pool_));
  }

  void execute(const Graph& graph, FrameStats& stats) override {
    const Plan plan = make_plan(graph);
    if (plan.frame_planes > 0) frame_planes_.ensure(FrameLayout(graph.size()).words(plan.frame_planes));
    const size_t cluster_count = bin_views(graph, plan, stats);
    for (ThreadState& thread : threads_) {
      thread.worker.setups.reset(cluster_count);
      thread.local_planes.ensure(plan.local_planes * kLocalPlaneWords);
      thread.views.resize(plan.places.size());
    }
    for (const auto& stage : plan.stages) run_stage(graph, plan, stage, stats);
    for (ThreadState& thread : threads_) stats.rays += std::exchange(thread.worker.tracer.ray_count, 0);
  }

 private:
  using Stage = std::span<const Pass* const>;

  size_t bin_views(const Graph& graph, const Plan& plan, FrameStats& stats) {
    const Stopwatch stopwatch;
    bins_.resize(std::max(bins_.size(), graph.raster_views().size()));
    std::vector<bool> is_binned(bins_.size());
    size_t cluster_count = 0;
    for (const auto& stage : plan.stages) {
      for (const Pass* pass : stage) {
        const auto* raster = std::get_if<RasterParams>(&pass->work);
        if (raster == nullptr || is_binned[raster->raster_view]) continue;
        is_binned[raster->raster_view] = true;
        BinnedView& bins = bins_[raster->raster_view];
        bin_view(graph.raster_views()[raster->raster_view], graph.size(), backend_, pool_, bins);
        bins.first_entry = std::exchange(cluster_count, cluster_count + bins.clusters.size());
        for (const VisibleCluster& visible : bins.clusters)
          stats.triangles += bins.view.geometry->clusters[visible.cluster].triangle_count;
      }
    }
    if (!graph.raster_views().empty()) add_time(stats, "cull", stopwatch.ms());
    return cluster_count;
  }

  void run_stage(const Graph& graph, const Plan& plan, Stage stage, FrameStats& stats) {
    const Stopwatch stopwatch;
    for (ThreadState& thread : threads_) thread.pass_ms.assign(stage.size(), 0);
    const ivec2 picture(graph.size().width, graph.size().height);
    const int columns = divide_up(picture.x, kTileSide);
    pool_.for_each(size_t{1} * columns * divide_up(picture.y, kTileSide), [&](size_t index) {
      ThreadState& thread = threads_[pool_.worker_index()];
      const ivec2 origin = ivec2(index % columns, index / columns) * kTileSide;
      bind_images(graph, plan, origin, thread);
      run_tile(stage, {origin, glm::min(picture - origin, kTileSide), picture, thread.views.data()}, thread);
    });

    // The stage's wall time is shared out by the time that the threads spent in each pass.
    std::vector<double> pass_ms(stage.size());
    double total = 1e-9;
    for (const ThreadState& thread : threads_) {
      for (size_t index = 0; index < stage.size(); ++index) {
        pass_ms[index] += thread.pass_ms[index];
        total += thread.pass_ms[index];
      }
    }
    const double scale = stopwatch.ms() / total;
    for (size_t index = 0; index < stage.size(); ++index) add_time(stats, stage[index]->name, pass_ms[index] * scale);
  }

  void bind_images(const Graph& graph, const Plan& plan, ivec2 origin, ThreadState& thread) const {
    const FrameLayout layout(graph.size());
    for (size_t slot = 0; slot < plan.places.size(); ++slot) {
      const ImagePlace place = plan.places[slot];
      if (place.storage == Storage::kLocal) {
        thread.views[slot] = {thread.local_planes.data() + place.first_plane * kLocalPlaneWords, kTileSide * kStripRows,
                              kLocalPlaneWords};
      } else if (place.storage == Storage::kFrame) {
        thread.views[slot] = layout.view(frame_planes_.data(), place.first_plane, origin);
      } else if (place.storage == Storage::kImported) {
        thread.views[slot] =
            layout.view(static_cast<const OwnedImage*>(graph.images()[slot].imported)->words.data(), 0, origin);
      }
    }
  }

  void run_tile(Stage stage, const Tile& tile, ThreadState& thread) const {
    const FlushDenormals flush;
    Stopwatch stopwatch;
    for (size_t first = 0, end = 0; first < stage.size(); first = end) {
      const Pass& lead = *stage[first];
      for (end = first + 1; lead.loop != 0 && end < stage.size() && stage[end]->loop == lead.loop;) ++end;
      bool goes_on = true;
      for (int round = 0; round < lead.max_rounds && goes_on; ++round) {
        for (size_t index = first; index < end && goes_on; ++index) {
          goes_on = run_pass(*stage[index], tile, round, thread.worker);
          thread.pass_ms[index] += stopwatch.lap_ms();
        }
      }
    }
  }

  // Returns false for a rasterising pass that drew nothing.
  bool run_pass(const Pass& pass, const Tile& tile, int round, Worker& worker) const {
    if (const auto* raster = std::get_if<RasterParams>(&pass.work)) {
      return backend_.rasterize(*raster, bins_[raster->raster_view], tile, round == 0, worker);
    }
    if (pass.rays.bvh != nullptr) {
      worker.tracer.bvh = pass.rays.bvh->as<Bvh>().items;
      worker.tracer.scene = &pass.rays.scene;
    }
    backend_.run(pass.work, tile, worker);
    return true;
  }

  ThreadPool& pool_;
  const Backend& backend_;
  std::vector<ThreadState> threads_;
  RawArray<uint32_t> frame_planes_;
  std::vector<BinnedView> bins_;
};

}  // namespace

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const Backend* backend : supported_backends()) names.emplace_back(backend->name);
  return names;
}

std::unique_ptr<Device> make_cpu_device(ThreadPool& pool, std::string_view instruction_set) {
  for (const Backend* backend : supported_backends()) {
    if (instruction_set.empty() || backend->name == instruction_set) return std::make_unique<CpuDevice>(pool, *backend);
  }
  if (instruction_set.empty())
    fail(ErrorKind::kNoDevice, "this processor has none of the instruction sets that this build holds");
  fail(ErrorKind::kNoDevice, "there is no instruction set '{}' here; this processor and this build have {}",
       instruction_set, fmt::join(cpu_instruction_sets(), ", "));
}

}  // namespace svetlo
