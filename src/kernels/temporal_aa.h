// Blends a jittered frame with the reprojected previous result, held to the colours that are near each pixel now
// (Karis, "High Quality Temporal Supersampling").
#ifndef SVETLO_KERNELS_TEMPORAL_AA_H
#define SVETLO_KERNELS_TEMPORAL_AA_H

#include "kernels/image.h"
#include "kernels/math.h"
#include "kernels/params/post.h"

KERNELS_BEGIN

KERNEL Float previous_value(IN(TemporalAaParams) p, Pixel at, int channel, IN(Vec2) position) {
  Int x = clamp(round_to_int(floor(position.x)), 0, p.size.x - 1);
  Int y = clamp(round_to_int(floor(position.y)), 0, p.size.y - 1);
  Int right = min(x + 1, p.size.x - 1);
  Int below = min(y + 1, p.size.y - 1);
  Vec2 t = clamp(position - Vec2(Float(x), Float(y)), 0.0f, 1.0f);
  return mix(mix(as_float(load_bits_at(p.previous, at, channel, x, y)),
                 as_float(load_bits_at(p.previous, at, channel, right, y)), t.x),
             mix(as_float(load_bits_at(p.previous, at, channel, x, below)),
                 as_float(load_bits_at(p.previous, at, channel, right, below)), t.x),
             t.y);
}

// A box of brightness and two colour differences fits an edge's colours far more closely than one of red, green and
// blue.
KERNEL Vec4 to_differences(IN(Vec4) c) { return Vec4(c.x - c.y, c.y, c.z - c.y, c.w); }
KERNEL Vec4 from_differences(IN(Vec4) c) { return Vec4(c.x + c.y, c.y, c.z + c.y, c.w); }

KERNEL void temporal_aa(IN(TemporalAaParams) p, Pixel at) {
  if (!bound(p.previous)) {
    store4(p.blended, at, load4(p.radiance, at));
    store4(p.history, at, load4(p.radiance, at));
    return;
  }
  Vec2 motion = Vec2(load(p.velocity, at, 0), load(p.velocity, at, 1));
  Vec2 position = Vec2(Float(pixel_x(at)), Float(pixel_y(at))) + motion;
  Bool was_seen = position.x > -0.5f && position.y > -0.5f && position.x < float(p.size.x) - 0.5f &&
                  position.y < float(p.size.y) - 0.5f;
  // Reading between pixels blurs, so the more the reprojection falls between them, the less of it is kept.
  Vec2 between = Vec2(0.5f - abs(fract(motion.x) - 0.5f), 0.5f - abs(fract(motion.y) - 0.5f));
  Float kept = select(was_seen, 0.9f - 0.4f * (between.x + between.y), 0.0f);

  Vec4 current = to_differences(load4(p.radiance, at));
  Vec4 low = current;
  Vec4 high = current;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      Vec4 neighbour = Vec4(load_near(p.radiance, at, 0, dx, dy), load_near(p.radiance, at, 1, dx, dy),
                            load_near(p.radiance, at, 2, dx, dy), load_near(p.radiance, at, 3, dx, dy));
      neighbour = select(is_inside(at, dx, dy), to_differences(neighbour), current);
      low = min(low, neighbour);
      high = max(high, neighbour);
    }
  }
  Vec4 previous = Vec4(previous_value(p, at, 0, position), previous_value(p, at, 1, position),
                       previous_value(p, at, 2, position), previous_value(p, at, 3, position));
  Vec4 blended = max(from_differences(mix(current, min(max(to_differences(previous), low), high), kept)), 0.0f);
  store4(p.blended, at, blended);
  store4(p.history, at, blended);
}

KERNELS_END
#endif
