// From the probes' filtered means to the light that pixels read, and to advice for the next round.
#ifndef SVETLO_KERNELS_RESOLVE_PROBES_H
#define SVETLO_KERNELS_RESOLVE_PROBES_H

#include "kernels/filter_probes.h"

KERNELS_BEGIN

// What is near does not only block light, but gives this share back. Under an open sky, the probe has seen how bright
// the two are. Elsewhere, it is likely to be about as pale as the probe's own surface.
KERNEL Float contact_floor(IN(ResolveProbesParams) p, Pixel at) {
  Float sky = saturate(load(p.filtered, at, kMeanSkySeen));
  Float bounced = luminance(load3(p.filtered, at, kMeanBounced));
  Float from_sky = load(p.filtered, at, kMeanLuminance) - bounced;
  Float seen = saturate(bounced * sky / max((1.0f - sky) * from_sky, kTiny));
  return max(mix(unpack_pair(load_bits(p.surfaces, at, kProbeDiffuse)).y, seen, saturate(2.0f * sky - 0.5f)), 0.1f);
}

// How much more open the probe is than the surfaces that its light was averaged over. It keeps the mean.
KERNEL Float contact_factor(IN(ResolveProbesParams) p, Pixel at, Float depth, IN(Vec3) normal) {
  Plane plane = plane_at(p.view, at, depth, normal, 1.0f);
  Float total = 0.0f;
  Float open = 0.0f;
  for (int tap = 0; tap < 9; ++tap) {
    int dx = tap % 3 - 1;
    int dy = tap / 3 - 1;
    Float count = load_near(p.means, at, kMeanCount, dx, dy);
    Bool counts = is_inside(at, dx, dy) && count > 0.0f;
    Float weight = probe_likeness(p.surfaces, at, plane, normal, 4.0f, dx, dy) * count *
                   (tap == 4       ? 1.0f
                    : tap % 2 == 1 ? 0.4f
                                   : 0.16f);
    total += select(counts, weight, 0.0f);
    open += select(counts, weight * load_near(p.means, at, kMeanContact, dx, dy), 0.0f);
  }
  Float wide = load(p.filtered, at, kMeanContact);
  // With few rays it would be more noise than detail.
  Float narrow = (open + wide * p.contact_doubt) / (total + p.contact_doubt);
  Float least = contact_floor(p, at);
  return mix(least, 1.0f, narrow) / mix(least, 1.0f, wide);
}

// The share of its history that a probe keeps: little, if the last few frames differ from it by more than their noise.
KERNEL Float history_trust(IN(ResolveProbesParams) p, Pixel at, Float spread) {
  if (p.recent_count == 0.0f) return 1.0f;
  Float settled = load(p.filtered, at, kMeanLuminance);
  Float recent = load(p.filtered, at, kMeanRecent);
  Float probes = load(p.filtered, at, kMeanCount) / load(p.means, at, kMeanCount);
  Float variance = spread / (probes * p.recent_count) + square(0.03f * settled);
  return clamp(1.6f - 0.15f * square(recent - settled) / max(variance, kTiny), 0.25f, 1.0f);
}

// Geometry that slips between the probes borrows from one that is near.
KERNEL Float nearby(IN(ResolveProbesParams) p, Pixel at, int channel, Bool has_gaps) {
  Float value = load(p.filtered, at, channel);
  if (!any_lane(has_gaps)) return value;
  Bool is_open = has_gaps;
  for (int tap = 0; tap < 4; ++tap) {
    int dx = tap < 2 ? 2 * tap - 1 : 0;
    int dy = tap < 2 ? 0 : 2 * tap - 5;
    Bool takes = is_open && is_inside(at, dx, dy) && load_near(p.filtered, at, kMeanCount, dx, dy) > 0.0f;
    value = select(takes, load_near(p.filtered, at, channel, dx, dy), value);
    is_open = is_open && !takes;
  }
  return select(is_open, 0.0f, value);
}

// Where there are no probes the sky is open. A black one counts as hidden.
KERNEL Float share_seen(Float seen, Float all_light, Bool is_probe) {
  return select(all_light > 0.0f, saturate(seen / all_light), select(is_probe, 0.0f, 1.0f));
}

KERNEL void resolve_probes(IN(ResolveProbesParams) p, Pixel at) {
  Float depth = load(p.surfaces, at, kGuideDepth);
  Bool is_probe = depth > 0.0f;
  Vec3 normal = unpack_direction(load_bits(p.surfaces, at, kGuideNormal));
  store(p.light, at, kGuideDepth, depth);
  store_bits(p.light, at, kGuideNormal, load_bits(p.surfaces, at, kGuideNormal));

  Float contact = 1.0f;
  if (any_lane(is_probe)) contact = select(is_probe, contact_factor(p, at, depth, normal), 1.0f);
  Float sky = share_seen(nearby(p, at, kMeanSkySeen, !is_probe), nearby(p, at, kMeanSky, !is_probe), is_probe);
  Float gloss_sky =
      share_seen(nearby(p, at, kMeanGlossSkySeen, !is_probe), nearby(p, at, kMeanGlossSky, !is_probe), is_probe);
  for (int i = 0; i < 3; ++i)
    store(p.light, at, kProbeBounced + i, nearby(p, at, kMeanBounced + i, !is_probe) * contact);
  store(p.light, at, kProbeSky, min(sky * contact, 1.0f));
  store(p.light, at, kProbeGlossBounced,
        nearby(p, at, kMeanGlossBounced, !is_probe) * contact / max(nearby(p, at, kMeanGloss, !is_probe), 0.25f));
  store(p.light, at, kProbeGlossSky, min(gloss_sky * contact, 1.0f));
  if (!any_lane(is_probe)) {
    store_bits(p.light, at, kProbeTilt, 0u);
    return;
  }

  Float mean_square = load(p.filtered, at, kMeanSquare);
  Vec3 aim = load3(p.filtered, at, kMeanAim) / max(mean_square, kTiny);
  Float height = dot(aim, normal);
  Vec3 tilt = (aim - normal * height) * (1.0f / (kMaxTilt * max(height, 1.0f / kMaxTilt)));
  store_bits(p.light, at, kProbeTilt, select(is_probe, pack_direction(clamp(tilt, -1.0f, 1.0f)), 0u));
  store_bits(p.light, at, kProbeAim, pack_direction(safe_normalize(aim)));

  // Under an open sky the environment's lookup leaves no noise.
  Float settled = load(p.filtered, at, kMeanLuminance);
  Float spread = max(mean_square - square(settled), 0.0f);
  Float error = max(1.0f - sky, saturate(luminance(load3(p.filtered, at, kMeanBounced)) / max(settled, kTiny))) *
                sqrt(spread / load(p.filtered, at, kMeanCount)) / max(settled, kTiny);
  // Rays that all found nothing may just have missed a small opening.
  error = select(settled > 0.0f, error, 1.0f);
  store_bits(p.light, at, kProbeAdvice,
             pack_unorm(saturate(length(aim)), kAdviceFocus, 10) |
                 pack_unorm(history_trust(p, at, spread), kAdviceTrust, 10) |
                 pack_unorm(sqrt(saturate(error)), kAdviceError, 10));
}

KERNELS_END
#endif
