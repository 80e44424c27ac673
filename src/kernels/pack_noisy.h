#ifndef SVETLO_KERNELS_PACK_NOISY_H
#define SVETLO_KERNELS_PACK_NOISY_H

#include "kernels/noisy.h"
#include "kernels/params/post.h"

KERNELS_BEGIN

KERNEL void pack_noisy(IN(PackNoisyParams) p, Pixel at) { store_noisy(p.noisy, at, load_sums(p.sums, at)); }

KERNELS_END
#endif
