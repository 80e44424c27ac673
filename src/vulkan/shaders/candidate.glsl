// What a ray has met. An instance's custom index is its first part, and each part is a geometry.
#include "vulkan/shaders/queries.glsl"

hitAttributeEXT vec2 weights;

uint met_part() { return uint(gl_InstanceCustomIndexEXT + gl_GeometryIndexEXT); }
uint met_triangle() { return launch.first_triangles.items[met_part()] + uint(gl_PrimitiveID); }

bool culls_back_faces(uint part_flags) {
  return (gl_IncomingRayFlagsEXT & kFromCamera) != 0u && (part_flags & kPartDoubleSided) == 0u;
}

// Triangles have kinds of their own.
const uint kHitShape = 0u;
