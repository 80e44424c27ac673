// Shadows, occlusion and Whitted's rays.
#define SVETLO_PAIRED_LANES

#include "cpu/simd/run_traced.h"
#include "kernels/cast_rays.h"
#include "kernels/cast_shadows.h"
#include "kernels/tint_shadows.h"
#include "kernels/trace_occlusion.h"
#include "kernels/trace_shadows.h"
#include "kernels/trace_whitted.h"

SIMD_BEGIN_IN(runners)

RUN_TRACED_KERNEL(cast_rays, CastRaysParams, int, kClosestHit, kScattered)
RUN_TRACED_KERNEL(cast_shadows, CastShadowsParams, int, kAnyHit, kScattered)
RUN_TRACED_KERNEL(trace_shadows, TraceShadowsParams, ShadowState, kAnyHit, kCoherent)
RUN_TRACED_KERNEL(tint_shadows, TintShadowsParams, TintState, kClosestHit, kCoherent)
RUN_TRACED_KERNEL(trace_occlusion, TraceOcclusionParams, OcclusionState, kAnyHit, kScattered)
RUN_TRACED_KERNEL(trace_whitted, TraceWhittedParams, WhittedState, kClosestHit, kCoherent)

SIMD_END
