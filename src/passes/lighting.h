// From G-buffers to radiance.
#pragma once

#include "passes/reflections.h"

namespace svetlo {

ImageId fill(Graph& graph, int channels, float value);

/// What a frame's samples add up to.
struct SumImages {
  bool has_one_layer = false;  // then `shade` makes the images, and nothing is added up
  bool needs_guide = false;
  ImageId radiance;
  ImageId direct;
  ImageId ambient;
  ImageId guide;
  ImageId guide_weight;
  ImageId glossy;
};

/// Only those that the denoiser, or a later pass that `needs_guide`, will read.
SumImages start_sums(Graph& graph, const FrameContext& frame, bool needs_guide, bool has_one_layer);

/// Traces a layer's rays, and adds it behind those before it. `clearness` is what they let through, or null if there
/// are none.
void light(Graph& graph, const FrameContext& frame, const Sample& sample, const GBuffer& gbuffer,
           const Indirect& indirect, ImageId& clearness, SumImages& sums);

/// `motion` is optional.
void denoise(Graph& graph, const FrameContext& frame, ImageId motion, SumImages& sums);

}  // namespace svetlo
