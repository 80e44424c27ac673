#include "geometry/twins.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <ranges>

namespace svetlo {
namespace {

constexpr uint32_t kGrain = 16384;

// The finaliser of Steele, Lea and Flood's SplitMix.
uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

struct Run {
  uint32_t shape;
  Range triangles;
  uint64_t space;
};

// Twins must be in one mesh, or in meshes that are each placed once, in the same way.
std::vector<uint64_t> spaces_of_meshes(const Model& model) {
  std::vector<uint64_t> spaces(model.meshes.size());
  std::vector<uint32_t> uses(model.meshes.size());
  for (const Instance& instance : model.instances) {
    uint64_t& space = spaces[instance.mesh] = mix(instance.mesh + 1);
    if (uses[instance.mesh]++ > 0 || !model.rigs.empty() || !instance.is_visible) continue;
    space = instance.ray_mask;
    for (int i = 0; i < 16; ++i) space = mix(space + std::bit_cast<uint64_t>(instance.world_from_mesh[i / 4][i % 4]));
  }
  return spaces;
}

// Glass is left alone: where two solids touch, a ray leaves one and enters the other. So are deformed copies.
std::vector<Run> list_runs(const Model& model, const Geometry& geometry) {
  const std::vector<uint64_t> spaces = spaces_of_meshes(model);
  const size_t plain_count = geometry.deformed.empty() ? geometry.shapes.size() : geometry.deformed[0].shapes.first;
  std::vector<Run> runs;
  for (uint32_t index = 0; index < plain_count; ++index) {
    const Shape& shape = geometry.shapes[index];
    if ((shape.part.flags & kPartGlass) != 0) continue;
    const uint64_t space = spaces[shape.mesh] + (shape.part.flags & (kPartMasked | kPartBlended));
    for (uint32_t first = shape.triangles.first; first < shape.triangles.end(); first += kGrain)
      runs.push_back({index, {first, std::min(kGrain, shape.triangles.end() - first)}, space});
  }
  return runs;
}

// One for each edge, made of its ends and of the way that the triangle lies from it. Where another triangle is folded
// back on this one, their keys differ only in the lowest bit.
using Keys = std::array<uint64_t, 3>;

Keys keys_of(const Geometry& geometry, uint32_t triangle, uint64_t space) {
  constexpr float kSteps = 16;
  std::array<vec3, 3> points{};
  std::array<uint64_t, 3> names{};
  for (int i = 0; i < 3; ++i) {
    points[i] = geometry.corner(triangle, i) + 0.0F;
    const glm::uvec3 bits = glm::floatBitsToUint(points[i]);
    names[i] = mix((uint64_t{bits.x} << 32 | bits.y) + bits.z * 0x9E3779B97F4A7C15);
  }
  const auto rescaled = [](const vec3& v) { return v / std::max(largest(glm::abs(v)), 1e-37F); };
  const vec3 normal = rescaled(glm::cross(rescaled(points[1] - points[0]), points[2] - points[0]));
  Keys keys{};
  for (int from = 0, to = 1; from < 3; ++from, to = (to + 1) % 3) {
    // The odd offset keeps the usual slopes away from where rounding would decide.
    const glm::uvec3 way(rescaled(glm::cross(normal, points[to] - points[from])) * kSteps + (kSteps + 0.43F));
    keys[from] = mix(names[from] + names[to] + space + (way.x << 16 | way.y << 8 | way.z)) << 1 |
                 (names[from] < names[to] ? 1 : 0);
  }
  return keys;
}

struct Suspect {
  Keys keys;
  uint32_t triangle;
  uint32_t shape;
};

// Two edges are enough: the two sides of a quad may be split along different diagonals.
bool is_folded(const Keys& keys, const auto& is_known) {
  return std::ranges::count_if(keys, [&](uint64_t key) { return is_known(key ^ 1); }) >= 2;
}

// A Bloom filter, which clears nearly all of an ordinary mesh for much less than sorting it would cost.
class KeyFilter {
 public:
  explicit KeyFilter(size_t triangles) : words_(triangles / 2 + 1) {}

  void prefetch(uint64_t key) { __builtin_prefetch(&word_of(key)); }
  void add(uint64_t key) { word_of(key).fetch_or(bits_of(key), std::memory_order_relaxed); }
  bool may_hold(uint64_t key) { return (bits_of(key) & ~word_of(key).load(std::memory_order_relaxed)) == 0; }

 private:
  std::atomic<uint64_t>& word_of(uint64_t key) { return words_[(key >> 32) * words_.size() >> 32]; }
  static uint64_t bits_of(uint64_t key) {
    return uint64_t{1} << (key & 63) | uint64_t{1} << ((key >> 6 ^ key) & 63) | uint64_t{1} << ((key >> 12 ^ key) & 63);
  }

  std::vector<std::atomic<uint64_t>> words_;
};

// Calls `visit(run's index, triangle, keys)`, a little after the keys' words were asked for.
void for_each_triangle(const Geometry& geometry, std::span<const Run> runs, KeyFilter& filter, ThreadPool& pool,
                       const auto& visit) {
  pool.for_each(runs.size(), [&](size_t index) {
    constexpr uint32_t kLead = 8;
    std::array<Keys, kLead> waiting{};
    const Range range = runs[index].triangles;
    for (uint32_t triangle = range.first; triangle < range.end() + kLead; ++triangle) {
      Keys& keys = waiting[triangle % kLead];
      if (triangle >= range.first + kLead) visit(index, triangle - kLead, keys);
      if (triangle >= range.end()) continue;
      keys = keys_of(geometry, triangle, runs[index].space);
      for (const uint64_t key : keys) filter.prefetch(key);
    }
  });
}

}  // namespace

void mark_twins(const Model& model, Geometry& geometry, ThreadPool& pool) {
  const std::vector<Run> runs = list_runs(model, geometry);
  KeyFilter filter(geometry.triangles.size());
  for_each_triangle(geometry, runs, filter, pool, [&](size_t, uint32_t, const Keys& keys) {
    for (const uint64_t key : keys) filter.add(key);
  });
  std::vector<std::vector<Suspect>> suspects(runs.size());
  for_each_triangle(geometry, runs, filter, pool, [&](size_t run, uint32_t triangle, const Keys& keys) {
    if (is_folded(keys, [&](uint64_t key) { return filter.may_hold(key); }))
      suspects[run].push_back({keys, triangle, runs[run].shape});
  });

  std::vector<uint64_t> known;
  for (const Suspect& suspect : suspects | std::views::join)
    known.insert(known.end(), suspect.keys.begin(), suspect.keys.end());
  std::ranges::sort(known);
  for (const Suspect& suspect : suspects | std::views::join) {
    if (!is_folded(suspect.keys, [&](uint64_t key) { return std::ranges::binary_search(known, key); })) continue;
    geometry.triangles[suspect.triangle].w = 1;
    geometry.cluster_corners[suspect.triangle] |= kCornersOfTwin;
    geometry.shapes[suspect.shape].part.flags |= kPartHasTwins;
  }
}

}  // namespace svetlo
