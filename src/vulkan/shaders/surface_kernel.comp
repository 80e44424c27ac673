// Runs a surface kernel, with a facet for each pixel. CMake fills in the names.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "kernels/dialect.h"
#include "kernels/@kernel@.h"
#include "vulkan/shaders/pixel_group.glsl"

DECLARE_PARAMS(@params@);

void main() {
  ivec2 at = own_pixel();
  if (!is_inside(at, 0, 0)) return;
  uint part = load_bits(params.visible.visibility, at, kVisiblePart);
  Facet facet;
  if (part != kNoId) {
    set_up_facet(params.visible, part, load_bits(params.visible.visibility, at, kVisibleTriangle),
                 sample_position(params.visible.view, at), facet);
  }
  @kernel@(params, at, facet, part != kNoId);
}
