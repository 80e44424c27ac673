// Sets a cluster's triangles up, one in each thread of a workgroup.
#include "kernels/clip.h"

shared vec4 projected[kMaxClusterVertices];
shared uvec4 snapped[kMaxClusterVertices];

// All threads must call this, once they have finished with the last cluster.
void transform_vertices(ListedCluster c) {
  barrier();
  uint i = gl_LocalInvocationIndex;
  uint count = c.cluster.vertex_count;
  if (i < count) {
    BUFFER(float) points = params.list.points;
    uint first = 3u * c.cluster.first_vertex + i;
    vec4 rows = project_point(c.rows, vec3(points.items[first], points.items[first + count], points.items[first + 2u * count]));
    projected[i] = rows;
    snapped[i] = snap_vertex(rows, params.frustum);
  }
  barrier();
}

// The thread's triangle: whole, or as the fan that clipping has left.
uint own_corners;
uvec3 own_vertices;
bool is_clipped;
ClippedPolygon polygon;

// Returns the number of pieces.
int cut_triangle(ListedCluster c) {
  if (gl_LocalInvocationIndex >= c.cluster.triangle_count) return 0;
  own_corners = params.list.corners.items[c.cluster.first_triangle + gl_LocalInvocationIndex];
  own_vertices = (uvec3(own_corners) >> uvec3(0, 8, 16)) & 0xFFu;
  is_clipped = (snapped[own_vertices.x].w | snapped[own_vertices.y].w | snapped[own_vertices.z].w) != 0u;
  if (!is_clipped) return 1;
  for (int i = 0; i < 3; ++i) {
    uvec4 words = snapped[own_vertices[i]];
    polygon.corners[i] = ClipVertex(projected[own_vertices[i]], ScreenVertex(int(words.x), int(words.y), as_float(words.z)));
  }
  polygon.count = 3;
  clip_polygon(polygon, params.frustum);
  return max(polygon.count - 2, 0);
}

uvec4 corner_of(int piece, int corner) {
  if (!is_clipped) return snapped[own_vertices[corner]];
  ScreenVertex vertex = polygon.corners[corner == 0 ? 0 : piece + corner].screen;
  return uvec4(vertex.x, vertex.y, as_bits(vertex.key), 0u);
}

// Returns false if the piece faces away, or has no sample between the pixels `low` and `high`.
bool set_up_piece(ListedCluster c, int piece, ivec2 low, ivec2 high, out Triangle t) {
  uvec4 a = corner_of(piece, 0);
  uvec4 second = corner_of(piece, 1);
  uvec4 third = corner_of(piece, 2);
  float area = snapped_area(a, second, third);
  if (!faces_camera(area, c.part.flags, own_corners)) return false;
  uvec4 b = area < 0.0 ? third : second;
  uvec4 d = area < 0.0 ? second : third;
  ivec2 shift = (launch.picture - 1) * (kSubpixels / 2) - params.jitter;
  t.corners = ivec2[3](ivec2(a.xy) + shift, ivec2(b.xy) + shift, ivec2(d.xy) + shift);
  t.low = max((min(t.corners[0], min(t.corners[1], t.corners[2])) + (kSubpixels - 1)) >> kSubpixelBits, low);
  t.high = min(max(t.corners[0], max(t.corners[1], t.corners[2])) >> kSubpixelBits, high);
  if (any(greaterThan(t.low, t.high))) return false;

  t.keys = key_plane(double[3](t.corners[0].x, t.corners[1].x, t.corners[2].x),
                     double[3](t.corners[0].y, t.corners[1].y, t.corners[2].y),
                     double[3](as_float(a.z), as_float(b.z), as_float(d.z)));
  t.index = c.cluster.first_triangle + gl_LocalInvocationIndex;
  t.number = c.listed.triangle_number + t.index - c.listed.first_triangle;
  t.part = c.listed.part;
  t.is_alpha_tested = c.part.flags & (kPartMasked | kPartBlended);
  return true;
}
