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

  for (int channel = 0; channel < 4; ++channel) {
    Float current = load(p.radiance, at, channel);
    Float low = current;
    Float high = current;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        Float neighbour = select(is_inside(at, dx, dy), load_near(p.radiance, at, channel, dx, dy), current);
        low = min(low, neighbour);
        high = max(high, neighbour);
      }
    }
    Float blended = mix(current, clamp(previous_value(p, at, channel, position), low, high), kept);
    store(p.blended, at, channel, blended);
    store(p.history, at, channel, blended);
  }
}

KERNELS_END
#endif
