// The probes' rays.
#define SVETLO_PAIRED_LANES

#include "cpu/simd/run_traced.h"
#include "kernels/gather_light.h"
#include "kernels/place_probes.h"
#include "kernels/trace_contact.h"

SIMD_BEGIN_IN(runners)

RUN_TRACED_KERNEL(place_probes, PlaceProbesParams, ProbeSearch, kClosestHit, kCoherent)
RUN_TRACED_KERNEL(gather_light, GatherLightParams, Gathering, kClosestHit, kScattered)
RUN_TRACED_KERNEL(trace_contact, TraceContactParams, int, kAnyHit, kScattered)

SIMD_END
