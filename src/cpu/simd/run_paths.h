// Runs path kernels as a wavefront. A pool of paths, small enough to stay in the cache, is traced together, sorted by
// material, stepped, and packed into a second pool; camera rays then take the places of the paths that ended.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/simd/entry_points.h"
#include "cpu/simd/kernel_rays.h"

SIMD_BEGIN

inline constexpr int kBlockSide = kStripRows;
inline constexpr int kBlockPixels = kBlockSide * kBlockSide;
inline constexpr int kPoolPaths = 1024;
// Packing writes whole vectors. An odd number of cache lines spreads the rows over the cache's sets.
inline constexpr int kRowWords = kPoolPaths + 16;

/// A row for each word of a struct of lanes.
template <class Record>
class Rows {
 public:
  [[nodiscard]] SIMD_INLINE Record load(int first) const {
    return make([&](const uint32_t* words) SIMD_LAMBDA { return load_lanes(words + first); });
  }
  [[nodiscard]] SIMD_INLINE Record gather(Int index) const {
    return make([&](const uint32_t* words) SIMD_LAMBDA { return Uint(hn::GatherIndex(UintTag(), words, index.v)); });
  }
  SIMD_INLINE void store(int first, const Record& record) {
    const auto words = std::bit_cast<Words>(record);
#pragma GCC unroll 32
    for (int i = 0; i < kWords; ++i) store_lanes(rows_[i] + first, words[i]);
  }
  SIMD_INLINE void append(int end, const Record& record, Bool lanes) {
    const auto words = std::bit_cast<Words>(record);
#pragma GCC unroll 32
    for (int i = 0; i < kWords; ++i) store_compressed(rows_[i] + end, words[i], lanes);
  }

  /// The row of the member at this offset.
  template <class T = float>
  SIMD_INLINE T* row(size_t offset) {
    return reinterpret_cast<T*>(rows_[offset / sizeof(Uint)]);
  }

 private:
  static constexpr int kWords = sizeof(Record) / sizeof(Uint);
  using Words = std::array<Uint, kWords>;

  SIMD_INLINE Record make(const auto& read) const {
    Words words;
#pragma GCC unroll 32
    for (int i = 0; i < kWords; ++i) words[i] = read(rows_[i]);
    return std::bit_cast<Record>(words);
  }

  alignas(64) uint32_t rows_[kWords][kRowWords];
};

template <class State>
struct Pool {
  Rows<State> states;
  Rows<Ray> rays;
  Rows<Vec3> lights;
  int count;
};

template <class State>
struct Memory {
  Pool<State> pools[2];
  Rows<Ray> shadow_rays;
  Rows<Passage> passages;
  Rows<Hit> hits;
  Rows<Hit> shadow_hits;
  alignas(64) float reach[kRowWords];
  alignas(64) uint32_t groups[kRowWords];
  alignas(64) int32_t order[kRowWords];
};

enum class Start : uint8_t { kFromCamera, kFromAnywhere };

template <class Params, class State, Start From, auto Begin, auto Group, auto Step, auto Connect, auto Pass>
class Wavefront {
 public:
  Wavefront(const Params& params, const Tile& tile, Worker& worker)
      : params_(params), tile_(tile), tracer_(worker.tracer), memory_(memory_of(worker)) {}

  void run() {
    next_->count = 0;
    while (has_samples_left() || next_->count > 0) {
      if constexpr (From == Start::kFromCamera) {
        while (has_samples_left() && next_->count <= kPoolPaths - kBatchRays) start_from_camera();
      } else {
        while (has_samples_left() && next_->count <= kPoolPaths - kBlockPixels) start_from_anywhere();
      }
      for (bool goes_on = trace_shadows<Query::kAnyHit>(); goes_on;) goes_on = trace_shadows<Query::kClosestHit>();
      trace_rows(next_->rays, memory_.hits, Query::kClosestHit);
      std::swap(current_, next_);
      next_->count = 0;
      sort_by_material();
      step(current_->count);
    }
  }

 private:
  static Memory<State>& memory_of(Worker& worker) {
    worker.paths.ensure(sizeof(Memory<State>));
    return *reinterpret_cast<Memory<State>*>(worker.paths.data());
  }

  [[nodiscard]] bool has_samples_left() const { return block_ < kTileSide * kTileSide / kBlockPixels; }

  // Starts one sample of a block's pixels, and returns how many wanted one. Blocks come in Morton order and all of a
  // block's samples in a row, so a batch's rays are as close together as they can be.
  SIMD_INLINE int start_block(const auto& keep) {
    ivec2 corner(0);
    for (int bit = 0; block_ >> 2 * bit != 0; ++bit)
      corner |= (ivec2(block_ >> 2 * bit, block_ >> (2 * bit + 1)) & 1) * (kBlockSide << bit);
    int count = 0;
    for (int column = 0; column < kBlockSide && corner.x < tile_.size.x && corner.y < tile_.size.y;
         column += kBlockColumns) {
      State state;
      Ray ray;
      const Bool lanes = Begin(params_, Pixel{&tile_, corner.x + column, corner.y / kStripRows},
                               params_.first_sample + sample_, state, ray);
      keep(column * kStripRows, count, state, ray, lanes);
      count += std::popcount(lane_bits(lanes));
    }
    // A camera's pixel that wants no sample wants none of the others.
    if ((count == 0 && From == Start::kFromCamera) || ++sample_ == params_.sample_count)
      std::tie(block_, sample_) = std::pair(block_ + 1, 0);
    return count;
  }

  void start_from_anywhere() {
    start_block([&](int /*first*/, int /*count*/, const State& state, const Ray& ray, Bool lanes) SIMD_LAMBDA {
      if (!any_lane(lanes)) return;
      const int end = next_->count;
      next_->states.append(end, state, lanes);
      next_->rays.append(end, ray, lanes);
      next_->lights.store(end, Vec3(0.0F));
      memory_.shadow_rays.store(end, Ray{Vec3(0.0F), Vec3(1.0F), 0.0F});
      next_->count = end + std::popcount(lane_bits(lanes));
    });
  }

  // Camera rays, and the shadow rays from their hits, are coherent, and need no sorting.
  void start_from_camera() {
    int count = 0;
    int end = 0;
    while (end < kBatchRays && has_samples_left()) {
      const int started =
          start_block([&](int offset, int before, const State& state, const Ray& ray, Bool lanes) SIMD_LAMBDA {
            const int first = end + offset;
            current_->states.store(first, state);
            current_->rays.store(first, ray);
            current_->lights.store(first, Vec3(0.0F));
            store_ray(ray, first, batch_, batch_hits_);
            store_compressed(memory_.order + count + before, lane_index() + first, lanes);
          });
      count += started;
      end += started > 0 ? kBlockPixels : 0;
    }
    for (int first = end; first < kBatchRays; first += kLanes)
      store_ray(Ray{Vec3(0.0F), Vec3(1.0F), 0.0F}, first, batch_, batch_hits_);
    if (count == 0) return;
    RayOptions options = ray_options(Query::kClosestHit, Coherence::kCoherent);
    options.cull = Cull::kBackFaces;
    trace(tracer_, options, batch_, batch_hits_);
    for (int first = 0; first < end; first += kLanes) memory_.hits.store(first, load_hit(batch_hits_, first));

    find_groups(end);
    const int start = next_->count;
    step(count);
    if (has_parallel_shadows(start)) connect_coherent(start);
  }

  // Whether the first few that are traced point the same way.
  [[nodiscard]] bool has_parallel_shadows(int start) const {
    for (int first = start; first < next_->count; first += kLanes) {
      const Ray ray = memory_.shadow_rays.load(first);
      const Bool is_traced = first_lanes(next_->count - first) && ray.max_distance > 0.0F;
      if (std::popcount(lane_bits(is_traced)) < kLanes / 2) continue;
      const auto lead = [&](Float value) SIMD_LAMBDA { return as_float(first_lane(as_bits(value), is_traced)); };
      const Vec3 direction(lead(ray.direction.x), lead(ray.direction.y), lead(ray.direction.z));
      return !any_lane(is_traced && dot(ray.direction, direction) < 0.9995F);
    }
    return false;
  }

  void connect_coherent(int start) {
    const int count = next_->count - start;
    for (int first = 0; first < kBatchRays; first += kLanes) {
      Ray ray = memory_.shadow_rays.load(start + first);
      ray.max_distance = select(first_lanes(count - first), ray.max_distance, 0.0F);
      store_ray(ray, first, batch_, batch_hits_);
    }
    trace(tracer_, ray_options(Query::kAnyHit, Coherence::kCoherent), batch_, batch_hits_);
    for (int first = 0; first < count; first += kLanes)
      take_shadow<Query::kAnyHit>(start + first, load_hit(batch_hits_, first));
  }

  template <Query Kind>
  SIMD_INLINE bool take_shadow(int first, const Hit& hit) {
    Connection connection{memory_.shadow_rays.load(first), next_->lights.load(first), memory_.passages.load(first)};
    connection.ray.max_distance = select(first_lanes(next_->count - first), connection.ray.max_distance, 0.0F);
    if (!any_lane(connection.ray.max_distance > 0.0F)) return false;
    const bool goes_on =
        Kind == Query::kAnyHit ? Connect(params_, connection, hit.transmittance) : Pass(params_, connection, hit);
    if constexpr (Kind == Query::kAnyHit) {
      store_lanes(memory_.shadow_rays.row(offsetof(Ray, max_distance)) + first, connection.ray.max_distance);
    } else {
      memory_.shadow_rays.store(first, connection.ray);
      memory_.passages.store(first, connection.passage);
    }
    next_->lights.store(first, connection.light);
    return goes_on;
  }

  // Returns whether any goes on.
  template <Query Kind>
  bool trace_shadows() {
    trace_rows(memory_.shadow_rays, memory_.shadow_hits, Kind);
    bool goes_on = false;
    for (int first = 0; first < next_->count; first += kLanes)
      goes_on |= take_shadow<Kind>(first, memory_.shadow_hits.load(first));
    return goes_on;
  }

  void trace_rows(Rows<Ray>& rays, Rows<Hit>& hits, Query query) {
    const int count = round_up(next_->count, 16);
    std::fill(std::copy_n(rays.row(offsetof(Ray, max_distance)), next_->count, memory_.reach), memory_.reach + count,
              0.0F);
    const auto rows = [&](size_t offset, int axis) { return rays.row(offset + axis * sizeof(Float)); };
    constexpr size_t kOrigin = offsetof(Ray, origin);
    constexpr size_t kDirection = offsetof(Ray, direction);
    trace_stream(tracer_, ray_options(query, Coherence::kScattered),
                 {.count = count,
                  .origin = {rows(kOrigin, 0), rows(kOrigin, 1), rows(kOrigin, 2)},
                  .direction = {rows(kDirection, 0), rows(kDirection, 1), rows(kDirection, 2)},
                  .reach = memory_.reach,
                  .distance = hits.row(offsetof(Hit, distance)),
                  .transmittance = hits.row(offsetof(Hit, transmittance)),
                  .weights = {hits.row(offsetof(Hit, weights)), hits.row(offsetof(Hit, weights) + sizeof(Float))},
                  .part = hits.template row<uint32_t>(offsetof(Hit, part)),
                  .triangle = hits.template row<uint32_t>(offsetof(Hit, triangle))});
  }

  void find_groups(int count) {
    for (int first = 0; first < count; first += kLanes) {
      store_lanes(memory_.groups + first,
                  Group(params_, current_->states.load(first), memory_.hits.load(first), first_lanes(count - first)));
    }
  }

  // Materials that share a bucket only cost a little speed. Paths that read none come last.
  void sort_by_material() {
    constexpr uint32_t kBuckets = 255;
    const int count = current_->count;
    find_groups(count);
    const uint32_t* triangles = memory_.hits.template row<uint32_t>(offsetof(Hit, triangle));
    std::array<uint8_t, kPoolPaths> keys;
    std::array<int, kBuckets + 1> starts{};
    for (int i = 0; i < count; ++i) {
      const bool is_read = memory_.groups[i] != kNoId;
      keys[i] = is_read ? memory_.groups[i] % kBuckets : kBuckets;
      ++starts[keys[i]];
      __builtin_prefetch(tracer_.scene->triangles.items + (is_read ? triangles[i] : 0), 0, 2);
    }
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
    for (int i = 0; i < count; ++i) memory_.order[starts[keys[i]]++] = i;
  }

  SIMD_INLINE void prefetch_vertices(int first, int end) {
    const SceneData& scene = *tracer_.scene;
    for (int i = first; i < end; ++i) {
      const uint32_t part = memory_.hits.template row<uint32_t>(offsetof(Hit, part))[memory_.order[i]];
      if (memory_.groups[memory_.order[i]] == kNoId) return;
      const uvec4 vertices =
          scene.triangles.items[memory_.hits.template row<uint32_t>(offsetof(Hit, triangle))[memory_.order[i]]];
      const Part& data = scene.parts.items[part];
      for (int corner = 0; corner < 3; ++corner) {
        __builtin_prefetch(&scene.vertices.items[size_t{2} * vertices[corner]]);
        if ((data.flags & kPartHasTangents) != 0)
          __builtin_prefetch(&scene.tangents.items[vertices[corner] + data.tangent_offset]);
      }
    }
  }

  // Takes the paths that `order` lists from the current pool to the end of the next.
  __attribute__((noinline)) void step(int count) {
    for (int first = 0; first < count; first += kLanes) {
      prefetch_vertices(first + kLanes, std::min(first + 2 * kLanes, count));
      const Bool lanes = first_lanes(count - first);
      const Int index = select(lanes, load_lanes(memory_.order + first), memory_.order[first]);
      const bool is_run = all_lanes(index == lane_index() + memory_.order[first]);
      const auto read = [&](const auto& rows)
                            SIMD_LAMBDA { return is_run ? rows.load(memory_.order[first]) : rows.gather(index); };
      State state = read(current_->states);
      Ray ray = read(current_->rays);
      Connection connection;
      const Bool kept = Step(params_, Pixel{&tile_, 0, 0}, state, ray, read(memory_.hits), read(current_->lights),
                             hn::GatherIndex(UintTag(), memory_.groups, index.v), lanes, connection);
      const int end = next_->count;
      if (!any_lane(kept)) continue;
      next_->states.append(end, state, kept);
      next_->rays.append(end, ray, kept);
      next_->lights.append(end, connection.light, kept);
      memory_.shadow_rays.append(end, connection.ray, kept);
      memory_.passages.append(end, connection.passage, kept);
      next_->count = end + std::popcount(lane_bits(kept));
    }
  }

  const Params params_;
  const Tile tile_;
  Tracer& tracer_;
  Memory<State>& memory_;
  Pool<State>* current_ = &memory_.pools[0];
  Pool<State>* next_ = &memory_.pools[1];
  int block_ = 0;
  int sample_ = 0;
  RayBatch batch_;
  HitBatch batch_hits_;
};

#define RUN_PATH_KERNEL(kernel, Params, State, from)                                                       \
  void run(const Params& params, const Tile& tile, Worker& worker) {                                       \
    Wavefront<Params, State, Start::from, kernel##_begin, kernel##_group, kernel##_step, kernel##_connect, \
              kernel##_pass>(params, tile, worker)                                                         \
        .run();                                                                                            \
  }

SIMD_END
