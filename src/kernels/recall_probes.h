// Starts a round of the probes' rays: brings each probe's earlier means to where it is now, makes room in them for the
// new rays, and says how many those are worth and where they aim.
#ifndef SVETLO_KERNELS_RECALL_PROBES_H
#define SVETLO_KERNELS_RECALL_PROBES_H

#include "kernels/params/indirect.h"
#include "kernels/reprojection.h"

KERNELS_BEGIN

struct Recalled {
  Float means[kMeanChannels];
  Float total;  // of the taps' weights
  Float best;
  Uint aim;
  Uint advice;
};

KERNEL void recall_taps(IN(RecallProbesParams) p, Pixel at, Float depth, INOUT(Recalled) r) {
  Vec2 position = sample_position(p.view, at);
  Vec3 point = point_at(p.view, position, depth);
  if (bound(p.motion)) point += load3(p.motion, at);
  Vec2 before = project(p.previous, point);
  Bool was_seen = depth > 0.0f && is_in_view(before, p.view.first_sample);
  if (!any_lane(was_seen)) return;
  Vec3 normal = unpack_direction(load_bits(p.surfaces, at, kGuideNormal));
  Float expected = apply_row(p.previous.depth, point);
  // On a slope, the next probe is so much deeper.
  Float facing = abs(dot(normal, roughly_normalize(field_at(p.view.direction, position))));
  Float tolerance = pixel_size(p.view, depth) * (0.5f + 1.5f / max(facing, 0.05f));

  Bracket bracket = bracket_at(p.earlier_means, at, moved_pixel(at, before - position, was_seen));
  for (int corner = 0; corner < 4; ++corner) {
    Float weight = select(was_seen, bilinear_weight(bracket.fraction, corner & 1, corner >> 1), 0.0f);
    if (!any_lane(weight > 0.0f)) continue;
    Tap tap = tap_of(p.earlier_means, at, bracket.window, corner & 1, corner >> 1);
    Float tap_depth = load(p.earlier_light, at, kGuideDepth, tap);
    Bool is_same = weight > 0.0f && tap_depth > 0.0f && abs(tap_depth - expected) < tolerance &&
                   dot_direction(normal, load_bits(p.earlier_light, at, kGuideNormal, tap)) > 0.7f;
    weight = select(is_same, weight, 0.0f);
    UNROLLED
    for (int i = 0; i < kMeanChannels; ++i)
      r.means[i] += select(is_same, load(p.earlier_means, at, i, tap), 0.0f) * weight;
    r.aim = select(weight > r.best, load_bits(p.earlier_light, at, kProbeAim, tap), r.aim);
    r.advice = select(weight > r.best, load_bits(p.earlier_light, at, kProbeAdvice, tap), r.advice);
    r.best = max(r.best, weight);
    r.total += weight;
  }
}

KERNEL void recall_probes(IN(RecallProbesParams) p, Pixel at) {
  Float depth = select(is_inside(at, 0, 0), load(p.surfaces, at, kGuideDepth), 0.0f);
  if (!any_lane(depth > 0.0f)) {
    store(p.means, at, kMeanCount, 0.0f);
    store(p.round, at, kRoundWeight, 0.0f);
    return;
  }
  Recalled r;
  for (int i = 0; i < kMeanChannels; ++i) r.means[i] = 0.0f;
  r.total = 0.0f;
  r.best = 0.0f;
  r.aim = 0u;
  r.advice = 0u;
  if (bound(p.earlier_means)) recall_taps(p, at, depth, r);

  Float scale = 1.0f / max(r.total, kTiny);
  Float old_count = min(r.means[kMeanCount] * min(scale, 4.0f), p.max_count) * unpack_unorm(r.advice, kAdviceTrust, 10);
  Bool is_wanted =
      depth > 0.0f && (old_count == 0.0f || square(unpack_unorm(r.advice, kAdviceError, 10)) >= p.max_error);
  Float new_count = select(is_wanted, p.new_count, 0.0f);
  Float share = new_count / max(old_count + new_count, kTiny);
  Float recent_share = select(is_wanted, max(share, 1.0f / kRecentFrames), 0.0f);
  Float contact_share = new_count / max(min(old_count, p.max_contact_count) + new_count, kTiny);
  store(p.means, at, kMeanCount, old_count + new_count);
  UNROLLED
  for (int i = 1; i < kMeanChannels; ++i) {
    Float replaced = i == kMeanRecent ? recent_share : i == kMeanContact ? contact_share : share;
    store(p.means, at, i, r.means[i] * (scale * (1.0f - replaced)) + (i == kMeanContact ? replaced : Float(0.0f)));
  }
  store(p.round, at, kRoundWeight, share);
  store(p.round, at, kRoundRecentWeight, recent_share);
  store(p.round, at, kRoundContactWeight, contact_share);
  store_bits(p.round, at, kRoundAim, r.aim);
  store(p.round, at, kRoundFocus, unpack_unorm(r.advice, kAdviceFocus, 10));
}

KERNELS_END
#endif
