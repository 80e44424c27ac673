// What the probes' traced passes share.
#ifndef SVETLO_KERNELS_PROBE_RAYS_H
#define SVETLO_KERNELS_PROBE_RAYS_H

#include "kernels/gbuffer.h"
#include "kernels/params/indirect.h"
#include "kernels/sequence.h"

KERNELS_BEGIN

// Even over a round's rays from one probe, and over those of its neighbours too, which the filter adds to them.
KERNEL Vec2 probe_pair(IN(ProbeSampling) sampling, Pixel at, int ray, uint pair) {
  return random_pair(start_sequence(pixel_x(at), pixel_y(at), ray, sampling.ray_bits, sampling.seed), pair);
}

KERNEL Footing probe_footing(Image surfaces, IN(View) view, Pixel at) { return load_footing(surfaces, 0, view, at); }

KERNEL Bool wants_rays(Image round, Pixel at) { return load(round, at, kRoundWeight) > 0.0f && is_inside(at, 0, 0); }

KERNELS_END
#endif
