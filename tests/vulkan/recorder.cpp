#include "vulkan/recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "vulkan/draw_lists.h"

namespace svetlo::vulkan {
namespace {

// Above any of the host's.
constexpr uint64_t kFirstAddress = uint64_t{1} << 60;

class Recorder final : public CommandSink {
 public:
  Recorder(const Graph& graph, uint32_t seed, int lost_barrier)
      : graph_(graph), random_(seed), lost_barrier_(lost_barrier) {}

  Recording recording;

  Region workspace(size_t /*block*/, uint64_t bytes) override { return output(bytes, nullptr); }
  Region output(uint64_t bytes, void* /*destination*/) override {
    const Region region{kFirstAddress + 4 * holders_.size(), bytes};
    holders_.resize(holders_.size() + bytes / 4);
    ends_.insert(holders_.size());
    return region;
  }

  void begin_pass(std::string_view name) override { pass_ = name; }
  void barrier() override {
    if (recording.barriers++ != lost_barrier_) running_.clear();
  }
  void submit() override { ++recording.submissions; }
  void clear(Region region) override { run({{region, Use::kWrite}}); }
  uint32_t read_word(Region region) override {
    run({{region, Use::kRead}});
    return random_() % (kPeelLayers + 2);
  }

  void launch(const Launch& launch) override {
    ++recording.launches;
    recording.shaders.insert(launch.shader);
    if (launch.bindings.size() > kMaxBindings) complain("has too many bindings");
    if (launch.pass != nullptr) compare(launch, *launch.pass);
    run(launch.bindings);
  }

 private:
  void complain(std::string_view fault) { recording.faults.push_back(fmt::format("'{}' {}", pass_, fault)); }

  // A kernel's handles are places among the pass's uses.
  void compare(const Launch& launch, const Pass& pass) {
    for (size_t index = 0; index < pass.uses.size(); ++index) {
      const ImageUse use = pass.uses[index];
      const ImageRecord& image = graph_.images()[use.slot];
      const uint64_t plane_bytes = uint64_t{4} * image.size.width * image.size.height;
      const Binding& binding = launch.bindings.at(index);
      const bool reads = use.access != Access::kWrite;
      const bool writes = use.access != Access::kRead && use.access != Access::kReadAround;
      if (binding.slot != use.slot || binding.region.bytes != image.channels * plane_bytes ||
          reads != (binding.use != Use::kWrite) || writes != (binding.use != Use::kRead) ||
          (image.imported != nullptr && binding.region.address != address_of(*image.imported))) {
        complain("is not bound as it declared");
      }
    }
  }

  void run(const std::vector<Binding>& bindings) {
    for (const Binding& a : bindings) {
      for (const Binding& b : running_) {
        if (races(a, b)) complain("has no barrier before it");
      }
      for (const Binding& b : bindings) {
        if (&a != &b && races(a, b)) complain("has two bindings in the same memory");
      }
      follow_contents(a);
    }
    running_.insert(running_.end(), bindings.begin(), bindings.end());
  }

  static bool races(const Binding& a, const Binding& b) {
    const uint64_t end = std::min(a.region.address + a.region.bytes, b.region.address + b.region.bytes);
    if (std::max(a.region.address, b.region.address) >= end) return false;
    const auto both = [&](Use use) { return a.use == use && b.use == use; };
    return !both(Use::kRead) && !both(Use::kTally);
  }

  // Memory that images share must hold the one that is read.
  void follow_contents(const Binding& binding) {
    if (binding.region.address < kFirstAddress) return;
    const size_t first = (binding.region.address - kFirstAddress) / 4;
    if (first + binding.region.bytes / 4 > *ends_.upper_bound(first)) return complain("reaches outside its memory");
    const std::span words = std::span(holders_).subspan(first, binding.region.bytes / 4);
    const uint32_t holder = binding.slot + 1;
    if (binding.use != Use::kWrite && std::cmp_not_equal(std::ranges::count(words, holder), words.size()))
      complain("reads memory that holds something else");
    std::ranges::fill(words, holder);
  }

  const Graph& graph_;
  std::mt19937 random_;
  int lost_barrier_;
  std::string_view pass_;
  std::vector<Binding> running_;
  std::set<size_t> ends_;          // of the allocations
  std::vector<uint32_t> holders_;  // for each word; 0 if nothing has been written
};

}  // namespace

Recording record(const Graph& graph, const Capacities& capacities, uint32_t seed, int lost_barrier) {
  Recorder recorder(graph, seed, lost_barrier);
  Tallies tallies;
  schedule(graph, capacities, recorder, tallies);
  return recorder.recording;
}

}  // namespace svetlo::vulkan
