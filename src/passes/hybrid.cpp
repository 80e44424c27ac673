#include "passes/hybrid.h"

#include "passes/lighting.h"
#include "passes/sampling.h"

namespace svetlo {
namespace {

// Peeling normally ends long before, when the layers run out or nothing more shows through them.
constexpr int kMaxBlendedLayers = 256;

struct RasterViews {
  uint32_t solid;
  uint32_t blended;
};

// Layers go front to back: the blended ones as they are peeled, then the solid surface behind them, whose visibility
// this returns.
ImageId add_sample(Graph& graph, const FrameContext& frame, const RasterViews& views, const Sample& sample,
                   const Indirect& indirect, SumImages& sums) {
  const ImageId solid = rasterize(graph, frame, views.solid, sample.jitter);
  ImageId clearness;
  if (frame.scene.has_blending()) {
    clearness = fill(graph, frame.scene.has_lobe(kLobeGlass) ? kClearChannels : 1, 1);
    graph.while_drawing(kMaxBlendedLayers, [&] {
      const ImageId layer = peel_layer(graph, frame, views.blended, sample.jitter, solid, clearness);
      light(graph, frame, sample, resolve_materials(graph, frame, sample, layer, true), indirect, clearness, sums);
    });
  }
  GBuffer gbuffer = resolve_materials(graph, frame, sample, solid, false);
  if (frame.has_ground) add_ground(graph, frame, sample.jitter, gbuffer);
  light(graph, frame, sample, gbuffer, indirect, clearness, sums);
  return solid;
}

}  // namespace

Indirect bounce_light(Graph& graph, const FrameContext& frame, const FrameContext& probes, Device& device,
                      CacheMemory& spare) {
  Indirect indirect{.cache = update_cache(graph, frame, device, spare)};
  indirect.probes = gather_light(graph, frame, probes, indirect.cache);
  return indirect;
}

Rendered render_hybrid(Graph& graph, const FrameContext& frame, const Indirect& indirect) {
  graph.set_size(frame.size());
  const RasterViews views{graph.add_raster_view(frame.raster_view(Surfaces::kSolid)),
                          graph.add_raster_view(frame.raster_view(Surfaces::kBlended))};
  SumImages sums = start_sums(graph, frame, frame.is_temporal(), frame.samples == 1 && !frame.scene.has_blending());
  ImageId motion;
  for (int index = 0; index < frame.samples; ++index) {
    const Sample sample = choose_sample(frame, index);
    if (index == 0 && frame.history != nullptr) {
      const ImageId solid = add_sample(graph, frame, views, sample, indirect, sums);
      if (frame.continuity.age > 0) motion = resolve_motion(graph, frame, frame.scene.motion(), sample.jitter, solid);
    } else if (frame.scene.has_blending() || frame.has_ground || sums.has_one_layer) {
      add_sample(graph, frame, views, sample, indirect, sums);
    } else {
      // Where nothing solid is drawn, nothing is to be done.
      graph.while_drawing(1, [&] { add_sample(graph, frame, views, sample, indirect, sums); });
    }
  }
  denoise(graph, frame, motion, sums);
  return {sums.radiance, sums.guide, motion, mean_jitter(frame)};
}

}  // namespace svetlo
