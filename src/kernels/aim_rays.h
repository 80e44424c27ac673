// Where each pixel of a curved lens looks.
#ifndef SVETLO_KERNELS_AIM_RAYS_H
#define SVETLO_KERNELS_AIM_RAYS_H

#include "kernels/image.h"
#include "kernels/lens.h"
#include "kernels/params/labels.h"

KERNELS_BEGIN

KERNEL void aim_rays(IN(AimRaysParams) p, Pixel at) {
  Vec2 position = Vec2(Float(pixel_x(at)), Float(pixel_y(at))) + p.first_sample;
  store3(p.rays, at, safe_normalize(lens_direction(p.lens, position)));
}

KERNELS_END
#endif
