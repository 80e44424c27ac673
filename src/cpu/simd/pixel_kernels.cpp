// The small pixel kernels.
#define SVETLO_PAIRED_LANES

#include "cpu/simd/run_pixels.h"
#include "kernels/add_background.h"
#include "kernels/add_ground.h"
#include "kernels/claim_cells.h"
#include "kernels/denoise.h"
#include "kernels/deposit_light.h"
#include "kernels/develop_film.h"
#include "kernels/fill.h"
#include "kernels/filter_still.h"
#include "kernels/integrate_albedo.h"
#include "kernels/judge_pixels.h"
#include "kernels/measure_emitters.h"
#include "kernels/pack_noisy.h"
#include "kernels/prefilter_environment.h"
#include "kernels/prepare_still.h"
#include "kernels/probe_bsdf.h"
#include "kernels/settle_cache.h"
#include "kernels/tone_map.h"
#include "kernels/upload.h"

SIMD_BEGIN_IN(runners)

RUN_PIXEL_KERNEL(add_ground, AddGroundParams)
RUN_PIXEL_KERNEL(prefilter_environment, PrefilterEnvironmentParams)
RUN_PIXEL_KERNEL(integrate_albedo, IntegrateAlbedoParams)
RUN_PIXEL_KERNEL(pack_noisy, PackNoisyParams)
RUN_PIXEL_KERNEL(denoise, DenoiseParams)
RUN_PIXEL_KERNEL(fill, FillParams)
RUN_PIXEL_KERNEL(add_background, AddBackgroundParams)
RUN_PIXEL_KERNEL(tone_map, ToneMapParams)
RUN_PIXEL_KERNEL(measure_emitters, MeasureEmittersParams)
RUN_PIXEL_KERNEL(judge_pixels, JudgePixelsParams)
RUN_PIXEL_KERNEL(prepare_still, PrepareStillParams)
RUN_PIXEL_KERNEL(filter_still, FilterStillParams)
RUN_PIXEL_KERNEL(develop_film, DevelopFilmParams)
RUN_PIXEL_KERNEL(upload, UploadParams)
RUN_PIXEL_KERNEL(probe_bsdf, ProbeBsdfParams)
RUN_PIXEL_KERNEL(claim_cells, ClaimCellsParams)
RUN_PIXEL_KERNEL(deposit_light, DepositLightParams)
RUN_PIXEL_KERNEL(settle_cache, SettleCacheParams)

SIMD_END
