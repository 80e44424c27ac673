// Finding a point in another picture, and keeping light from frame to frame.
#ifndef SVETLO_KERNELS_REPROJECTION_H
#define SVETLO_KERNELS_REPROJECTION_H

#include "kernels/image.h"
#include "kernels/packing.h"
#include "kernels/view.h"

KERNELS_BEGIN

// From the picture's centre. What is behind the eye lands far outside.
KERNEL Vec2 project(IN(Projection) rows, IN(Vec3) point) {
  Float w = apply_row(rows.w, point);
  return select(w > 0.0f, clamp(Vec2(apply_row(rows.x, point), apply_row(rows.y, point)) * (1.0f / w), -1e6f, 1e6f),
                Vec2(1e6f));
}

// Of the view of an unjittered picture.
KERNEL Bool is_in_view(IN(Vec2) position, vec2 first_sample) {
  return abs(position.x) <= 0.5f - first_sample.x && abs(position.y) <= 0.5f - first_sample.y;
}

// A place among the pixels: the one before it, and the way to the next.
struct Bracket {
  Window window;
  Vec2 fraction;
};

// A place that is all but on a pixel is put there, or rounding would slowly blur a picture that stands still.
KERNEL Int in_steps(Float pixels) { return round_to_int(clamp(pixels, -4.0f, 20000.0f) * 128.0f); }

KERNEL Bool is_first_lanes(Int pixel) { return Uint(pixel) == first_lane(Uint(pixel)); }

KERNEL bool share_a_pixel(IN(Vec2) pixels) {
  return all_lanes(is_first_lanes(in_steps(pixels.x) >> 7) && is_first_lanes(in_steps(pixels.y) >> 7));
}

KERNEL Bracket bracket_at(Image image, Pixel at, IN(Vec2) pixels, bool is_shared) {
  Int x = in_steps(pixels.x);
  Int y = in_steps(pixels.y);
  return Bracket(is_shared ? single_window(x >> 7, y >> 7) : window_at(image, at, x >> 7, y >> 7),
                 Vec2(Float(x & 127), Float(y & 127)) * (1.0f / 128.0f));
}

KERNEL Bracket bracket_at(Image image, Pixel at, IN(Vec2) pixels) { return bracket_at(image, at, pixels, false); }

// Lanes that are not wanted go with one that is, since a window is read fastest if they all keep together.
KERNEL Vec2 moved_pixel(Pixel at, IN(Vec2) velocity, Bool lanes) {
  Vec2 lead = Vec2(0.0f);
  if (any_lane(lanes))
    lead = Vec2(as_float(Uint(first_lane(as_bits(velocity.x), lanes))),
                as_float(Uint(first_lane(as_bits(velocity.y), lanes))));
  return Vec2(Float(pixel_x(at)), Float(pixel_y(at))) + select(lanes, velocity, lead);
}

KERNEL Float bilinear_weight(IN(Vec2) fraction, int dx, int dy) {
  return (dx == 0 ? 1.0f - fraction.x : fraction.x) * (dy == 0 ? 1.0f - fraction.y : fraction.y);
}

KERNEL Float load(Image image, Pixel at, int channel, IN(Tap) tap) {
  return as_float(load_bits(image, at, channel, tap));
}

KERNEL Vec3 load3(Image image, Pixel at, int first, IN(Tap) tap) {
  return Vec3(load(image, at, first, tap), load(image, at, first + 1, tap), load(image, at, first + 2, tap));
}

// Three words: a colour that loses the last byte of each float, to a tag and to a 16-bit share. It reads as floats.
KERNEL void store_kept(Image image, Pixel at, IN(Vec3) color, Float share, Uint tag) {
  Uint fraction = pack_unorm(saturate(share), 0, 16);
  store_bits(image, at, 0, (as_bits(color.x) & 0xFFFFFF00u) | tag);
  store_bits(image, at, 1, (as_bits(color.y) & 0xFFFFFF00u) | (fraction >> 8));
  store_bits(image, at, 2, (as_bits(color.z) & 0xFFFFFF00u) | (fraction & 0xFFu));
}

KERNEL Uint kept_tag(IN(Vec3) words) { return as_bits(words.x) & 0xFFu; }
KERNEL Float kept_share(IN(Vec3) words) {
  return unpack_unorm((as_bits(words.y) << 8) | (as_bits(words.z) & 0xFFu), 0, 16);
}

KERNELS_END
#endif
