// Runs a pixel kernel. CMake fills in the names.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "kernels/@kernel@.h"

DECLARE_BUFFER(@params@);
layout(local_size_x = 8, local_size_y = 8) in;

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (is_inside(at, 0, 0)) @kernel@(BUFFER(@params@)(dispatch.params).items[0], at);
}
