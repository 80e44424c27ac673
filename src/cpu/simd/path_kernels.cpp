// The kernels that follow paths.
#include "cpu/simd/run_paths.h"
#include "kernels/trace_paths.h"
#include "kernels/trace_reflections.h"
#include "kernels/walk_scene.h"

SIMD_BEGIN_IN(runners)

RUN_PATH_KERNEL(trace_paths, TracePathsParams, Path, kFromCamera)
RUN_PATH_KERNEL(walk_scene, WalkSceneParams, Walk, kFromAnywhere)
RUN_PATH_KERNEL(trace_reflections, TraceReflectionsParams, Echo, kFromAnywhere)

SIMD_END
