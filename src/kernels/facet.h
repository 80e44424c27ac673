// What all the pixels of one visible triangle have in common. A device runs set_up_facet before a surface kernel, for
// each pixel or, if it can share the result, only for each triangle.
#ifndef SVETLO_KERNELS_FACET_H
#define SVETLO_KERNELS_FACET_H

#include "kernels/packing.h"
#include "kernels/params/surface.h"
#include "kernels/triangle.h"

KERNELS_BEGIN

// A traced triangle is off by a few units in the last place of its largest coordinate.
const float kRelativeRounding = 1.0f / 1048576.0f;

KERNEL void put3(INOUT(FacetSlots) facet, int field, IN(Vec3) v) {
  put(facet, field, v.x);
  put(facet, field + 1, v.y);
  put(facet, field + 2, v.z);
}

KERNEL void put_ramp(INOUT(FacetSlots) facet, int field, Float a, Float b, Float c) {
  put3(facet, field, Vec3(a, b - a, c - a));
}

KERNEL void put_ramp3(INOUT(FacetSlots) facet, int field, IN(Vec3) a, IN(Vec3) b, IN(Vec3) c) {
  put_ramp(facet, field, a.x, b.x, c.x);
  put_ramp(facet, field + 3, a.y, b.y, c.y);
  put_ramp(facet, field + 6, a.z, b.z, c.z);
}

KERNEL void put_uvs(INOUT(FacetSlots) facet, int field, IN(Ramp2) uvs) {
  put3(facet, field, Vec3(uvs.origin.x, uvs.to_b.x, uvs.to_c.x));
  put3(facet, field + 3, Vec3(uvs.origin.y, uvs.to_b.y, uvs.to_c.y));
}

KERNEL Vec3 get3(IN(Facet) facet, int field) {
  return Vec3(get(facet, field), get(facet, field + 1), get(facet, field + 2));
}

KERNEL Float ramp_at(IN(Facet) facet, int field, IN(Vec2) weights) {
  return fma(get(facet, field + 1), weights.x, fma(get(facet, field + 2), weights.y, get(facet, field)));
}

KERNEL Vec3 ramp3_at(IN(Facet) facet, int field, IN(Vec2) weights) {
  return Vec3(ramp_at(facet, field, weights), ramp_at(facet, field + 3, weights), ramp_at(facet, field + 6, weights));
}

KERNEL Ramp2 get_uvs(IN(Facet) facet, int field) {
  Vec3 u = get3(facet, field);
  Vec3 v = get3(facet, field + 3);
  return Ramp2(Vec2(u.x, v.x), Vec2(u.y, v.y), Vec2(u.z, v.z));
}

KERNEL Bool has_flag(Uint flags, uint flag) { return (flags & flag) != 0u; }

// The columns of a linear map.
struct Basis {
  Vec3 x;
  Vec3 y;
  Vec3 z;
};

KERNEL Vec3 apply(IN(Basis) basis, IN(Vec3) v) { return basis.x * v.x + basis.y * v.y + basis.z * v.z; }

KERNEL Vec3 corner_normal(IN(Basis) normals, IN(Vec4Pair) corner, IN(Vec3) face) {
  Vec3 normal = apply(normals, Vec3(corner.second));
  return select(dot(normal, normal) > kTiny, normal, face);
}

// Over an edge, the curved surface that the normals describe lies this much times the two weights above the facet:
// the height that clears the corners' tangent planes (Hanika, "Hacking the Shadow Terminator").
KERNEL Float bulge(IN(Vec4Pair) from, IN(Vec4Pair) to) {
  return dot(Vec3(to.first) - Vec3(from.first), Vec3(to.second) - Vec3(from.second));
}

KERNEL void set_up_facet(IN(Visible) visible, Uint part, Uint triangle, IN(Vec2) anchor, INOUT(FacetSlots) facet) {
  IN(SceneData) scene = visible.scene;
  Uint instance = FETCH_MEMBER(scene.parts, part, instance);
  Uint flags = FETCH_MEMBER(scene.parts, part, flags);
  put(facet, kFacetInstance, as_float(instance));
  put(facet, kFacetFlags, as_float(flags));
  put(facet, kFacetMaterial, as_float(FETCH_MEMBER(scene.parts, part, material)));

  Corners corners = fetch_corners(scene, triangle);
  Vec3 a = Vec3(corners.a.first);
  Vec3 b = Vec3(corners.b.first);
  Vec3 c = Vec3(corners.c.first);
  BUFFER(Projection) rows = visible.view.projections;
  EdgeFunctions edges = edge_functions(anchor, FETCH_MEMBER(rows, instance, x), FETCH_MEMBER(rows, instance, y),
                                       FETCH_MEMBER(rows, instance, w), corners);
  put3(facet, kFacetEdges, edges.b);
  put3(facet, kFacetEdges + 3, edges.c);
  put3(facet, kFacetEdges + 6, edges.sum);
  Vec4 depth_row = FETCH_MEMBER(rows, instance, depth);
  Vec3 depths = Vec3(apply_row(depth_row, a), apply_row(depth_row, b), apply_row(depth_row, c));
  put_ramp(facet, kFacetDepth, depths.x, depths.y, depths.z);
  put(facet, kFacetDepthRange, max(min_component(depths), kTiny));
  put(facet, kFacetDepthRange + 1, max_component(depths));

  // Directions are turned to the side that is seen. The cofactors are the inverse transpose without the division, so
  // they serve an instance that is scaled flat too; a mirror makes them point inwards.
  Vec4 column_x = FETCH_MEMBER(scene.placements, instance, x);
  Vec4 column_y = FETCH_MEMBER(scene.placements, instance, y);
  Basis axes = Basis(Vec3(column_x), Vec3(column_y), Vec3(FETCH_MEMBER(scene.placements, instance, z)));
  Float mirror = select(has_flag(flags, kPartMirrored), -1.0f, 1.0f);
  Float side = select(has_flag(flags, kPartDoubleSided) && edges.winding * mirror > 0.0f, -1.0f, 1.0f);
  Float outward = mirror * side;
  Basis normals =
      Basis(cross(axes.y, axes.z) * outward, cross(axes.z, axes.x) * outward, cross(axes.x, axes.y) * outward);
  Vec3 face = safe_normalize(apply(normals, cross(b - a, c - a)));
  put(facet, kFacetFaceNormal, as_float(pack_direction(face)));
  put_ramp3(facet, kFacetNormal, corner_normal(normals, corners.a, face), corner_normal(normals, corners.b, face),
            corner_normal(normals, corners.c, face));

  Float scale = column_x.w;
  put(facet, kFacetRounding,
      (max_component(max(abs(a), max(abs(b), abs(c)))) * scale + column_y.w) * kRelativeRounding);
  put3(facet, kFacetBulge,
       Vec3(bulge(corners.a, corners.b), bulge(corners.a, corners.c), bulge(corners.b, corners.c)) * (scale * side));
  put_uvs(facet, kFacetUvs, first_uvs(corners));

  if (any_lane(has_flag(flags, kPartHasTangents))) {
    Attribute tangents = fetch_attribute(scene.tangents, corners, FETCH_MEMBER(scene.parts, part, tangent_offset),
                                         has_flag(flags, kPartHasTangents));
    put_ramp3(facet, kFacetTangent, apply(axes, Vec3(tangents.a) * side), apply(axes, Vec3(tangents.b) * side),
              apply(axes, Vec3(tangents.c) * side));
    put(facet, kFacetHandedness, tangents.a.w * outward);
  }
  if (any_lane(has_flag(flags, kPartHasColors))) {
    Attribute colors = fetch_attribute(scene.colors, corners, FETCH_MEMBER(scene.parts, part, color_offset),
                                       has_flag(flags, kPartHasColors));
    put_ramp3(facet, kFacetColor, Vec3(colors.a), Vec3(colors.b), Vec3(colors.c));
    put_ramp(facet, kFacetColor + 9, colors.a.w, colors.b.w, colors.c.w);
  }
  if (any_lane(has_flag(flags, kPartHasSecondUvs))) {
    put_uvs(facet, kFacetSecondUvs,
            second_uvs(fetch_attribute(scene.second_uvs, corners, FETCH_MEMBER(scene.parts, part, second_uv_offset),
                                       has_flag(flags, kPartHasSecondUvs))));
  }
}

KERNELS_END
#endif
