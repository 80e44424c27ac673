// Finding a pixel on a triangle, and interpolating over it.
#ifndef SVETLO_KERNELS_TRIANGLE_H
#define SVETLO_KERNELS_TRIANGLE_H

#include "kernels/view.h"

KERNELS_BEGIN

// A triangle's vertices: their indices, and what every user needs of them.
struct Corners {
  UVec4 indices;
  Vec4Pair a;  // position and u; normal and v
  Vec4Pair b;
  Vec4Pair c;
};

KERNEL Corners fetch_corners(IN(SceneData) scene, Uint triangle) {
  BUFFER(vec4) list = scene.vertices;
  // One triangle in every lane takes loads in place of gathers.
  uint first = first_lane(triangle);
  if (all_lanes(triangle == first)) {
    IN(uvec4) v = scene.triangles.items[first];
    return Corners(UVec4(v.x, v.y, v.z, v.w), Vec4Pair(list.items[2u * v.x], list.items[2u * v.x + 1u]),
                   Vec4Pair(list.items[2u * v.y], list.items[2u * v.y + 1u]),
                   Vec4Pair(list.items[2u * v.z], list.items[2u * v.z + 1u]));
  }
  UVec4 v = fetch(scene.triangles, triangle);
  return Corners(v, fetch_pair(list, v.x << 1), fetch_pair(list, v.y << 1), fetch_pair(list, v.z << 1));
}

// A value at corner a, and its change towards b and c.
struct Ramp2 {
  Vec2 origin;
  Vec2 to_b;
  Vec2 to_c;
};

KERNEL Ramp2 make_ramp(IN(Vec2) a, IN(Vec2) b, IN(Vec2) c) { return Ramp2(a, b - a, c - a); }
KERNEL Vec2 change_along(IN(Ramp2) ramp, IN(Vec2) weights) { return ramp.to_b * weights.x + ramp.to_c * weights.y; }
KERNEL Vec2 value_at(IN(Ramp2) ramp, IN(Vec2) weights) {
  return ramp.to_b * weights.x + (ramp.to_c * weights.y + ramp.origin);
}

KERNEL Ramp2 first_uvs(IN(Corners) corners) {
  return make_ramp(Vec2(corners.a.first.w, corners.a.second.w), Vec2(corners.b.first.w, corners.b.second.w),
                   Vec2(corners.c.first.w, corners.c.second.w));
}

// An optional attribute at the three corners. A stream's first element is the default, for lanes that lack it.
struct Attribute {
  Vec4 a;
  Vec4 b;
  Vec4 c;
};

KERNEL Attribute fetch_attribute(BUFFER(vec4) stream, IN(Corners) corners, Uint offset, Bool exists) {
  return Attribute(fetch(stream, select(exists, corners.indices.x + offset, 0u)),
                   fetch(stream, select(exists, corners.indices.y + offset, 0u)),
                   fetch(stream, select(exists, corners.indices.z + offset, 0u)));
}

KERNEL Ramp2 second_uvs(IN(Attribute) uvs) {
  return make_ramp(Vec2(uvs.a.x, uvs.a.y), Vec2(uvs.b.x, uvs.b.y), Vec2(uvs.c.x, uvs.c.y));
}

KERNEL Vec2 map_change(IN(TextureLayer) layer, IN(Vec2) uv) {
  return Vec2(uv.x * layer.to_u.x + uv.y * layer.to_u.y, uv.x * layer.to_v.x + uv.y * layer.to_v.y);
}

KERNEL Vec2 map_uv(IN(TextureLayer) layer, IN(Vec2) uv) {
  return map_change(layer, uv) + vec2(layer.to_u.z, layer.to_v.z);
}

// Edge functions in homogeneous coordinates (Olano and Greer, 1997): perspective-correct, with exact derivatives, and
// valid for corners behind the eye. Each is linear in (x, y, 1), in pixels from an anchor.
struct EdgeFunctions {
  Vec3 b;  // over `sum`, the weight of corner b
  Vec3 c;
  Vec3 sum;
  Float winding;  // negative if the corners run counter-clockwise
};

KERNEL Vec3 seen_from(IN(Vec2) anchor, IN(Vec4) row_x, IN(Vec4) row_y, IN(Vec4) row_w, IN(Vec4) position) {
  Float w = apply_row(row_w, Vec3(position));
  return Vec3(apply_row(row_x, Vec3(position)) - anchor.x * w, apply_row(row_y, Vec3(position)) - anchor.y * w, w);
}

// The rows are a Projection's. The anchor must be near the pixels, or small triangles lose their precision.
KERNEL EdgeFunctions edge_functions(IN(Vec2) anchor, IN(Vec4) row_x, IN(Vec4) row_y, IN(Vec4) row_w,
                                    IN(Corners) corners) {
  Vec3 a = seen_from(anchor, row_x, row_y, row_w, corners.a.first);
  Vec3 to_b = seen_from(anchor, row_x, row_y, row_w, corners.b.first) - a;
  Vec3 to_c = seen_from(anchor, row_x, row_y, row_w, corners.c.first) - a;
  Vec3 sum = cross(to_b, to_c);
  return EdgeFunctions(cross(to_c, a), cross(a, to_b), sum, dot(a, sum));
}

// The weights of corners b and c, and how they change from one pixel to the next.
struct Spot {
  // The rasteriser snaps corners, so a sample may lie just outside its triangle, and far outside one seen edge-on.
  Vec2 unclamped;
  Vec2 weights;
  Vec2 per_x;
  Vec2 per_y;
};

KERNEL Float edge_at(IN(Vec3) edge, IN(Vec2) offset) { return fma(edge.x, offset.x, fma(edge.y, offset.y, edge.z)); }

KERNEL Spot locate(IN(EdgeFunctions) edges, IN(Vec2) offset) {
  Float sum = edge_at(edges.sum, offset);
  Float inverse = 1.0f / copy_sign(max(abs(sum), kTiny), sum);
  Vec2 unclamped = Vec2(edge_at(edges.b, offset), edge_at(edges.c, offset)) * inverse;
  Vec2 weights = clamp(unclamped, 0.0f, 1.0f);
  return Spot(unclamped, weights, (Vec2(edges.b.x, edges.c.x) - weights * edges.sum.x) * inverse,
              (Vec2(edges.b.y, edges.c.y) - weights * edges.sum.y) * inverse);
}

KERNELS_END
#endif
