// Deferred shading.
#define SVETLO_PAIRED_LANES

#include "cpu/simd/run_pixels.h"
#include "kernels/shade.h"
#include "kernels/shade_layered.h"

SIMD_BEGIN_IN(runners)

RUN_PIXEL_KERNEL(shade, ShadeParams)
RUN_PIXEL_KERNEL(shade_layered, ShadeLayeredParams)

SIMD_END
