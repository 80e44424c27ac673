// The language of kernels: what C++ and GLSL share, over primitives that each device supplies. See docs/kernels.md.
#ifndef SVETLO_KERNELS_DIALECT_H
#define SVETLO_KERNELS_DIALECT_H

#ifdef __cplusplus
#include "cpu/simd/dialect.h"
#else
#include "vulkan/shaders/dialect.glsl"
#endif

#endif
