// From a mesh's vertices to fixed-point corners on the picture.
#ifndef SVETLO_KERNELS_CLIP_H
#define SVETLO_KERNELS_CLIP_H

#include "kernels/params/raster.h"
#include "kernels/view.h"

KERNELS_BEGIN

// Triangles are clipped this many pixels from the picture's centre. Differences of fixed-point coordinates then have
// 23 bits, and an edge function changes by less than 2^30 over 64x64 pixels.
const float kGuardBand = 16000.0f;
// Inside it by more than rounding, so that the clipper leaves alone every vertex that passes `snap_vertex`.
const float kUnclippedBand = 0.95f * kGuardBand;

// The values of a Projection's rows.
KERNEL Vec4 project_point(IN(Projection) rows, IN(Vec3) point) {
  return Vec4(apply_row(rows.x, point), apply_row(rows.y, point), apply_row(rows.w, point),
              apply_row(rows.depth, point));
}

// A ScreenVertex's words, and then whether it needs clipping.
KERNEL UVec4 snap_vertex(IN(Vec4) rows, IN(Frustum) frustum) {
  Float inverse = 1.0f / rows.z;
  Bool fits = rows.w >= frustum.near && max(abs(rows.x), abs(rows.y)) <= rows.z * kUnclippedBand;
  return UVec4(Uint(round_to_int(rows.x * inverse * float(kSubpixels))),
               Uint(round_to_int(rows.y * inverse * float(kSubpixels))),
               as_bits(frustum.is_perspective != 0u ? inverse : -rows.w), flag_if(!fits, 1u));
}

// Twice the area between snapped vertices. With y down, a counter-clockwise triangle's is negative.
KERNEL Float snapped_area(IN(UVec4) a, IN(UVec4) b, IN(UVec4) c) {
  Int x1 = Int(b.x - a.x);
  Int y1 = Int(b.y - a.y);
  Int x2 = Int(c.x - a.x);
  Int y2 = Int(c.y - a.y);
  // Where the float is too small to be sure of its sign, the wrapped integer is exact.
  Float rough = Float(x1) * Float(y2) - Float(x2) * Float(y1);
  return select(abs(rough) < 1073741824.0f, Float(x1 * y2 - x2 * y1), rough);
}

KERNEL Bool faces_camera(Float area, uint part_flags, Uint corners) {
  Bool is_front = (part_flags & kPartMirrored) != 0u ? area > 0.0f : area < 0.0f;
  if ((part_flags & kPartDoubleSided) == 0u) return is_front;
  return is_front || (area != 0.0f && (corners & kCornersOfTwin) == 0u);
}

// In fixed-point pixels from the picture's centre.
struct ScreenVertex {
  int x;
  int y;
  float key;
};

struct ClipVertex {
  dvec4 rows;
  ScreenVertex screen;  // valid if the vertex needs no clipping
};

// Five planes add at most five corners.
const int kMaxClippedCorners = 8;

struct ClippedPolygon {
  ClipVertex corners[kMaxClippedCorners];
  int count;
};

KERNEL double distance_inside(int plane, IN(dvec4) rows, IN(Frustum) frustum) {
  if (plane == 0) return rows.w - frustum.near;
  double coordinate = plane < 3 ? rows.x : rows.y;
  return kGuardBand * rows.z + (plane % 2 == 0 ? coordinate : -coordinate);
}

// Always from the inside out, so that the neighbour, which walks the edge the other way, rounds alike.
KERNEL ClipVertex cut_edge(int plane, IN(dvec4) inside, IN(dvec4) outside, IN(Frustum) frustum) {
  double distance = distance_inside(plane, inside, frustum);
  dvec4 rows = inside + (outside - inside) * (distance / (distance - distance_inside(plane, outside, frustum)));
  // A point on the near plane may lie far outside the guard band until a later plane cuts it off.
  dvec2 place = roundEven(clamp(dvec2(rows) / rows.z, double(-kGuardBand), double(kGuardBand)) * double(kSubpixels));
  return ClipVertex(
      rows, ScreenVertex(int(place.x), int(place.y), float(frustum.is_perspective != 0u ? 1.0 / rows.w : -rows.w)));
}

// Clips to the near plane and the guard band. Triangles that share an edge get the same points on it.
LARGE_KERNEL void clip_polygon(INOUT(ClippedPolygon) polygon, IN(Frustum) frustum) {
  for (int plane = 0; plane < 5 && polygon.count > 0; ++plane) {
    ClippedPolygon old = polygon;
    polygon.count = 0;
    for (int i = 0; i < old.count; ++i) {
      IN(dvec4) from = old.corners[i].rows;
      IN(dvec4) to = old.corners[i + 1 < old.count ? i + 1 : 0].rows;
      bool is_inside = distance_inside(plane, from, frustum) >= 0.0;
      if (is_inside && polygon.count < kMaxClippedCorners) polygon.corners[polygon.count++] = old.corners[i];
      if (is_inside == (distance_inside(plane, to, frustum) >= 0.0) || polygon.count == kMaxClippedCorners) continue;
      polygon.corners[polygon.count++] = cut_edge(plane, is_inside ? from : to, is_inside ? to : from, frustum);
    }
  }
}

KERNELS_END
#endif
