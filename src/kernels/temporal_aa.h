// Temporal anti-aliasing and upscaling. Each pixel of the finished picture takes the jittered sample that fell nearest,
// by how near that is, and blends it with the reprojected previous result, held to the colours that are round it now
// (Karis, "High Quality Temporal Supersampling").
#ifndef SVETLO_KERNELS_TEMPORAL_AA_H
#define SVETLO_KERNELS_TEMPORAL_AA_H

#include "kernels/params/post.h"
#include "kernels/plane.h"
#include "kernels/reprojection.h"

KERNELS_BEGIN

// A pixel's tag in the history: its samples' weight in halves, and whether its surface was moving.
const uint kTagMoved = 0x80u;

// A box of brightness and two colour differences fits an edge's colours far more closely than one of red, green and
// blue.
KERNEL Vec4 to_differences(IN(Vec4) c) { return Vec4(c.x - c.y, c.y, c.z - c.y, c.w); }
KERNEL Vec4 from_differences(IN(Vec4) c) { return Vec4(c.x + c.y, c.y, c.z + c.y, c.w); }

// The frame's samples round a pixel. Where they are its own neighbours, those are quicker to read.
struct Samples {
  Window window;
  bool are_near;
};

KERNEL Float sample_at(Image image, Pixel at, int channel, IN(Samples) samples, int dx, int dy) {
  return samples.are_near ? load_near(image, at, channel, dx, dy)
                          : load(image, at, channel, tap_of(image, at, samples.window, dx, dy));
}

KERNEL Vec3 sample3_at(Image image, Pixel at, IN(Samples) samples, int dx, int dy) {
  return Vec3(sample_at(image, at, 0, samples, dx, dy), sample_at(image, at, 1, samples, dx, dy),
              sample_at(image, at, 2, samples, dx, dy));
}

KERNEL Vec4 radiance_at(IN(TemporalAaParams) p, Pixel at, IN(Samples) samples, int dx, int dy) {
  return Vec4(sample3_at(p.radiance, at, samples, dx, dy), sample_at(p.radiance, at, 3, samples, dx, dy));
}

// The sample itself, then its four neighbours.
KERNEL int cross_x(int i) { return i == 1 ? -1 : i == 2 ? 1 : 0; }
KERNEL int cross_y(int i) { return i == 3 ? -1 : i == 4 ? 1 : 0; }

// In pixels of the finished picture. An edge goes with the surface in front of it.
KERNEL Vec2 velocity_at(IN(TemporalAaParams) p, Pixel at, IN(Samples) samples, IN(Vec2) position, OUT(Bool) moves) {
  Uint nearest = 0xFFFFFFFFu;  // less 1, so that the 0 of an empty pixel is the farthest
  Vec3 way = Vec3(0.0f);
  UNROLLED
  for (int i = 0; i < 5; ++i) {
    Uint depth = as_bits(sample_at(p.guide, at, kGuideDepth, samples, cross_x(i), cross_y(i))) - 1u;
    if (bound(p.motion)) way = select(depth < nearest, sample3_at(p.motion, at, samples, cross_x(i), cross_y(i)), way);
    nearest = min(nearest, depth);
  }
  Float depth = as_float(nearest + 1u);
  moves = dot(way, way) > square(0.05f * pixel_size(p.view, depth));
  Vec2 before = project(p.previous, point_at(p.view, position, depth) + way);
  return select(depth > 0.0f, (before - position) * p.per_scale, Vec2(0.0f));
}

struct Earlier {
  Vec4 color;
  Float level;  // the mean green of a cross of five round it
  Uint tag;
};

// Bilinear reads would blur a moving picture a little more in every frame. So the colour is scaled by what a cubic
// would make of its green: bilinear falls short of that by t (1 - t) / 2 times the second derivative.
KERNEL Earlier recall(IN(TemporalAaParams) p, Pixel at, IN(Vec2) pixels, bool wants_alpha) {
  Bracket bracket = bracket_at(p.earlier, at, pixels);
  IN(Vec2) t = bracket.fraction;
  Earlier e = Earlier(Vec4(0.0f), 0.0f, 0u);
  Vec2 beside = Vec2(0.0f);  // the bilinear green a pixel to either side, added up
  UNROLLED
  for (int corner = 0; corner < 4; ++corner) {
    int dx = corner & 1;
    int dy = corner >> 1;
    Vec3 words = load3(p.earlier, at, 0, tap_of(p.earlier, at, bracket.window, dx, dy));
    Float weight = bilinear_weight(t, dx, dy);
    e.color = Vec4(Vec3(e.color) + words * weight, e.color.w);
    if (wants_alpha) e.color.w += kept_share(words) * weight;
    e.tag = select(weight >= 0.25f, max(e.tag, kept_tag(words)), e.tag);
    Float across = load(p.earlier, at, 1, tap_of(p.earlier, at, bracket.window, 3 * dx - 1, dy));
    Float down = load(p.earlier, at, 1, tap_of(p.earlier, at, bracket.window, dx, 3 * dy - 1));
    beside += Vec2(across * weight + words.y * bilinear_weight(t, 1 - dx, dy),
                   down * weight + words.y * bilinear_weight(t, dx, 1 - dy));
  }
  Float green = e.color.y;
  Float lack = dot(t - t * t, Vec2(green) - beside * 0.5f);
  e.color = Vec4(Vec3(e.color) * clamp(1.0f + lack * square(rough_inversesqrt(green + kTiny)), 0.5f, 1.5f), e.color.w);
  e.level = (beside.x + beside.y + green) * 0.2f;
  return e;
}

KERNEL void blend_frames(IN(TemporalAaParams) p, Pixel at, bool are_near) {
  Vec2 pixel = Vec2(Float(pixel_x(at)), Float(pixel_y(at)));
  Vec2 position = (pixel + p.first_pixel) * p.scale;
  Vec2 among_samples = position - p.view.first_sample;
  Int x = round_to_int(among_samples.x);
  Int y = round_to_int(among_samples.y);
  Vec2 offset = among_samples - Vec2(Float(x), Float(y));
  bool upscales = !are_near && p.scale.y < 1.0f;
  Samples samples =
      Samples(window_at(p.radiance, at, upscales ? x : pixel_x(at), upscales ? y : pixel_y(at)), are_near);

  Vec4 own = radiance_at(p, at, samples, 0, 0);
  Vec4 low = to_differences(own);
  Vec4 high = low;
  Vec4 between = own;
  Float level = own.y;
  UNROLLED
  for (int i = 1; i < 5; ++i) {
    Vec4 neighbour = radiance_at(p, at, samples, cross_x(i), cross_y(i));
    level += neighbour.y;
    low = min(low, to_differences(neighbour));
    high = max(high, to_differences(neighbour));
    if (upscales)
      between += (neighbour - own) * max(i < 3 ? offset.x * float(cross_x(i)) : offset.y * float(cross_y(i)), 0.0f);
  }

  Vec4 earlier = Vec4(0.0f);
  Float kept = 0.0f;
  Bool moves = every_lane(false);
  if (bound(p.earlier)) {
    Vec2 velocity = velocity_at(p, at, samples, position, moves);
    Bool was_seen = is_in_view(pixel + velocity + p.first_pixel, p.first_pixel);
    Earlier before = recall(p, at, pixel + velocity, p.is_still != 0u || any_lane(low.w < high.w));
    earlier = before.color;
    // Where nothing has changed there can be no ghost, and a detail that only some frames catch would flicker.
    if (p.is_still == 0u) earlier = from_differences(min(max(to_differences(earlier), low), high));
    kept = min(Float(Int(before.tag & ~kTagMoved)) * 0.5f, p.max_weight);
    kept = select(was_seen && (moves || !has_flag(before.tag, kTagMoved)), kept, 0.0f);
    if (p.has_changed != 0u) {
      // On a pattern the clamp is too wide to catch a shadow that has moved, but the mean shows it.
      level = upscales ? between.y : level * 0.2f;
      Float jitter = (upscales ? 0.3f : 0.18f) * (high.y - low.y) + 0.03f * level;
      kept *= bell(square(square((level - before.level) / max(jitter, kTiny))));
      // The ground's shadow is all in alpha.
      Float stray = (before.color.w - between.w) / (0.3f * (high.w - low.w) + 0.01f);
      if (upscales) kept *= select(low.w < high.w, bell(square(square(stray))), 1.0f);
    }
  }

  Float weight = 1.0f;
  if (upscales) {
    // Until a pixel has samples of its own, it shows a blend of those round it.
    const float kBlendWeight = 0.02f;
    Vec2 away = offset * p.per_scale;
    weight = saturate(2.2f - 3.0f * abs(away.x)) * saturate(2.2f - 3.0f * abs(away.y)) * saturate(kept) + kBlendWeight;
    own = mix(own, between, min(kBlendWeight * square(rough_inversesqrt(weight)), 1.0f));
  }
  Float share = weight * square(rough_inversesqrt(kept + weight));
  Vec4 blended = max(select(kept > 0.0f, mix(earlier, own, share), own), 0.0f);
  store4(p.blended, at, blended);
  if (!bound(p.history)) return;
  Uint halves = Uint(clamp(round_to_int(2.0f * (kept + weight)), 1, 127));
  store_kept(p.history, at, Vec3(blended), blended.w, halves | flag_if(moves, kTagMoved));
}

KERNEL void temporal_aa(IN(TemporalAaParams) p, Pixel at) {
  if (p.scale.y == 1.0f && is_well_inside(at)) {
    blend_frames(p, at, true);
  } else {
    blend_frames(p, at, false);
  }
}

KERNELS_END
#endif
