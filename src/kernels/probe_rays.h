// What the probes' traced passes share.
#ifndef SVETLO_KERNELS_PROBE_RAYS_H
#define SVETLO_KERNELS_PROBE_RAYS_H

#include "kernels/gbuffer.h"
#include "kernels/params/indirect.h"
#include "kernels/sequence.h"

KERNELS_BEGIN

const int kProbeRayBits = 12;

// Even over a probe's rays, from frame to frame too, and blue over its neighbours'.
KERNEL Vec2 probe_pair(IN(ProbeSampling) sampling, Pixel at, int ray, uint pair) {
  int number = sampling.first_ray + ray;
  return random_pair(start_sequence(pixel_x(at), pixel_y(at), number & ((1 << kProbeRayBits) - 1), kProbeRayBits,
                                    sampling.seed + uint(number >> kProbeRayBits)),
                     pair);
}

KERNEL Footing probe_footing(Image surfaces, IN(View) view, Pixel at) { return load_footing(surfaces, 0, view, at); }

KERNEL Bool wants_rays(Image round, Pixel at) { return load(round, at, kRoundWeight) > 0.0f && is_inside(at, 0, 0); }

KERNELS_END
#endif
