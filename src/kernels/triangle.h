// Finding a pixel on a triangle, and interpolating over it.
#ifndef SVETLO_KERNELS_TRIANGLE_H
#define SVETLO_KERNELS_TRIANGLE_H

#include "kernels/view.h"

KERNELS_BEGIN

// A triangle's vertices, and the part of them that every user needs.
struct Corners {
  Uint a;
  Uint b;
  Uint c;
  Vec4 position_u_a;
  Vec4 position_u_b;
  Vec4 position_u_c;
  Vec4 normal_v_a;
  Vec4 normal_v_b;
  Vec4 normal_v_c;
};

KERNEL Corners fetch_corners(IN(SceneData) scene, Uint triangle) {
  // Most blocks of pixels lie in one triangle, which takes loads in place of gathers.
  uint first = first_lane(triangle);
  if (all_lanes(triangle == first)) {
    IN(uvec4) one = scene.triangles.items[first];
    BUFFER(vec4) list = scene.vertices;
    return Corners(one.x, one.y, one.z, list.items[2u * one.x], list.items[2u * one.y], list.items[2u * one.z],
                   list.items[2u * one.x + 1u], list.items[2u * one.y + 1u], list.items[2u * one.z + 1u]);
  }
  UVec4 v = fetch(scene.triangles, triangle);
  Uint a = v.x << 1;
  Uint b = v.y << 1;
  Uint c = v.z << 1;
  return Corners(v.x, v.y, v.z, fetch(scene.vertices, a), fetch(scene.vertices, b), fetch(scene.vertices, c),
                 fetch(scene.vertices, a + 1u), fetch(scene.vertices, b + 1u), fetch(scene.vertices, c + 1u));
}

// The weights of corners b and c, and how they change from one pixel to the next.
struct Spot {
  Vec2 weights;
  Vec2 per_x;
  Vec2 per_y;
  Float depth;
};

// Homogeneous picture coordinates, with the sample at the origin.
KERNEL Vec3 seen_from(IN(Vec2) position, IN(Projection) projection, IN(Vec3) point) {
  Float w = apply_row(projection.w, point);
  return Vec3(apply_row(projection.x, point) - position.x * w, apply_row(projection.y, point) - position.y * w, w);
}

// Edge functions in homogeneous coordinates (Olano and Greer, 1997): perspective-correct, with exact derivatives, and
// valid for corners behind the eye.
KERNEL Spot locate(IN(Projection) projection, IN(Corners) corners, IN(Vec2) position) {
  Vec3 a = seen_from(position, projection, Vec3(corners.position_u_a));
  Vec3 b = seen_from(position, projection, Vec3(corners.position_u_b));
  Vec3 c = seen_from(position, projection, Vec3(corners.position_u_c));
  Vec3 edge_b = cross(c - a, a);
  Vec3 edge_c = cross(a, b - a);
  Vec3 sum = cross(b - a, c - a);
  Float inverse = 1.0f / copy_sign(max(abs(sum.z), kTiny), sum.z);

  // The rasteriser snaps corners, so the sample may lie just outside the triangle, and far outside one seen edge-on.
  Vec2 weights = clamp(Vec2(edge_b.z, edge_c.z) * inverse, -1.0f, 2.0f);
  Float depth_a = apply_row(projection.depth, Vec3(corners.position_u_a));
  Float depth_b = apply_row(projection.depth, Vec3(corners.position_u_b));
  Float depth_c = apply_row(projection.depth, Vec3(corners.position_u_c));
  Float depth = depth_a + (depth_b - depth_a) * weights.x + (depth_c - depth_a) * weights.y;
  depth = clamp(depth, min(depth_a, min(depth_b, depth_c)), max(depth_a, max(depth_b, depth_c)));
  weights = clamp(weights, 0.0f, 1.0f);
  return Spot(weights, (Vec2(edge_b.x, edge_c.x) - weights * sum.x) * inverse,
              (Vec2(edge_b.y, edge_c.y) - weights * sum.y) * inverse, max(depth, kTiny));
}

KERNEL Vec4 interpolate(IN(Vec4) a, IN(Vec4) b, IN(Vec4) c, IN(Vec2) weights) {
  return a + (b - a) * weights.x + (c - a) * weights.y;
}

KERNEL Vec4 interpolate_stream(BUFFER(vec4) stream, uint offset, IN(Corners) corners, IN(Vec2) weights) {
  return interpolate(fetch(stream, corners.a + offset), fetch(stream, corners.b + offset),
                     fetch(stream, corners.c + offset), weights);
}

// Texture coordinates at corner a, and their change towards b and c.
struct UvFrame {
  Vec2 origin;
  Vec2 to_b;
  Vec2 to_c;
};

KERNEL Vec2 map_step(IN(TextureLayer) layer, IN(Vec2) uv) {
  return Vec2(uv.x * layer.to_u.x + uv.y * layer.to_u.y, uv.x * layer.to_v.x + uv.y * layer.to_v.y);
}

KERNEL Vec2 fetch_second_uv(IN(SceneData) scene, IN(Part) part, Uint vertex) {
  if ((part.flags & kPartHasSecondUvs) == 0u) return Vec2(0.0f);
  Vec4 uv = fetch(scene.second_uvs, vertex + part.second_uv_offset);
  return Vec2(uv.x, uv.y);
}

KERNEL UvFrame uv_frame(IN(SceneData) scene, IN(Part) part, IN(TextureLayer) layer, IN(Corners) corners) {
  Vec2 a = Vec2(corners.position_u_a.w, corners.normal_v_a.w);
  Vec2 b = Vec2(corners.position_u_b.w, corners.normal_v_b.w);
  Vec2 c = Vec2(corners.position_u_c.w, corners.normal_v_c.w);
  if (layer.uv_set != 0u) {
    a = fetch_second_uv(scene, part, corners.a);
    b = fetch_second_uv(scene, part, corners.b);
    c = fetch_second_uv(scene, part, corners.c);
  }
  return UvFrame(map_step(layer, a) + vec2(layer.to_u.z, layer.to_v.z), map_step(layer, b - a), map_step(layer, c - a));
}

KERNEL Vec2 uv_change(IN(UvFrame) frame, IN(Vec2) weights) { return frame.to_b * weights.x + frame.to_c * weights.y; }

KERNELS_END
#endif
