#include "geometry/twins.h"

#include <algorithm>
#include <atomic>
#include <bit>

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

// Twins differ only in the lowest bit.
uint64_t key_of(const Geometry& geometry, uint32_t triangle, uint64_t space) {
  std::array<uint64_t, 3> corners{};
  for (int i = 0; i < 3; ++i) {
    const glm::uvec3 bits = glm::floatBitsToUint(geometry.corner(triangle, i) + 0.0F);
    corners[i] = mix((uint64_t{bits.x} << 32 | bits.y) + bits.z * 0x9E3779B97F4A7C15);
  }
  const bool is_rising = (corners[0] < corners[1]) != ((corners[1] < corners[2]) != (corners[2] < corners[0]));
  return mix(corners[0] + corners[1] + corners[2] + space) << 1 | (is_rising ? 1 : 0);
}

struct Suspect {
  uint64_t key;
  uint32_t triangle;
  uint32_t shape;
};

// A Bloom filter clears nearly all of an ordinary mesh, for much less than sorting it would cost.
std::vector<Suspect> find_suspects(const Geometry& geometry, std::span<const Run> runs, ThreadPool& pool) {
  std::vector<std::atomic<uint64_t>> filter(geometry.triangles.size() / 4 + 1);
  const auto word_of = [&](uint64_t key) -> auto& { return filter[(key >> 32) * filter.size() >> 32]; };
  const auto bits_of = [](uint64_t key) {
    return uint64_t{1} << (key & 63) | uint64_t{1} << ((key >> 6 ^ key) & 63) | uint64_t{1} << ((key >> 12 ^ key) & 63);
  };
  RawArray<uint64_t> keys(geometry.triangles.size());
  pool.for_each(runs.size(), [&](size_t index) {
    constexpr uint32_t kLead = 16;
    const Range range = runs[index].triangles;
    for (uint32_t triangle = range.first; triangle < range.end() + kLead; ++triangle) {
      if (triangle < range.end())
        __builtin_prefetch(&word_of(keys[triangle] = key_of(geometry, triangle, runs[index].space)));
      if (triangle >= range.first + kLead)
        word_of(keys[triangle - kLead]).fetch_or(bits_of(keys[triangle - kLead]), std::memory_order_relaxed);
    }
  });
  std::vector<std::vector<Suspect>> found(runs.size());
  pool.for_each(runs.size(), [&](size_t index) {
    for (uint32_t triangle = runs[index].triangles.first; triangle < runs[index].triangles.end(); ++triangle) {
      const uint64_t twin = keys[triangle] ^ 1;
      if ((bits_of(twin) & ~word_of(twin).load(std::memory_order_relaxed)) == 0)
        found[index].push_back({keys[triangle], triangle, runs[index].shape});
    }
  });
  std::vector<Suspect> suspects;
  for (const std::vector<Suspect>& some : found) suspects.insert(suspects.end(), some.begin(), some.end());
  return suspects;
}

}  // namespace

void mark_twins(const Model& model, Geometry& geometry, ThreadPool& pool) {
  std::vector<Suspect> suspects = find_suspects(geometry, list_runs(model, geometry), pool);
  std::ranges::sort(suspects, {}, &Suspect::key);
  for (auto first = suspects.begin(); first != suspects.end();) {
    const auto end =
        std::find_if(first, suspects.end(), [&](const Suspect& other) { return other.key >> 1 != first->key >> 1; });
    if (first->key != std::prev(end)->key) {
      for (const Suspect& twin : std::span(first, end)) {
        geometry.triangles[twin.triangle].w = 1;
        geometry.cluster_corners[twin.triangle] |= kCornersOfTwin;
        geometry.shapes[twin.shape].part.flags |= kPartHasTwins;
      }
    }
    first = end;
  }
}

}  // namespace svetlo
