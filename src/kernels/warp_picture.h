// Resamples a pinhole's picture through a curved lens.
#ifndef SVETLO_KERNELS_WARP_PICTURE_H
#define SVETLO_KERNELS_WARP_PICTURE_H

#include "kernels/lens.h"
#include "kernels/params/labels.h"
#include "kernels/reprojection.h"

KERNELS_BEGIN

// Catmull and Rom's, for the four taps round a place.
KERNEL Float cubic_weight(Float t, int tap) {
  Float near = tap < 2 ? t : 1.0f - t;
  return tap == 0 || tap == 3 ? -0.5f * near * square(1.0f - near) : 1.0f + square(near) * (1.5f * near - 2.5f);
}

// It is held between the four nearest pixels, or a highlight would get a dark ring.
LARGE_KERNEL Vec4 read_cubic(Image image, Pixel at, Vec2 pixels) {
  Bracket bracket = bracket_at(image, at, pixels);
  Vec4 sum = Vec4(0.0f);
  Vec4 low = Vec4(3e38f);
  Vec4 high = Vec4(0.0f);
  for (int i = 0; i < 16; ++i) {
    Tap tap = tap_of(image, at, bracket.window, (i & 3) - 1, (i >> 2) - 1);
    Vec4 value = Vec4(load3(image, at, 0, tap), load(image, at, 3, tap));
    sum += value * (cubic_weight(bracket.fraction.x, i & 3) * cubic_weight(bracket.fraction.y, i >> 2));
    if (i == 5 || i == 6 || i == 9 || i == 10) {
      low = min(low, value);
      high = max(high, value);
    }
  }
  return min(max(sum, low), high);
}

// In the pinhole's pixels, for the ray of a pixel near this one.
KERNEL Vec2 place_of_ray(IN(WarpPictureParams) p, Pixel at, int dx, int dy, OUT(Bool) exists) {
  Vec3 ray = Vec3(load_near(p.rays, at, 0, dx, dy), load_near(p.rays, at, 1, dx, dy), load_near(p.rays, at, 2, dx, dy));
  Vec2 position = lens_position(p.pinhole, ray, exists);
  exists = exists && is_inside(at, dx, dy);
  return select(exists, position - p.first_pixel, Vec2(0.0f));
}

// A third of the part of a pixel's width that one lookup does not cover.
KERNEL Vec2 stride_along(IN(WarpPictureParams) p, Pixel at, IN(Vec2) place, int dx, int dy) {
  Bool exists;
  Vec2 side = place_of_ray(p, at, dx, dy, exists) - place;
  return select(exists, side * (saturate(1.0f - 1.5f * inversesqrt(dot(side, side) + kTiny)) * (1.0f / 3.0f)),
                Vec2(0.0f));
}

KERNEL void warp_picture(IN(WarpPictureParams) p, Pixel at) {
  Bool exists;
  Vec2 place = place_of_ray(p, at, 0, 0, exists);
  Vec2 across = select(exists, stride_along(p, at, place, 1, 0), Vec2(0.0f));
  Vec2 down = select(exists, stride_along(p, at, place, 0, 1), Vec2(0.0f));
  Vec4 radiance = read_cubic(p.source, at, place);
  Bool is_shrunk = dot(across, across) + dot(down, down) > 0.0f;
  if (any_lane(is_shrunk)) {
    Vec4 sum = radiance;
    for (int i = 0; i < 9; ++i) {
      int dy = i / 3 - 1;
      if (i != 4) sum += read_cubic(p.source, at, place + across * float(i % 3 - 1) + down * float(dy));
    }
    radiance = select(is_shrunk, sum * (1.0f / 9.0f), radiance);
  }
  store4(p.warped, at, select(exists, radiance, Vec4(0.0f)));
}

KERNELS_END
#endif
