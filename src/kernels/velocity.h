// Where each pixel's surface was in the previous frame.
#ifndef SVETLO_KERNELS_VELOCITY_H
#define SVETLO_KERNELS_VELOCITY_H

#include "kernels/image.h"
#include "kernels/params/lighting.h"
#include "kernels/params/surface.h"
#include "kernels/view.h"

KERNELS_BEGIN

KERNEL void velocity(IN(VelocityParams) p, Pixel at) {
  Float depth = load(p.guide, at, kGuideDepth);
  Vec2 position = sample_position(p.view, at);
  Vec3 point = point_at(p.view, position, depth);
  Float w = apply_row(p.previous.w, point);
  Vec2 before = Vec2(apply_row(p.previous.x, point), apply_row(p.previous.y, point)) / max(w, kTiny);
  // What was behind the eye comes from far outside the picture.
  Vec2 motion = select(depth > 0.0f, clamp(before - position, -1e6f, 1e6f), Vec2(0.0f));
  store(p.velocity, at, 0, motion.x);
  store(p.velocity, at, 1, motion.y);
}

KERNELS_END
#endif
