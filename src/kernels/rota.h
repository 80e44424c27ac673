// Whose turn it is for a reflection ray.
#ifndef SVETLO_KERNELS_ROTA_H
#define SVETLO_KERNELS_ROTA_H

#include "kernels/dialect.h"
#include "kernels/params/indirect.h"

KERNELS_BEGIN

// A sharper reflection would show that it is a frame late.
KERNEL Bool is_resting(IN(Rota) rota, Pixel at, Float roughness) {
  return roughness > 0.15f && (((pixel_x(at) ^ pixel_y(at)) >> kRotaSquareShift) & 1) == rota.resting;
}

KERNEL Bool has_turn(IN(Rota) rota, Pixel at, Float roughness) {
  return ((pixel_x(at) & 1) | ((pixel_y(at) & 1) << 1)) == rota.turn && !is_resting(rota, at, roughness);
}

KERNELS_END
#endif
