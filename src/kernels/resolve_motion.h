// The way in render space from each pixel's surface point to where that point is in another frame.
#ifndef SVETLO_KERNELS_RESOLVE_MOTION_H
#define SVETLO_KERNELS_RESOLVE_MOTION_H

#include "kernels/image.h"
#include "kernels/surface.h"
#include "kernels/surface_motion.h"

KERNELS_BEGIN

KERNEL void resolve_motion(IN(ResolveMotionParams) p, Pixel at, IN(Facet) facet, Bool covered) {
  store3(p.motion, at,
         surface_way(p.visible.scene, p.data, as_bits(get(facet, kFacetInstance)),
                     load_bits(p.visible.visibility, at, kVisibleTriangle), locate_pixel(facet).weights, covered));
}

KERNELS_END
#endif
