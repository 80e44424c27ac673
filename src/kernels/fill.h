#ifndef SVETLO_KERNELS_FILL_H
#define SVETLO_KERNELS_FILL_H

#include "kernels/image.h"
#include "kernels/params/post.h"

KERNELS_BEGIN

KERNEL void fill(IN(FillParams) p, Pixel at) {
  for (int channel = 0; channel < p.channels; ++channel) store(p.target, at, channel, p.value);
}

KERNELS_END
#endif
