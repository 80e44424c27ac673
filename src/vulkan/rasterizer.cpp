#include "vulkan/rasterizer.h"

#include <algorithm>

namespace svetlo::vulkan {
namespace {

constexpr uint64_t kFragmentBytes = 8;
constexpr uint64_t kHeadBytes = uint64_t{4} * kQueueHeadWords;
// Each phase has a queue of clusters and one of large triangles.
constexpr int kHeads = 4;

uint64_t area(ivec2 size) { return uint64_t{1} * size.x * size.y; }
ivec2 cells(ivec2 size, int shift) { return (size + (1 << shift) - 1) >> shift; }
ivec2 pixel_groups(ivec2 size) { return divide_up(size, ivec2(kGroupWidth, kGroupHeight)); }

std::vector<ivec2> hi_z_levels(ivec2 picture) {
  std::vector<ivec2> levels{cells(picture, kHiZShift)};
  while (std::max(levels.back().x, levels.back().y) > kHiZReach) levels.push_back(cells(levels.back(), kHiZShift));
  return levels;
}

uint64_t hi_z_bytes(ivec2 picture) {
  uint64_t bytes = 0;
  for (const ivec2 level : hi_z_levels(picture)) bytes += 4 * area(level);
  return bytes;
}

struct Bins {
  int shift;
  uint64_t bytes;
};

Bins fit_bins(ivec2 picture, uint32_t cluster_count, uint64_t capacity) {
  for (int shift = kMinBinShift;; ++shift) {
    const uint64_t count = area(cells(picture, shift));
    const uint64_t bytes = count * divide_up(cluster_count, 32U) * 4;
    if (bytes <= capacity || count == 1) return {shift, bytes};
  }
}

const DrawLists::List& list_of(const RasterView& view) {
  return view.draw_lists->as<DrawLists>().items->of(view.surfaces);
}

}  // namespace

Rasterizer::Rasterizer(const Graph& graph, std::span<const Pass* const> passes, const Capacities& capacities,
                       Layout& layout)
    : graph_(graph), capacities_(capacities), is_counted_(graph.raster_views().size()) {
  ivec2 picture(1);  // holds that of every pass
  std::optional<uint64_t> most_clusters;
  std::optional<uint64_t> most_bin_bytes;
  for (const Pass* pass : passes) {
    const auto* params = std::get_if<RasterParams>(&pass->work);
    if (params == nullptr) continue;
    const ivec2 own(pass->size.width, pass->size.height);
    picture = glm::max(picture, own);
    const uint32_t count = list_of(graph.raster_views()[params->raster_view]).data.cluster_count;
    if (params->limit.binding == 0) {
      most_clusters = std::max<uint64_t>(most_clusters.value_or(0), count);
    } else {
      most_bin_bytes = std::max(most_bin_bytes.value_or(0), fit_bins(own, count, capacities.bin_bytes).bytes);
    }
  }
  heads_ = layout.take(kHeads * kHeadBytes);
  if (most_clusters) {
    fragments_ = layout.take(area(picture) * kFragmentBytes);
    hi_z_ = layout.take(hi_z_bytes(picture));
    cluster_queue_ = layout.take(4 * *most_clusters);  // it has room for all, and so cannot overflow
    large_queue_ = layout.take(uint64_t{4} * kLargeTriangleWords * capacities.large_triangles);
  }
  if (most_bin_bytes) {
    layers_ = layout.take(area(picture) * kFragmentBytes * kPeelLayers);
    bins_ = layout.take(*most_bin_bytes);
  }
}

class Rasterizer::Draw {
 public:
  Draw(Rasterizer& owner, Encoder& encoder, const RasterParams& raster, ivec2 picture, std::span<const Binding> images,
       Region tallies)
      : owner_(owner),
        encoder_(encoder),
        raster_(raster),
        images_(images),
        tallies_(tallies),
        view_(owner.graph_.raster_views()[raster.raster_view]),
        list_(list_of(view_)),
        picture_(picture),
        params_{.scene = raster.scene,
                .view = raster.view,
                .list = list_.data,
                .frustum = view_.frustum,
                .jitter = raster.jitter,
                .min_opacity = raster.min_opacity,
                .large_capacity = owner.capacities_.large_triangles} {}

  // First what showed last time, then whatever else the depth of that does not hide.
  void draw_nearest() {
    encoder_.clear(owner_.fragments_);
    encoder_.clear(owner_.heads_);
    if (list_.data.cluster_count > 0) {
      draw_phase(0);
      build_hi_z();
      draw_phase(1);
    }
    launch("resolve_fragments", pixel_groups(picture_),
           {{&DrawParams::fragments, {owner_.fragments_, Use::kRead}},
            {&DrawParams::visibility, image(raster_.visibility)}});
  }

  bool peel(int round) {
    if (list_.data.cluster_count == 0) return false;
    const Bins bins = fit_bins(picture_, list_.data.cluster_count, owner_.capacities_.bin_bytes);
    const Region masks = owner_.bins_.part(0, bins.bytes);
    params_.bin_shift = bins.shift;
    params_.layer = round;
    if (round == 0) {
      encoder_.clear(masks);
      launch("bin_clusters", list_groups(), {{&DrawParams::bins, {masks, Use::kModify}}, tally()});
    }
    const uint32_t kept = round % kPeelLayers;
    if (kept == 0 && (round == 0 || owner_.layers_found_ > kPeelLayers)) {
      const Region count = owner_.heads_.part(0, 4);
      encoder_.clear(count);
      launch("gather_layers", pixel_groups(picture_),
             {{&DrawParams::bins, {masks, Use::kRead}},
              {&DrawParams::fragments, {owner_.layers_, round == 0 ? Use::kWrite : Use::kModify}},
              {&DrawParams::layer_count, {count, Use::kModify}},
              {&DrawParams::limit, image(raster_.limit)},
              {&DrawParams::clearness, image(raster_.clearness)}});
      owner_.layers_found_ = encoder_.read_word(count);
    } else if (kept == 0) {
      return false;
    }
    if (kept >= owner_.layers_found_) return false;
    launch("resolve_fragments", pixel_groups(picture_),
           {{&DrawParams::fragments, {owner_.layers_, Use::kRead}},
            {&DrawParams::clearness, image(raster_.clearness)},
            {&DrawParams::visibility, image(raster_.visibility)}});
    return true;
  }

 private:
  struct Field {
    Image DrawParams::* handle = nullptr;
    Binding binding{};
  };

  [[nodiscard]] const Binding& image(Image handle) const { return images_[handle.binding - 1]; }

  [[nodiscard]] ivec2 list_groups() const {
    return {std::min(divide_up(list_.data.cluster_count, kListGroupSize), kMaxGroups), 1};
  }

  // A view's triangles are counted once, however many samples draw it.
  Field tally() {
    if (owner_.is_counted_[raster_.raster_view]) return {};
    owner_.is_counted_[raster_.raster_view] = true;
    return {&DrawParams::tallies, {tallies_, Use::kTally}};
  }

  // With no `groups`, the first field is the head of a queue that gives them.
  void launch(std::string_view shader, std::optional<ivec2> groups, std::initializer_list<Field> fields) {
    Launch command{
        .shader = shader, .picture = picture_, .extent = groups.value_or(ivec2(0)), .indirect = {groups ? 0U : 1U}};
    DrawParams params = params_;
    for (const Field& field : fields) {
      if (field.handle != nullptr) params.*field.handle = command.bind(field.binding);
    }
    encoder_.launch(command, params, area(picture_) / 4 + list_.data.cluster_count);
  }

  void draw_phase(uint32_t phase) {
    params_.is_late = phase;
    const Region cluster_head = owner_.heads_.part(2 * phase * kHeadBytes, kHeadBytes);
    const Region large_head = owner_.heads_.part((2 * phase + 1) * kHeadBytes, kHeadBytes);
    const Field fragments{&DrawParams::fragments, {owner_.fragments_, Use::kModify}};
    launch("cull_clusters", list_groups(),
           {{&DrawParams::cluster_head, {cluster_head, Use::kModify}},
            {&DrawParams::cluster_queue, {owner_.cluster_queue_, Use::kWrite}},
            {&DrawParams::was_visible, {list_.was_visible, phase == 0 ? Use::kRead : Use::kModify}},
            phase == 0 ? Field() : Field{&DrawParams::hi_z, {owner_.hi_z_.part(0, hi_z_bytes(picture_)), Use::kRead}},
            phase == 0 ? Field() : tally()});
    launch("draw_clusters", std::nullopt,
           {{&DrawParams::cluster_head, {cluster_head, Use::kRead}},
            {&DrawParams::cluster_queue, {owner_.cluster_queue_, Use::kRead}},
            {&DrawParams::large_head, {large_head, Use::kModify}},
            {&DrawParams::large_queue, {owner_.large_queue_, Use::kWrite}},
            fragments});
    launch("draw_large_triangles", std::nullopt,
           {{&DrawParams::large_head, {large_head, Use::kRead}},
            {&DrawParams::large_queue, {owner_.large_queue_, Use::kRead}},
            fragments});
  }

  void build_hi_z() {
    Binding source{owner_.fragments_, Use::kRead};
    uint64_t start = 0;
    for (int level = 0; const ivec2 size : hi_z_levels(picture_)) {
      const Region target = owner_.hi_z_.part(std::exchange(start, start + 4 * area(size)), 4 * area(size));
      Launch command{.shader = "reduce_depth", .picture = picture_, .extent = pixel_groups(size)};
      encoder_.launch(command, ReduceDepthParams{command.bind(source), command.bind({target, Use::kWrite}), level++},
                      area(size));
      source.region = target;
    }
  }

  Rasterizer& owner_;
  Encoder& encoder_;
  const RasterParams& raster_;
  std::span<const Binding> images_;
  Region tallies_;
  const RasterView& view_;
  const DrawLists::List& list_;
  ivec2 picture_;
  DrawParams params_;
};

std::vector<std::string_view> Rasterizer::shaders_of(const RasterParams& params) {
  if (params.limit.binding != 0) return {"bin_clusters", "gather_layers", "resolve_fragments"};
  return {"cull_clusters", "draw_clusters", "draw_large_triangles", "reduce_depth", "resolve_fragments"};
}

bool Rasterizer::draw(Encoder& encoder, const RasterParams& params, ivec2 picture, std::span<const Binding> images,
                      int round, Region tallies) {
  Draw draw(*this, encoder, params, picture, images, tallies);
  if (params.limit.binding != 0) return draw.peel(round);
  draw.draw_nearest();
  return true;
}

}  // namespace svetlo::vulkan
