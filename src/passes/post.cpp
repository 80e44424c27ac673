#include "passes/post.h"

#include <cmath>

#include "passes/curved_lens.h"

namespace svetlo {
namespace {

static_assert(static_cast<uint>(Settings::ToneMap::kNeutral) == kToneMapNeutral &&
              static_cast<uint>(Settings::ToneMap::kAces) == kToneMapAces &&
              static_cast<uint>(Settings::ToneMap::kAgx) == kToneMapAgx &&
              static_cast<uint>(Settings::ToneMap::kNone) == kToneMapNone);

ImageId temporal_aa(Graph& graph, const FrameContext& frame, const Rendered& rendered) {
  // In samples. What moves must forget sooner, since each reprojection blurs it a little.
  constexpr float kMovingWeight = 8;
  constexpr float kStillWeight = 48;
  const Size size = graph.size();
  const Continuity& continuity = frame.continuity;
  History::Images kept;
  if (frame.is_temporal()) kept = frame.history->picture.advance(frame.history->device, graph, kKeptChannels);
  const float samples_in_pixel = std::sqrt(frame.scale.x * frame.scale.y);
  ImageId blended;
  PassBuilder pass = graph.add_pass("temporal_aa");
  pass.run(TemporalAaParams{
      .view = frame.view(rendered.jitter),
      .previous = frame.previous_camera(),
      .scale = frame.scale,
      .per_scale = 1.0F / frame.scale,
      .first_pixel = 0.5F - vec2(size.width, size.height) / 2.0F,
      .max_weight = samples_in_pixel *
                    (continuity.is_still ? std::clamp(continuity.memory, kMovingWeight, kStillWeight) : kMovingWeight),
      .is_still = continuity.is_still && continuity.memory > 2 * kMovingWeight ? 1U : 0U,
      .has_changed = continuity.has_changed ? 1U : 0U,
      .radiance = pass.read_around(rendered.radiance),
      .guide = pass.read_around(kept.previous ? rendered.guide : ImageId{}),
      .motion = pass.read_around(kept.previous ? rendered.motion : ImageId{}),
      .earlier = pass.read_around(kept.previous),
      .history = pass.overwrite(kept.current),
      .blended = pass.create(blended, 4)});
  return blended;
}

void add_background(Graph& graph, const FrameContext& frame, ImageId& radiance) {
  if (!frame.shows_environment) return;
  const ImageId rays = aim_rays(graph, frame);
  PassBuilder pass = graph.add_pass("background");
  pass.run(AddBackgroundParams{frame.view(), frame.background, pass.read(rays), pass.modify(radiance)});
}

ImageId tone_map(Graph& graph, const FrameContext& frame, ImageId radiance) {
  ImageId color;
  PassBuilder pass = graph.add_pass("tone_map");
  pass.run(ToneMapParams{.exposure = static_cast<float>(std::exp2(frame.exposure)),
                         .curve = static_cast<uint>(frame.settings.tonemap),
                         .backdrop = frame.backdrop.value_or(vec3(0)),
                         .has_backdrop = frame.backdrop ? 1U : 0U,
                         .radiance = pass.read(radiance),
                         .color = pass.create(color, 1)});
  return color;
}

}  // namespace

ImageId blend_and_scale(Graph& graph, const FrameContext& frame, Size size, const Rendered& rendered) {
  graph.set_size(size);
  return !frame.is_temporal() && frame.size() == size ? rendered.radiance : temporal_aa(graph, frame, rendered);
}

Picture finish_picture(Graph& graph, const FrameContext& output, ImageId radiance) {
  add_background(graph, output, radiance);
  return {radiance, tone_map(graph, output, radiance)};
}

}  // namespace svetlo
