// The world-space cache of lit surfaces (after Binder et al., "Massively Parallel Path Space Filtering").
#ifndef SVETLO_KERNELS_SURFACE_CACHE_H
#define SVETLO_KERNELS_SURFACE_CACHE_H

#include "kernels/packing.h"
#include "kernels/params/indirect.h"
#include "kernels/sequence.h"

KERNELS_BEGIN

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

// Sizes go in powers of 2. The way that a surface faces is part of the key, which keeps the two sides of a wall apart. So
// is the way that the ray came, which does the same for a floor that runs on under the wall.
KERNEL Uint cell_key(IN(SurfaceCache) cache, IN(Arrival) a, Float size, uint kind) {
  Uint exponent = as_bits(size * (1.4142f * cache.per_unit)) >> 23;
  // Walls tend to lie at round numbers, where they would fill two cells.
  Vec3 place = clamp((a.point - cache.centre) * (as_float((254u - exponent) << 23) * cache.per_unit) + 0.137f, -4e6f, 4e6f);
  Vec3 size_of = abs(a.normal) * vec3(1.0f, 1.03f, 1.06f);
  Bool is_x = size_of.x == max_component(size_of);
  Bool is_y = !is_x && size_of.y >= size_of.z;
  Vec3 way = select(is_x, Vec3(a.normal.x, a.direction.y, a.direction.z),
                    select(is_y, Vec3(a.direction.x, a.normal.y, a.direction.z), Vec3(a.direction.x, a.direction.y, a.normal.z)));
  Uint sides = flag_if(is_x, 1u) | flag_if(is_y, 2u) | flag_if(way.x < 0.0f, 4u) | flag_if(way.y < 0.0f, 8u) |
               flag_if(way.z < 0.0f, 16u);
  Uint mixed = Uint(round_to_int(place.x)) * 0x8DA6B343u + Uint(round_to_int(place.y)) * 0xD8163841u +
               Uint(round_to_int(place.z)) * 0xCB1AB31Fu + ((exponent << 6) | sides | (kind << 5)) * 0x9E3779B9u;
  return max(hash(mixed), 1u);
}

KERNEL Float fine_size(IN(SurfaceCache) cache, IN(Arrival) a) {
  return max(cell_size(cache, a.point), a.travelled * cache.cell_angle);
}

KERNEL Uint fine_key(IN(SurfaceCache) cache, IN(Arrival) a) { return cell_key(cache, a, fine_size(cache, a), 0u); }

KERNEL Uint coarse_key(IN(SurfaceCache) cache, IN(Arrival) a) {
  return cell_key(cache, a, cell_size(cache, a.point) * cache.coarseness, 1u);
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
              select(is_found, as_float(select(is_first, first.w, second.w)), 0.0f));
}

// What a surface sends back along a ray, without sampled emission. Where no walk has been, it is 0 and w
// is 1.
KERNEL Vec4 cached_radiance(IN(SurfaceCache) cache, Pixel at, IN(Arrival) a, Bool lanes) {
  Cell fine = find_cell(cache, at, fine_key(cache, a));
  Uint word = select(fine.is_found, fine.radiance, 0u);
  Bool is_missing = lanes && !fine.is_found;
  if (any_lane(is_missing)) {
    Cell coarse = find_cell(cache, at, coarse_key(cache, a));
    word = select(coarse.is_found && !fine.is_found, coarse.radiance, word);
    is_missing = is_missing && !coarse.is_found;
  }
  return Vec4(unpack_radiance(select(lanes, word, 0u)), select(is_missing, 1.0f, 0.0f));
}

// For a surface in plain view, so noise would show: a fine cell counts only as far as it has samples. In w is
// the share that no cell knows.
KERNEL Vec4 cached_ambient(IN(SurfaceCache) cache, Pixel at, IN(Arrival) a, IN(Vec2) u) {
  // Over a pixel's samples, moving the point about blends the cells.
  Arrival moved = a;
  moved.point += around(a.normal, Vec3(u.x - 0.5f, u.y - 0.5f, 0.0f)) * fine_size(cache, a);
  Cell coarse = find_cell(cache, at, coarse_key(cache, moved));
  Cell fine = find_cell(cache, at, fine_key(cache, moved));
  if (any_lane(!coarse.is_found)) {
    Cell unmoved = find_cell(cache, at, coarse_key(cache, a));
    coarse.ambient = select(coarse.is_found, coarse.ambient, unmoved.ambient);
    coarse.is_found = coarse.is_found || unmoved.is_found;
  }
  return mix(select(coarse.is_found, Vec4(unpack_radiance(coarse.ambient), 0.0f), Vec4(Vec3(0.0f), 1.0f)),
             Vec4(unpack_radiance(select(fine.is_found, fine.ambient, 0u)), 0.0f), fine.weight / (fine.weight + 24.0f));
}

KERNELS_END
#endif
