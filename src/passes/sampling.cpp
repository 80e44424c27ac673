#include "passes/sampling.h"

#include <numeric>

#include "graph/work.h"

namespace svetlo {
namespace {

constexpr int kTemporalPhases = 8;
// With fewer, the steps between mip levels would show.
constexpr int kSamplesForDither = 8;

// Wellons's "lowbias32".
uint32_t hash(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7FEB352DU;
  x = (x ^ (x >> 15)) * 0x846CA68BU;
  return x ^ (x >> 16);
}

// Sobol's first three dimensions, as 32-bit fractions. The second's polynomial is x + 1, the third's x^2 + x + 1.
glm::uvec3 sobol(uint32_t index) {
  glm::uvec3 point(0);
  glm::uvec3 direction(1U << 31);
  for (uint32_t next_third = 3U << 30; index != 0; index >>= 1) {
    if ((index & 1) != 0) point ^= direction;
    const uint32_t third = std::exchange(next_third, next_third ^ direction.z ^ (direction.z >> 2));
    direction = {direction.x >> 1, direction.y ^ (direction.y >> 1), third};
  }
  return point;
}

// Owen's scrambling: each digit is flipped by a coin that depends on the digits above it.
uint32_t scramble(uint32_t fraction, uint32_t seed) {
  uint32_t flips = 0;
  for (int digit = 0; digit < 24; ++digit) {
    const auto above = static_cast<uint32_t>((uint64_t{1} << 32 | fraction) >> (32 - digit));
    flips |= (hash(above ^ seed) & 1U << 31) >> digit;
  }
  return fraction ^ flips;
}

// Any run of frames is well spread too, since they are taken from the lattice in strides.
ivec2 jitter_over_time(uint32_t age, int phases) {
  int stride = static_cast<int>(std::lround(phases * 0.293));
  while (std::gcd(stride, phases) != 1) ++stride;
  return jitter_of(static_cast<int>(age % phases) * stride % phases, phases);
}

}  // namespace

ivec2 jitter_of(int index, int count) {
  // A step near the golden section spreads the points evenly.
  int step = std::max(static_cast<int>(std::lround(count * 0.382)), 1);
  while (std::gcd(step, count) != 1) --step;
  const dvec2 cell(index, (index * step + count / 3) % count);
  return glm::round(((cell + 0.5) / static_cast<double>(count) - 0.5) * double{1 << kSubpixelBits});
}

Sample choose_sample(const FrameContext& frame, int index) {
  ivec2 jitter(0);
  if (frame.settings.aa == Settings::Aa::kTemporal) {
    const bool over_frames = frame.samples == 1 && frame.continuity.age > 0;
    // Each pixel of the finished picture gets as many as without scaling.
    const int phases = static_cast<int>(std::lround(kTemporalPhases / (frame.scale.x * frame.scale.y)));
    jitter = over_frames ? jitter_over_time(frame.continuity.age, phases) : jitter_of(index, frame.samples);
  }
  // Over frames too, one mip level at a time makes the blend of two for half the lookups.
  if (frame.is_temporal() && frame.continuity.age > 0 && frame.samples < kSamplesForDither)
    return {index, jitter, static_cast<float>(glm::fract((frame.continuity.age * frame.samples + index) * 0.618034))};
  // Evenly spaced, in an order that has nothing to do with the jitter's.
  const int stratum = index % 2 == 0 ? index / 2 : frame.samples - 1 - index / 2;
  const float dither =
      frame.samples < kSamplesForDither ? -1 : (static_cast<float>(stratum) + 0.5F) / static_cast<float>(frame.samples);
  return {index, jitter, dither};
}

// The pixels of any 4x4 window take consecutive runs of one sequence, in the order of Bayer's matrix. So each pixel is
// well sampled, and the denoiser, which averages such a window, gets an estimate with sixteen times the samples.
Sampling sampling_of(int index, int count, uint32_t seed, int ray) {
  Sampling sampling{.seed = hash(seed)};
  for (int place = 0; place < kSmallTableSize; ++place) {
    const int x = place % 4;
    const int y = place / 4;
    const int run = ((x ^ y) & 1) << 3 | (y & 1) << 2 | ((x ^ y) & 2) | (y & 2) >> 1;
    const glm::uvec3 point = sobol((ray * kSmallTableSize + run) * count + index);
    for (int axis = 0; axis < 3; ++axis) {
      sampling.axes[axis].values[place] = static_cast<int>(scramble(point[axis], hash(sampling.seed + axis)) >> 8);
    }
  }
  return sampling;
}

}  // namespace svetlo
