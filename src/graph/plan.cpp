#include "graph/plan.h"

#include <algorithm>
#include <climits>

#include "core/fail.h"

namespace svetlo {
namespace {

bool writes(Access access) { return access != Access::kRead && access != Access::kReadAround; }

std::vector<const Pass*> live_passes(const Graph& graph) {
  const std::deque<Pass>& passes = graph.passes();
  std::vector<bool> needed(graph.images().size());
  std::vector<bool> live(passes.size());
  const auto contributes = [&](const Pass& pass) {
    return std::holds_alternative<ReadBackParams>(pass.work) || std::ranges::any_of(pass.uses, [&](ImageUse use) {
             return writes(use.access) && (needed[use.slot] || graph.images()[use.slot].imported != nullptr);
           });
  };

  for (size_t end = passes.size(); end > 0;) {
    size_t begin = end - 1;
    while (begin > 0 && passes[begin].loop != 0 && passes[begin - 1].loop == passes[begin].loop) --begin;
    // In a loop a later pass may feed an earlier one, so go round until nothing changes.
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t index = end; index-- > begin;) {
        if (live[index] || !contributes(passes[index])) continue;
        live[index] = changed = true;
        for (const ImageUse use : passes[index].uses) {
          if (use.access != Access::kWrite) needed[use.slot] = true;
        }
      }
    }
    end = begin;
  }

  std::vector<const Pass*> result;
  for (size_t index = 0; index < passes.size(); ++index) {
    if (live[index]) result.push_back(&passes[index]);
  }
  return result;
}

std::vector<PlannedStage> split_into_stages(const std::vector<const Pass*>& passes, size_t image_count) {
  std::vector<PlannedStage> stages(1);
  std::vector<size_t> written_in(image_count);  // stages count from 1 here
  std::vector<size_t> read_around_in(image_count);
  std::vector<size_t> used_in(image_count);
  std::vector<size_t> scattered_in(image_count);
  const auto must_wait_for = [&](const Pass* pass, size_t stage) {
    return std::ranges::any_of(pass->uses, [&](ImageUse use) {
      if (use.access == Access::kScatter) return used_in[use.slot] == stage;
      if (scattered_in[use.slot] == stage) return true;
      if (use.access == Access::kReadAround) return written_in[use.slot] == stage;
      return writes(use.access) && read_around_in[use.slot] == stage;
    });
  };
  const auto reads_around = [](ImageUse use) { return use.access == Access::kReadAround; };

  // What any pass of a loop must wait for, its first does.
  const auto loop_must_wait = [&](size_t first) {
    const int loop = passes[first]->loop;
    if (loop == 0 || (first > 0 && passes[first - 1]->loop == loop)) return false;
    for (size_t index = first; index < passes.size() && passes[index]->loop == loop; ++index) {
      if (must_wait_for(passes[index], stages.size())) return true;
    }
    return false;
  };

  for (size_t index = 0; index < passes.size(); ++index) {
    const Pass* pass = passes[index];
    if ((index > 0 && passes[index - 1]->size != pass->size) || loop_must_wait(index)) {
      stages.emplace_back();
    } else if (must_wait_for(pass, stages.size())) {
      if (pass->loop != 0) fail(ErrorKind::kInternal, "pass '{}' needs a barrier inside a loop", pass->name);
      stages.push_back({.can_run_early = !pass->skip.slots.empty() && !stages.back().can_run_early});
    } else if (std::ranges::any_of(pass->uses, reads_around) || must_wait_for(pass, stages.size() - 1)) {
      stages.back().can_run_early = false;
    }
    stages.back().passes.push_back(pass);
    for (const ImageUse use : pass->uses) {
      used_in[use.slot] = stages.size();
      if (use.access == Access::kScatter) scattered_in[use.slot] = stages.size();
      if (reads_around(use)) read_around_in[use.slot] = stages.size();
      if (writes(use.access)) written_in[use.slot] = stages.size();
    }
  }
  return stages;
}

struct Span {
  int first = INT_MAX;
  int last = -1;

  void add(int value) {
    first = std::min(first, value);
    last = std::max(last, value);
  }
};

// First fit. Images must come in order of their first use.
class PlaneAllocator {
 public:
  explicit PlaneAllocator(int block_planes = INT_MAX) : block_planes_(block_planes) {}

  int allocate(int channels, Span life) {
    int first = 0;
    for (int plane = 0; plane < first + channels; ++plane) {
      if (plane % block_planes_ == 0) first = plane;
      if (plane < planes() && busy_until_[plane] >= life.first) first = plane + 1;
    }
    busy_until_.resize(std::max(planes(), first + channels));
    std::fill_n(busy_until_.begin() + first, channels, life.last);
    return first;
  }
  [[nodiscard]] int planes() const { return static_cast<int>(busy_until_.size()); }

 private:
  int block_planes_;
  std::vector<int> busy_until_;
};

}  // namespace

int whole_planes(const ImageRecord& image, uint64_t largest_area) {
  constexpr uint64_t kPadding = 72;
  const uint64_t words = (image.size.width + kPadding) * (image.size.height + kPadding) * image.channels;
  return static_cast<int>(std::min<uint64_t>(divide_up(words, largest_area), image.channels));
}

Plan make_plan(const Graph& graph, std::optional<int> block_planes) {
  const std::vector<ImageRecord>& images = graph.images();
  Plan plan{.stages = split_into_stages(live_passes(graph), images.size()),
            .places = std::vector<ImagePlace>(images.size())};

  // A loop counts as one step: everything that it touches is alive throughout.
  std::vector<Span> steps(images.size());
  std::vector<Span> stages(images.size());
  int step = 0;
  int loop = 0;
  for (size_t stage = 0; stage < plan.stages.size(); ++stage) {
    for (const Pass* pass : plan.stages[stage].passes) {
      if (pass->loop == 0 || pass->loop != loop) ++step;
      loop = pass->loop;
      for (const ImageUse use : pass->uses) {
        steps[use.slot].add(step);
        stages[use.slot].add(static_cast<int>(stage));
      }
    }
  }

  const uint64_t largest_area = graph.largest_area();
  PlaneAllocator local(block_planes.value_or(INT_MAX));
  PlaneAllocator frame;
  for (size_t slot = 1; slot < images.size(); ++slot) {
    if (steps[slot].last < 0 || images[slot].imported != nullptr) continue;
    const int planes = whole_planes(images[slot], largest_area);
    Span life = stages[slot];
    plan.places[slot] = {static_cast<size_t>(life.first), static_cast<size_t>(life.last),
                         local.allocate(block_planes ? planes : images[slot].channels, steps[slot])};
    if (life.last == life.first) continue;
    // Tiles of a stage run in any order, so whole images can change hands only between stages.
    if (plan.stages[life.first].can_run_early) --life.first;
    plan.places[slot].frame_plane = frame.allocate(planes, life);
  }
  plan.local_planes = local.planes();
  plan.frame_planes = frame.planes();
  return plan;
}

}  // namespace svetlo
