// Labels and curved lenses.
#include "cpu/simd/run_pixels.h"
#include "cpu/simd/run_traced.h"
#include "kernels/aim_rays.h"
#include "kernels/derive_labels.h"
#include "kernels/rank_ids.h"
#include "kernels/trace_labels.h"
#include "kernels/warp_picture.h"

SIMD_BEGIN_IN(runners)

RUN_PIXEL_KERNEL(aim_rays, AimRaysParams)
RUN_PIXEL_KERNEL(warp_picture, WarpPictureParams)
RUN_PIXEL_KERNEL(derive_labels, DeriveLabelsParams)
RUN_PIXEL_KERNEL(rank_ids, RankIdsParams)
RUN_TRACED_KERNEL(trace_labels, TraceLabelsParams, LabelSearch, kClosestHit, kCoherent)

SIMD_END
