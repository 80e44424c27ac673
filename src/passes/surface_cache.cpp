#include "passes/surface_cache.h"

#include <bit>

namespace svetlo {
namespace {

// A tile of walks is a task, so a wide, low picture of them shares out well. A very wide one would waste memory.
constexpr int kWalkRows = 8;
constexpr int kMaxWalkRow = 4096;
constexpr int kSlotRow = 256;
// These hold for a realtime frame. A still with more walks has smaller cells, so that each gets as many.
constexpr int kWalks = 8192;
constexpr double kCellsAcrossView = 35;
constexpr double kCellsAcrossScene = 55;
constexpr int kSlots = 1 << 17;

struct Round {
  int walks;
  int surfaces;  // that each notes
  float kept;
};

// Light goes round the cache again and again, so while it changes the cache must forget sooner than the probes.
float share_kept(float memory) { return std::min(memory * memory / (memory * memory + 24), 0.975F); }

// A cold cache only guesses at the later bounces, so the first rounds are long and count for less.
std::vector<Round> plan_rounds(const FrameContext& frame, int walks) {
  const Continuity& continuity = frame.continuity;
  const float memory = continuity.memory;
  if (frame.history == nullptr) return {{walks / 4, 6, 0}, {walks, 4, 0.5F}};
  if (memory < 1) return {{walks, 6, 0}, {walks, 4, 0.2F}};
  // What was gathered over a longer memory weighs no more than this one's would.
  const float shrinkage = std::min((1 - share_kept(continuity.previous_memory)) / (1 - share_kept(memory)), 1.0F);
  // The longer walks are kept, the fewer a frame needs. A frame with nothing new in it has time for more.
  constexpr float kLongKept = 8;
  const int thinning = continuity.has_changed ? 1 : continuity.is_still || memory < kLongKept ? 2 : 4;
  return {{walks / thinning, 3, share_kept(memory) * shrinkage}};
}

int choose_walks(const FrameContext& frame) {
  if (frame.history != nullptr) return kWalks;
  // A model that is seen from outside is mostly lit by what is round it.
  const DBox& bounds = frame.scene.geometry().bounds;
  const dvec3 eye = frame.view().origin.centre;
  const bool is_inside = !bounds.empty() && glm::clamp(eye, bounds.min, bounds.max) == eye;
  const double wanted =
      std::sqrt(1.0 * frame.size().width * frame.size().height) * frame.samples * (is_inside ? 24 : 6);
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::clamp<double>(wanted, kWalks * std::min(frame.samples, 4), 32 * kWalks))));
}

SurfaceCache lay_out(const FrameContext& frame, int walks, Size slots) {
  const View view = frame.view();
  const double coarseness = std::max(std::sqrt(1.0 * kWalks / walks), 0.6);
  const double pixels = std::sqrt(0.6 * frame.size().width * frame.size().height) / kCellsAcrossView * coarseness;
  const double diameter = frame.scene.geometry().diameter();
  const DBox& bounds = frame.scene.geometry().bounds;
  return {.centre = bounds.empty() ? dvec3(0) : bounds.centre(),
          .per_unit = static_cast<float>(1 / std::max(diameter, 1e-30)),
          .eye = view.origin.centre,
          .size_at_eye = static_cast<float>(view.size_at_eye * pixels),
          .size_growth = static_cast<float>(view.size_growth * pixels),
          .min_size = static_cast<float>(diameter * 1e-6),
          .max_size = static_cast<float>(diameter / kCellsAcrossScene * coarseness),
          .min_growth = static_cast<float>(view.size_growth * pixels / 16),
          .slot_mask = static_cast<uint>(slots.width * slots.height - 1)};
}

class CacheUpdate {
 public:
  CacheUpdate(Graph& graph, const FrameContext& frame, const CacheMemory& memory, const SurfaceCache& layout)
      : graph_(graph), frame_(frame), slots_(memory.size), cache_{layout} {
    graph.set_size(slots_);
    cache_.records = graph.import_table(*memory.records, 1);
    claims_ = graph.import_table(*memory.claims, 1);
    sums_ = graph.import_table(*memory.sums, kDepositRecords);
  }

  void settle(float kept, uint32_t seed, bool clears) {
    graph_.set_size(slots_);
    // A cell that no walk has reached since a change would go on showing the old light.
    const float min_weight = frame_.continuity.is_settling ? 0.4F : 0.05F;
    PassBuilder pass = graph_.add_pass("cache");
    pass.run(SettleCacheParams{kSlotRow, kept, min_weight, seed, clears ? 1U : 0U, pass.modify(cache_.records),
                               pass.modify(claims_), pass.modify(sums_)});
  }

  void walk(const Round& round, uint32_t first_walk) {
    const int row_length = std::min(round.walks / kWalkRows, kMaxWalkRow);
    graph_.set_size({row_length, round.walks / row_length});
    ImageId trail;
    PassBuilder walking = graph_.add_pass("cache_walks");
    walking.trace(frame_.scene.rays(),
                  WalkSceneParams{.lit = frame_.lit_scene(),
                                  .view = frame_.view(),
                                  .cache = cache_.read(walking),
                                  .picture = {frame_.size().width, frame_.size().height},
                                  .near = frame_.camera.near(),
                                  .gloss_falloff = frame_.gloss_falloff(),
                                  .first_walk = first_walk,
                                  .row_length = row_length,
                                  .seed = ~frame_.settings.seed,
                                  .max_bounces = round.surfaces,
                                  .sample_count = 1,
                                  .trail = walking.create(trail, round.surfaces * kTrailWords + 1)});
    ImageId deposits;
    PassBuilder claiming = graph_.add_pass("cache");
    claiming.run(ClaimCellsParams{cache_.read(claiming), round.surfaces, claiming.read(trail),
                                  claiming.create(deposits, round.surfaces * kDepositWords),
                                  claiming.scatter(claims_)});
    PassBuilder adding = graph_.add_pass("cache");
    // In an empty cache, every cell is new.
    const float new_weight = round.kept == 0 ? 0.06F : 1;
    adding.run(DepositLightParams{cache_.read(adding), round.surfaces, new_weight, adding.read(deposits),
                                  adding.read_around(claims_), adding.scatter(sums_)});
  }

  [[nodiscard]] const LitCache& cache() const { return cache_; }

 private:
  Graph& graph_;
  const FrameContext& frame_;
  Size slots_;
  LitCache cache_;
  ImageId claims_;
  ImageId sums_;
};

}  // namespace

LitCache update_cache(Graph& graph, const FrameContext& frame, Device& device, CacheMemory& spare) {
  const int walks = choose_walks(frame);
  const Size slots{kSlotRow, kSlots / kSlotRow * std::clamp(walks / (2 * kWalks), frame.history != nullptr ? 2 : 1, 4)};
  CacheMemory& memory = frame.history != nullptr ? frame.history->cache : spare;
  const bool is_new = memory.size != slots;
  if (is_new) {
    memory = {slots, device.make_image(slots, 4), device.make_image(slots, 4),
              device.make_image(slots, 4 * kDepositRecords)};
  }

  CacheUpdate update(graph, frame, memory, lay_out(frame, walks, slots));
  if (is_new || frame.continuity.age == 0) update.settle(0, 0, true);
  uint32_t own_count = 0;
  uint32_t& walked = frame.history != nullptr ? frame.history->walks : own_count;
  for (const Round& round : plan_rounds(frame, walks)) {
    update.walk(round, std::exchange(walked, walked + round.walks));
    update.settle(round.kept, walked * 0x9E3779B9U, false);
  }
  return update.cache();
}

}  // namespace svetlo
