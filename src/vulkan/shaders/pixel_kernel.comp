// Runs a pixel kernel. CMake fills in the names.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "kernels/dialect.h"
#include "kernels/@kernel@.h"
#include "vulkan/shaders/pixel_group.glsl"

DECLARE_PARAMS(@params@);

void main() {
  if (is_inside(own_pixel(), 0, 0)) @kernel@(params, own_pixel());
}
