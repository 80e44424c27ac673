// A point on a triangle, with its material evaluated.
#ifndef SVETLO_KERNELS_SURFACE_H
#define SVETLO_KERNELS_SURFACE_H

#include "kernels/params/surface.h"
#include "kernels/triangle.h"

KERNELS_BEGIN

// Normals are unit, in render space, and on the side that is seen.
struct Surface {
  Vec3 base_color;
  Float alpha;
  Vec3 emission;
  Float metallic;
  Float roughness;
  Float occlusion;
  Vec3 normal;
  Vec3 smooth_normal;
  Vec3 face_normal;
  Float depth;
  Float rounding_error;  // bounds the distance between the point that the depth gives and the triangle that rays meet
  Float facet_depth;     // how far the triangle lies below the curved surface that its normals describe
};

// A traced triangle is off by a few units in the last place of its largest coordinate.
const float kRelativeRounding = 1.0f / 1048576.0f;

KERNEL Vec3 apply(IN(Basis) basis, IN(Vec3) v) {
  return Vec3(basis.x) * v.x + Vec3(basis.y) * v.y + Vec3(basis.z) * v.z;
}

// Hanika, "Hacking the Shadow Terminator": the point must clear the tangent planes of the three corners.
KERNEL Float facet_depth(IN(Corners) corners, IN(Vec3) to_b, IN(Vec3) to_c, IN(Vec2) weights, Float side) {
  Vec3 from_a = to_b * weights.x + to_c * weights.y;
  return max(-side * dot(from_a, Vec3(corners.normal_v_a)), 0.0f) * (1.0f - weights.x - weights.y) +
         max(side * dot(to_b - from_a, Vec3(corners.normal_v_b)), 0.0f) * weights.x +
         max(side * dot(to_c - from_a, Vec3(corners.normal_v_c)), 0.0f) * weights.y;
}

// glTF 2.0, section 3.9.3. Only x and y of the unit vector are stored, as 128 + 127 * value, so z is rebuilt.
KERNEL Vec3 mapped_normal(IN(Vec2) stored, float scale, IN(Vec3) normal, IN(Vec3) tangent, Float handedness) {
  Vec2 slope = (stored * 255.0f - 128.0f) * (1.0f / 127.0f);
  Float z = sqrt(max(1.0f - dot(slope, slope), 1e-4f));
  Vec3 across = safe_normalize(tangent - normal * dot(normal, tangent));
  return safe_normalize((across * slope.x + cross(normal, across) * (slope.y * handedness)) * scale + normal * z);
}

// `triangle` must belong to the part in every lane, `wanted` or not.
KERNEL Surface evaluate_surface(IN(SceneData) scene, IN(View) view, IN(TextureFilter) filtering, IN(Part) part,
                                Uint triangle, IN(Vec2) position, Bool wanted) {
  IN(MaterialData) material = scene.materials.items[part.material];
  IN(Placement) placement = scene.placements.items[part.instance];
  Corners corners = fetch_corners(scene, triangle);
  Spot spot = locate(view.projections.items[part.instance], corners, position);

  Surface s;
  Vec3 to_b = Vec3(corners.position_u_b) - Vec3(corners.position_u_a);
  Vec3 to_c = Vec3(corners.position_u_c) - Vec3(corners.position_u_a);
  Vec3 face = safe_normalize(apply(placement.normals, cross(to_b, to_c)));
  Vec3 shading = apply(placement.normals,
                       Vec3(interpolate(corners.normal_v_a, corners.normal_v_b, corners.normal_v_c, spot.weights)));
  Float length_squared = dot(shading, shading);
  shading = select(length_squared > kTiny, shading * inversesqrt(length_squared), face);
  Float side = 1.0f;
  if ((part.flags & kPartDoubleSided) != 0u) side = copy_sign(1.0f, -dot(face, field_at(view.direction, position)));
  s.face_normal = face * side;
  s.smooth_normal = shading * side;
  s.normal = s.smooth_normal;
  s.depth = spot.depth;
  s.facet_depth = facet_depth(corners, to_b, to_c, spot.weights, side) * placement.scale;
  Vec3 reach =
      max(abs(Vec3(corners.position_u_a)), max(abs(Vec3(corners.position_u_b)), abs(Vec3(corners.position_u_c))));
  // The second term covers the rasteriser's snapping, which may put the point behind a neighbouring triangle.
  s.rounding_error = (max_component(reach) * placement.scale + placement.reach + spot.depth) * kRelativeRounding +
                     pixel_size(view, spot.depth) * (1.0f / 64.0f);

  s.base_color = material.base_color;
  s.alpha = material.alpha;
  s.emission = material.emission;
  s.metallic = material.metallic;
  s.roughness = material.roughness;
  s.occlusion = 1.0f;
  if ((part.flags & kPartHasColors) != 0u) {
    Vec4 color = interpolate_stream(scene.colors, part.color_offset, corners, spot.weights);
    s.base_color *= Vec3(color);
    s.alpha *= color.w;
  }

  for (uint i = 0u; i < material.layer_count; ++i) {
    IN(TextureLayer) layer = scene.layers.items[material.first_layer + i];
    UvFrame frame = uv_frame(scene, part, layer, corners);
    Texel texel = sample_texture(scene.textures, layer.index, frame.origin + uv_change(frame, spot.weights),
                                 uv_change(frame, spot.per_x), uv_change(frame, spot.per_y), filtering.footprint_scale,
                                 filtering.max_anisotropy, wanted);
    if ((layer.contents & kLayerBaseColor) != 0u) s.base_color *= texel.color;
    if ((layer.contents & kLayerEmission) != 0u) s.emission *= texel.color;
    if ((layer.contents & kLayerOcclusion) != 0u) s.occlusion = mix(1.0f, texel.data.x, material.occlusion_strength);
    if ((layer.contents & kLayerAlpha) != 0u) s.alpha *= texel.data.y;
    if ((layer.contents & kLayerMetallicRoughness) != 0u) {
      s.roughness *= texel.data.z;
      s.metallic *= texel.data.w;
    }
    if ((layer.contents & kLayerNormal) != 0u && (part.flags & kPartHasTangents) != 0u) {
      Vec4 tangent = interpolate_stream(scene.tangents, part.tangent_offset, corners, spot.weights);
      Float handedness = copy_sign(1.0f, (part.flags & kPartMirrored) != 0u ? -tangent.w : tangent.w);
      s.normal = mapped_normal(Vec2(texel.data.x, texel.data.y), material.normal_scale, shading,
                               apply(placement.tangents, Vec3(tangent)), handedness) *
                 side;
    }
  }
  return s;
}

// The lanes that show one part. A kernel takes batches until none is left, and within one the material is uniform.
struct Batch {
  uint part;
  Bool lanes;
  Uint triangle;  // valid in the other lanes too
};

KERNEL Batch take_batch(Uint parts, Uint triangles, INOUT(Bool) remaining) {
  uint part = first_lane(parts, remaining);
  Bool lanes = remaining && parts == part;
  remaining = remaining && !lanes;
  return Batch(part, lanes, select(lanes, triangles, Uint(first_lane(triangles, lanes))));
}

KERNELS_END
#endif
