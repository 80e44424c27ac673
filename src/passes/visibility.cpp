#include "passes/visibility.h"

namespace svetlo {
namespace {

TextureFilter texture_filter(const FrameContext& frame, const Sample& sample) {
  return {frame.footprint_scale(), frame.settings.anisotropy.value_or(frame.is_realtime() ? 1 : 8),
          sample.level_dither};
}

RasterParams raster_params(const FrameContext& frame, uint32_t raster_view, ivec2 jitter, float min_opacity) {
  return {raster_view, frame.scene.data(), frame.view(jitter), jitter, min_opacity};
}

}  // namespace

ImageId rasterize(Graph& graph, const FrameContext& frame, uint32_t raster_view, ivec2 jitter, float min_opacity) {
  ImageId visibility;
  PassBuilder pass = graph.add_pass("visibility");
  RasterParams params = raster_params(frame, raster_view, jitter, min_opacity);
  params.visibility = pass.create(visibility, kVisibilityChannels);
  pass.run(params);
  return visibility;
}

ImageId peel_layer(Graph& graph, const FrameContext& frame, uint32_t raster_view, ivec2 jitter, ImageId solid,
                   ImageId clearness) {
  constexpr float kFaintest = 1.0F / 1024;
  ImageId visibility;
  PassBuilder pass = graph.add_pass("peel");
  RasterParams params = raster_params(frame, raster_view, jitter, kFaintest);
  params.visibility = pass.create(visibility, kVisibilityChannels);
  params.limit = pass.read(solid);
  params.clearness = pass.read(clearness);
  pass.run(params);
  return visibility;
}

GBuffer resolve_materials(Graph& graph, const FrameContext& frame, const Sample& sample, ImageId visibility,
                          bool is_blended) {
  GBuffer gbuffer;
  PassBuilder pass = graph.add_pass("materials");
  pass.run(ResolveMaterialsParams{
      .visible = {frame.scene.data(), frame.view(sample.jitter), pass.read(visibility), texture_filter(frame, sample)},
      .gbuffer = pass.create(gbuffer.packed, kGBufferChannels),
      .emission = pass.create_if(frame.scene.has_emission(), gbuffer.emission, 3),
      .opacity = pass.create_if(is_blended, gbuffer.opacity, 1),
      .lobes = pass.create_if(frame.scene.has_lobe(~0U), gbuffer.lobes, kLobeWords),
  });
  return gbuffer;
}

void add_ground(Graph& graph, const FrameContext& frame, ivec2 jitter, GBuffer& gbuffer) {
  const Geometry& geometry = frame.scene.geometry();
  if (geometry.bounds.empty()) return;
  PassBuilder pass = graph.add_pass("ground");
  pass.run(AddGroundParams{.view = frame.view(jitter),
                           .height = static_cast<float>(geometry.bounds.min.y),
                           .max_depth = static_cast<float>(100 * frame.camera.far()),
                           .gbuffer = pass.modify(gbuffer.packed)});
}

ImageId resolve_motion(Graph& graph, const FrameContext& frame, const std::optional<MotionData>& data, ivec2 jitter,
                       ImageId visibility) {
  ImageId motion;
  if (!data) return motion;
  PassBuilder pass = graph.add_pass("motion");
  pass.run(ResolveMotionParams{.visible = {frame.scene.data(), frame.view(jitter), pass.read(visibility)},
                               .data = *data,
                               .motion = pass.create(motion, 3)});
  return motion;
}

}  // namespace svetlo
