// The hybrid pipeline's denoisers. Their taps are independent already, so a second register would only spill.
#include "cpu/simd/run_pixels.h"
#include "kernels/accumulate_reflections.h"
#include "kernels/filter_probes.h"
#include "kernels/filter_reflections.h"
#include "kernels/pack_reflections.h"
#include "kernels/recall_probes.h"
#include "kernels/resolve_probes.h"
#include "kernels/temporal_aa.h"
#include "kernels/upsample_probes.h"

SIMD_BEGIN_IN(runners)

RUN_PIXEL_KERNEL(recall_probes, RecallProbesParams)
RUN_PIXEL_KERNEL(filter_probes, FilterProbesParams)
RUN_PIXEL_KERNEL(resolve_probes, ResolveProbesParams)
RUN_PIXEL_KERNEL(upsample_probes, UpsampleProbesParams)
RUN_PIXEL_KERNEL(pack_reflections, PackReflectionsParams)
RUN_PIXEL_KERNEL(accumulate_reflections, AccumulateReflectionsParams)
RUN_PIXEL_KERNEL(filter_reflections, FilterReflectionsParams)
RUN_PIXEL_KERNEL(temporal_aa, TemporalAaParams)

SIMD_END
