#pragma once

#include "passes/surface_cache.h"

namespace svetlo {

/// The light that the probes have gathered.
struct Probes {
  ProbeGrid grid{};
  Projection projection{};  // from render space
  ImageId light;            // null without GI

  [[nodiscard]] ProbeGrid read(PassBuilder& pass) const {
    ProbeGrid bound = grid;
    bound.light = pass.read_around(light);
    return bound;
  }
};

/// Whether emissive surfaces get shadow rays of their own. The probes' rays find dim ones as well as they do the sky.
bool samples_emission(const MaterialTable& materials, const vec3& mean_environment);

/// The probes' picture, over the frame's.
double probe_scale(const FrameContext& frame);

/// `probes` is the frame at that scale.
Probes gather_light(Graph& graph, const FrameContext& frame, const FrameContext& probes, const LitCache& cache);

/// The probes' light at each pixel of a G-buffer. Null without GI.
ImageId upsample_probes(Graph& graph, const FrameContext& frame, const Sample& sample, ImageId gbuffer,
                        const Probes& probes);

}  // namespace svetlo
