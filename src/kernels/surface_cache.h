// The world-space cache of lit surfaces (after Binder et al., "Massively Parallel Path Space Filtering").
#ifndef SVETLO_KERNELS_SURFACE_CACHE_H
#define SVETLO_KERNELS_SURFACE_CACHE_H

#include "kernels/packing.h"
#include "kernels/params/indirect.h"
#include "kernels/plane.h"
#include "kernels/sequence.h"

KERNELS_BEGIN

// Far along a ray, cells are larger: they look this wide from its origin.
const float kCellAngle = 0.06f;
const float kNearCells = 8.0f;

// Where a ray ended.
struct Arrival {
  Vec3 point;
  Vec3 normal;  // the triangle's, on the ray's side
  Vec3 direction;
  Float travelled;
};

KERNEL Float cell_size(IN(SurfaceCache) cache, IN(Vec3) point) {
  Vec3 offset = point - cache.eye;
  Float distance = sqrt(dot(offset, offset));
  return max(clamp(distance * cache.size_growth + cache.size_at_eye, cache.min_size, cache.max_size),
             distance * cache.min_growth);
}

// Sizes go in powers of 2. The way that a surface faces is part of the key, which keeps the two sides of a wall apart.
// So are the way that the ray came and whether it came from near, which do the same for a floor that runs on under it.
KERNEL Uint cell_key(IN(SurfaceCache) cache, IN(Arrival) a, int level) {
  Float least = cell_size(cache, a.point);
  Float size = level == 0 ? max(least, a.travelled * kCellAngle) : least * (level == 1 ? 3.0f : 10.0f);
  Bool is_near = a.travelled < (level < 2 ? kNearCells : 0.0f) * least;
  Uint exponent = as_bits(size * (1.4142f * cache.per_unit)) >> 23;
  // Walls tend to lie at round numbers, where they would fill two cells.
  Vec3 place =
      clamp((a.point - cache.centre) * (as_float((254u - exponent) << 23) * cache.per_unit) + 0.137f, -4e6f, 4e6f);
  Vec3 size_of = abs(a.normal) * vec3(1.0f, 1.03f, 1.06f);
  Bool is_x = size_of.x == max_component(size_of);
  Bool is_y = !is_x && size_of.y >= size_of.z;
  Vec3 way = select(
      is_x, Vec3(a.normal.x, a.direction.y, a.direction.z),
      select(is_y, Vec3(a.direction.x, a.normal.y, a.direction.z), Vec3(a.direction.x, a.direction.y, a.normal.z)));
  Uint sides = flag_if(is_x, 1u) | flag_if(is_y, 2u) | flag_if(way.x < 0.0f, 4u) | flag_if(way.y < 0.0f, 8u) |
               flag_if(way.z < 0.0f, 16u) | flag_if(is_near, 32u);
  Uint mixed = Uint(round_to_int(place.x)) * 0x8DA6B343u + Uint(round_to_int(place.y)) * 0xD8163841u +
               Uint(round_to_int(place.z)) * 0xCB1AB31Fu + ((exponent << 8) | sides | uint(level << 6)) * 0x9E3779B9u;
  return max(hash(mixed), 1u);
}

// A key lives in one of two slots.
struct Cell {
  Uint slot;  // where it is, or could go
  Bool is_found;
  Bool has_room;
  Uint radiance;
  Uint ambient;
  Float weight;
};

KERNEL Cell find_cell(IN(SurfaceCache) cache, Pixel at, Uint key) {
  Uint slot = key & cache.slot_mask;
  UVec4 first = fetch_record(cache.records, at, slot);
  UVec4 second = fetch_record(cache.records, at, slot ^ 1u);
  Bool is_first = first.x == key;
  Bool is_found = is_first || second.x == key;
  Bool takes_first = is_first || (!is_found && first.x == 0u);
  return Cell(select(takes_first, slot, slot ^ 1u), is_found, first.x == 0u || second.x == 0u,
              select(is_first, first.y, second.y), select(is_first, first.z, second.z),
              select(is_found, unpack_pair(select(is_first, first.w, second.w)).y, 0.0f));
}

// What a surface sends back along a ray, without sampled emission. Where no walk has been, it is 0 and w
// is 1.
KERNEL Vec4 cached_radiance(IN(SurfaceCache) cache, Pixel at, IN(Arrival) a, Bool lanes) {
  Uint word = 0u;
  Bool is_missing = lanes;
  for (int level = 0; level < kCacheLevels && any_lane(is_missing); ++level) {
    Cell cell = find_cell(cache, at, cell_key(cache, a, level));
    word = select(is_missing && cell.is_found, cell.radiance, word);
    is_missing = is_missing && !cell.is_found;
  }
  return Vec4(unpack_radiance(word), select(is_missing, 1.0f, 0.0f));
}

// For a surface in plain view, where noise would show: a cell counts only as far as it has samples. In w is the share
// that no cell knows.
KERNEL Vec4 cached_ambient(IN(SurfaceCache) cache, Pixel at, IN(Arrival) a, IN(Vec2) u) {
  // Over a pixel's samples, moving the point about blends the cells.
  Arrival moved = a;
  moved.point += around(a.normal, Vec3(u.x - 0.5f, u.y - 0.5f, 0.0f)) * (3.0f * cell_size(cache, a.point));
  Cell wide = find_cell(cache, at, cell_key(cache, a, 2));
  Vec4 known = mix(Vec4(unpack_radiance(select(wide.is_found, wide.ambient, 0u)), 0.0f), Vec4(Vec3(0.0f), 1.0f),
                   bell(0.1f * wide.weight * wide.weight));
  Cell narrow = find_cell(cache, at, cell_key(cache, moved, 1));
  return mix(known, Vec4(unpack_radiance(select(narrow.is_found, narrow.ambient, 0u)), 0.0f),
             square(narrow.weight) / (square(narrow.weight) + 64.0f));
}

KERNELS_END
#endif
