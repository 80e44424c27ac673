#include "vulkan/schedule.h"

#include <algorithm>

#include "vulkan/rasterizer.h"

namespace svetlo::vulkan {
namespace {

// What a pixel costs, in the units of Capacities::submission_work. These are guesses, which only size submissions.
constexpr uint64_t kTracedWork = 4;
constexpr uint64_t kPathWork = 16;

template <class Params>
uint64_t work_of_pixel(const Params& params, const Pass& pass) {
  if constexpr (requires { params.sample_count; }) return kPathWork * params.sample_count;
  uint64_t turns = 1;
  if constexpr (requires { params.lights.count; }) turns = std::max(params.lights.count, 1);
  if constexpr (requires { params.ray_count; }) turns = params.ray_count;
  if constexpr (requires { params.max_bounces; }) turns *= params.max_bounces + 1;
  return turns * (pass.rays.bvh != nullptr ? kTracedWork : 1);
}

Use use_of(Access access) {
  if (access == Access::kRead || access == Access::kReadAround) return Use::kRead;
  return access == Access::kWrite ? Use::kWrite : Use::kModify;
}

ivec2 extent_of(Size size) { return {size.width, size.height}; }
uint64_t area_of(Size size) { return uint64_t{1} * size.width * size.height; }

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Capacities& capacities, CommandSink& sink)
      : graph_(graph),
        capacities_(capacities),
        sink_(sink),
        encoder_(sink, capacities.submission_work),
        plane_bytes_(4 * graph.largest_area()),
        block_planes_(choose_block_planes()),
        plan_(make_plan(graph, block_planes_)) {
    for (const PlannedStage& stage : plan_.stages)
      passes_.insert(passes_.end(), stage.passes.begin(), stage.passes.end());
  }

  void run(Tallies& tallies) {
    lay_out_rasterizer(sink_.workspace(0, lay_out_rasterizer(0)).address);
    for (int first = 0; first < plan_.local_planes; first += block_planes_) {
      const int planes = std::min(block_planes_, plan_.local_planes - first);
      blocks_.push_back(sink_.workspace(blocks_.size() + 1, planes * plane_bytes_));
    }
    tallies_ = sink_.output(sizeof tallies, tallies.data());
    encoder_.clear(tallies_);
    for_each_round(passes_, [&](size_t index, int round) { return run_pass(*passes_[index], round); });
  }

 private:
  [[nodiscard]] int choose_block_planes() const {
    int widest = 0;
    for (const ImageRecord& image : graph_.images()) widest = std::max(widest, whole_planes(image, plane_bytes_ / 4));
    return std::max({static_cast<int>(capacities_.block_bytes / plane_bytes_), widest, 1});
  }

  uint64_t lay_out_rasterizer(uint64_t address) {
    Layout layout(address);
    rasterizer_.emplace(graph_, passes_, capacities_, layout);
    return layout.bytes();
  }

  [[nodiscard]] std::vector<Binding> bindings_of(const Pass& pass) const {
    std::vector<Binding> bindings;
    for (const ImageUse use : pass.uses) {
      const ImageRecord& image = graph_.images()[use.slot];
      const int plane = plan_.places[use.slot].local_plane;
      const uint64_t address = image.imported != nullptr
                                   ? address_of(*image.imported)
                                   : blocks_[plane / block_planes_].address + plane % block_planes_ * plane_bytes_;
      bindings.push_back(
          {{address, 4 * area_of(image.size) * image.channels}, use_of(use.access), use.slot, extent_of(image.size)});
    }
    return bindings;
  }

  bool run_pass(const Pass& pass, int round) {
    encoder_.begin_pass(pass.name);
    Launch launch{
        .pass = &pass, .shader = shader_of(pass.work), .bindings = bindings_of(pass), .picture = extent_of(pass.size)};
    return std::visit(
        [&]<class Params>(const Params& params) {
          if constexpr (std::is_same_v<Params, RasterParams>) {
            return rasterizer_->draw(encoder_, params, launch.picture, launch.bindings, round, tallies_);
          } else if constexpr (std::is_same_v<Params, ReadBackParams>) {
            read_back(params, launch);
          } else if constexpr (requires { params.sample_count; }) {
            run_samples(pass, launch, params);
          } else {
            run_kernel(pass, launch, params);
          }
          return true;
        },
        pass.work);
  }

  void read_back(const ReadBackParams& params, Launch& launch) {
    const uint64_t pixels = area_of(launch.pass->size);
    const Region rows = sink_.output(4 * pixels * params.channels, params.destination);
    launch.extent = divide_up(launch.picture, ivec2(kGroupWidth, kGroupHeight));
    encoder_.launch(launch, InterleaveParams{params.source, params.channels, launch.bind({rows, Use::kWrite})}, pixels);
  }

  template <class Params>
  void run_samples(const Pass& pass, const Launch& launch, Params params) {
    for (const int end = params.first_sample + params.sample_count; params.first_sample < end;
         params.first_sample += params.sample_count) {
      params.sample_count = std::min(capacities_.launch_samples, end - params.first_sample);
      run_kernel(pass, launch, params);
    }
  }

  template <class Params>
  void run_kernel(const Pass& pass, const Launch& launch, const Params& params) {
    run_bands(pass, launch, std::as_bytes(std::span(&params, 1)), work_of_pixel(params, pass));
  }

  void run_bands(const Pass& pass, Launch launch, std::span<const std::byte> params, uint64_t pixel_work) {
    launch.params = params;
    if (pass.rays.bvh != nullptr) {
      launch.rays = &pass.rays;
      launch.tallies = launch.bind({tallies_, Use::kTally});
    }
    // Fewer threads than this take no less time.
    constexpr uint64_t kFullGpu = 1 << 16;
    const uint64_t least_work = std::min(pixel_work * kFullGpu, capacities_.submission_work / 4);
    const uint64_t row_work = pixel_work * launch.picture.x;
    const uint64_t bands = divide_up(row_work * launch.picture.y, capacities_.submission_work);
    const int band_rows = round_up(static_cast<int>(divide_up<uint64_t>(launch.picture.y, bands)), kGroupHeight);
    // A band of a pass that others depend on cannot be left out.
    const bool may_stop = &pass == passes_.back();
    for (int row = 0; row < launch.picture.y && !(may_stop && graph_.is_stopped()); row += band_rows) {
      const ivec2 band(launch.picture.x, std::min(band_rows, launch.picture.y - row));
      launch.first_row = row;
      launch.extent = launch.rays != nullptr ? band : divide_up(band, ivec2(kGroupWidth, kGroupHeight));
      encoder_.launch(launch, std::max(row_work * band.y, least_work));
    }
  }

  const Graph& graph_;
  const Capacities& capacities_;
  CommandSink& sink_;
  Encoder encoder_;
  const uint64_t plane_bytes_;
  const int block_planes_;
  const Plan plan_;
  std::vector<const Pass*> passes_;
  std::vector<Region> blocks_;
  Region tallies_;
  std::optional<Rasterizer> rasterizer_;
};

}  // namespace

std::string_view shader_of(const Work& work) {
  if (std::holds_alternative<ReadBackParams>(work)) return "interleave";
#define ANY_KERNEL(kernel, Params) \
  if (std::holds_alternative<Params>(work)) return #kernel;
#include "kernels/kernels.def"
  return {};
}

void schedule(const Graph& graph, const Capacities& capacities, CommandSink& sink, Tallies& tallies) {
  Scheduler(graph, capacities, sink).run(tallies);
}

}  // namespace svetlo::vulkan
