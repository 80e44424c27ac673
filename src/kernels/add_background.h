// Shows the environment wherever the scene lets it through.
#ifndef SVETLO_KERNELS_ADD_BACKGROUND_H
#define SVETLO_KERNELS_ADD_BACKGROUND_H

#include "kernels/environment.h"
#include "kernels/image.h"
#include "kernels/params/post.h"
#include "kernels/view.h"

KERNELS_BEGIN

KERNEL void add_background(IN(AddBackgroundParams) p, Pixel at) {
  Float clear = 1.0f - load(p.radiance, at, 3);
  if (!any_lane(clear != 0.0f)) return;
  Vec3 direction = bound(p.rays) ? load3(p.rays, at) : field_at(p.view.direction, sample_position(p.view, at));
  // What a lens does not show is black.
  clear = select(dot(direction, direction) > 0.0f, clear, 0.0f);
  direction = select(clear != 0.0f, direction, Vec3(1.0f));
  store4(p.radiance, at,
         Vec4(load3(p.radiance, at) + environment_radiance(p.environment, direction) * max(clear, 0.0f), 1.0f));
}

KERNELS_END
#endif
