// Where a frame's samples go.
#pragma once

#include "passes/frame_context.h"

namespace svetlo {

/// Sample `index` of `count`, in subpixel steps from the pixel's centre: a lattice with one in each row and column.
ivec2 jitter_of(int index, int count);

Sample choose_sample(const FrameContext& frame, int index);

/// Where a pixel's samples lie on the whole.
inline ivec2 mean_jitter(const FrameContext& frame) {
  return frame.samples == 1 ? choose_sample(frame, 0).jitter : ivec2(0);
}

/// The random numbers of sample `index` of `count`. Each further `ray` of a sample fills the gaps that the others
/// leave.
Sampling sampling_of(int index, int count, uint32_t seed, int ray = 0);

}  // namespace svetlo
