// Runs surface kernels: lists the triangles that a band of a tile shows, sets each up once, then visits the pixels.
#define SVETLO_PAIRED_LANES

#include "cpu/simd/entry_points.h"
#include "kernels/resolve_labels.h"
#include "kernels/resolve_materials.h"
#include "kernels/resolve_motion.h"

SIMD_BEGIN
namespace {

constexpr int kBandStrips = 4;
constexpr int kBandPixels = kTileSide * kStripRows * kBandStrips;
constexpr int kBandRegisters = kBandPixels / kRegisterLanes;
constexpr int kMaxWindows = kBandRegisters + kRegisters;

class BandFacets {
 public:
  BandFacets(const Visible& visible, const Tile& tile, int first_strip, int end_strip, FacetWindow* windows)
      : first_strip_(first_strip), windows_(windows) {
    assign_slots(tile.images[visible.visibility.binding], tile.size.x, end_strip);
    prefetch_vertices(visible.scene);
    anchor_ = {kTileSide / 2, (first_strip + end_strip) * kStripRows / 2};
    const Vec2 position = sample_position(visible.view, tile.origin.x + anchor_.x, tile.origin.y + anchor_.y);
    for (int window = 0; window < window_count_; window += kRegisters) {
      FacetSlots slots{windows + window};
      set_up_facet(visible, load_lanes(parts_[window]), load_lanes(triangles_[window]), position, slots);
    }
  }

  [[nodiscard]] SIMD_INLINE Facet at(int x, int strip) const {
    const int first = index_of(x, strip);
    Facet facet{.slot = load_lanes(slots_ + first),
                .offset = {Float((lane_index() >> 2) + (x - anchor_.x)),
                           Float((lane_index() & 3) + (strip * kStripRows - anchor_.y))}};
    for (int i = 0; i < kRegisters; ++i) facet.windows[i] = windows_ + window_of_[first / kRegisterLanes + i];
    return facet;
  }

 private:
  using Tag = native::ScalableTag<uint32_t>;
  using Words = native::Vec<Tag>;

  [[nodiscard]] SIMD_INLINE int index_of(int x, int strip) const {
    return ((strip - first_strip_) * kTileSide + x) * kStripRows;
  }

  template <class Mask>
  SIMD_INLINE static uint32_t bits(Mask mask) {
    return register_bits(native::RebindMask(RegisterTag(), mask));
  }

  // Set-up would otherwise wait for a triangle, then for its vertices, then for their tangents.
  SIMD_INLINE void prefetch_vertices(const SceneData& scene) const {
    for (int slot = 0; slot < window_count_ * kRegisterLanes; ++slot) {
      const uvec4 vertices = scene.triangles.items[triangles_[slot / kRegisterLanes][slot % kRegisterLanes]];
      const Part& part = scene.parts.items[parts_[slot / kRegisterLanes][slot % kRegisterLanes]];
      for (int corner = 0; corner < 3; ++corner) {
        __builtin_prefetch(&scene.vertices.items[size_t{2} * vertices[corner]]);
        if ((part.flags & kPartHasTangents) != 0)
          __builtin_prefetch(&scene.tangents.items[vertices[corner] + part.tangent_offset]);
      }
    }
  }

  // A window fills up with the distinct triangles of one register after another, until those of the next do not fit.
  SIMD_INLINE void assign_slots(const ImageView& visibility, int width, int end_strip) {
    const Tag tag;
    const Words none = native::Set(tag, kNoId);
    Words open_parts = none;
    Words open_triangles = none;
    uint32_t used = 0;
    int window = 0;
    const auto close_window = [&]() SIMD_LAMBDA {
      // Spare slots repeat the first, so that every lane is valid.
      const auto is_spare = native::Eq(open_parts, none);
      native::Store(native::IfThenElse(is_spare, native::Set(tag, native::GetLane(open_parts)), open_parts), tag,
                    parts_[window]);
      native::Store(native::IfThenElse(is_spare, native::Set(tag, native::GetLane(open_triangles)), open_triangles),
                    tag, triangles_[window]);
    };

    for (int strip = first_strip_; strip < end_strip; ++strip) {
      for (int x = 0; x < round_up(width, kBlockColumns);) {
        const uint32_t* part_words = visibility.column(x, strip, kVisiblePart);
        const uint32_t* triangle_words = visibility.column(x, strip, kVisibleTriangle);
        const Words parts = native::Load(tag, part_words);
        const Words triangles = native::Load(tag, triangle_words);
        Words slots = native::Zero(tag);
        for (uint32_t remaining = bits(native::Ne(parts, none)); remaining != 0;) {
          const int lane = std::countr_zero(remaining);
          const Words part = native::Set(tag, part_words[lane]);
          const Words triangle = native::Set(tag, triangle_words[lane]);
          const auto same = native::And(native::Eq(parts, part), native::Eq(triangles, triangle));
          const uint32_t known = bits(native::And(native::Eq(open_parts, part), native::Eq(open_triangles, triangle)));
          const auto place = native::Eq(native::Iota(tag, 0), native::Set(tag, used));
          slots = native::IfThenElse(same, native::Set(tag, std::countr_zero(known | 1U << (used & 31))), slots);
          // Writing to the next free slot is harmless if the triangle is known, and spares a branch.
          open_parts = native::IfThenElse(place, part, open_parts);
          open_triangles = native::IfThenElse(place, triangle, open_triangles);
          used += (known & ((uint64_t{1} << used) - 1)) == 0 ? 1 : 0;
          remaining &= ~bits(same);
        }
        if (used > kRegisterLanes) {
          close_window();
          ++window;
          used = 0;
          open_parts = none;
          continue;
        }
        native::Store(slots, tag, reinterpret_cast<uint32_t*>(slots_) + index_of(x, strip));
        window_of_[index_of(x, strip) / kRegisterLanes] = static_cast<uint16_t>(window);
        x += kRegisterLanes / kStripRows;
      }
    }
    for (; used > 0 && (window_count_ == 0 || window % kRegisters != 0); window_count_ = ++window) close_window();
  }

  int first_strip_;
  FacetWindow* windows_;
  ivec2 anchor_;
  int window_count_ = 0;
  alignas(64) uint32_t parts_[kMaxWindows][kRegisterLanes];
  alignas(64) uint32_t triangles_[kMaxWindows][kRegisterLanes];
  alignas(64) int32_t slots_[kBandPixels];
  uint16_t window_of_[kBandRegisters];
};

template <auto Kernel, class Params>
SIMD_INLINE void run_tile(const Params params, const Tile tile, Worker& worker) {
  worker.facets.ensure(kMaxWindows * sizeof(FacetWindow));
  const int strips = divide_up(tile.size.y, kStripRows);
  for (int band = 0; band < strips; band += kBandStrips) {
    const int end = std::min(band + kBandStrips, strips);
    const BandFacets facets(params.visible, tile, band, end, reinterpret_cast<FacetWindow*>(worker.facets.data()));
    for (int strip = band; strip < end; ++strip) {
      for (int x = 0; x < tile.size.x; x += kBlockColumns) {
        const Pixel at{&tile, x, strip};
        Kernel(params, at, facets.at(x, strip), load_bits(params.visible.visibility, at, kVisiblePart) != kNoId);
      }
    }
  }
}

}  // namespace
SIMD_END

SIMD_BEGIN_IN(runners)

#define SURFACE_KERNEL(kernel, Params) \
  void run(const Params& params, const Tile& tile, Worker& worker) { run_tile<kernel>(params, tile, worker); }
#include "kernels/kernels.def"

SIMD_END
