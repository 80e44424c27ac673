// Runs a surface kernel, with a facet for each pixel. CMake fills in the names.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "kernels/@kernel@.h"

DECLARE_BUFFER(@params@);
layout(local_size_x = 8, local_size_y = 8) in;

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (!is_inside(at, 0, 0)) return;
  @params@ params = BUFFER(@params@)(dispatch.params).items[0];
  uint part = load_bits(params.visible.visibility, at, kVisiblePart);
  Facet facet;
  if (part != kNoId) {
    set_up_facet(params.visible, part, load_bits(params.visible.visibility, at, kVisibleTriangle),
                 sample_position(params.visible.view, at), facet);
  }
  @kernel@(params, at, facet, part != kNoId);
}
