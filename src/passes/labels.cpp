#include "passes/labels.h"

#include <algorithm>

#include "passes/curved_lens.h"
#include "passes/lighting.h"
#include "passes/sampling.h"
#include "passes/visibility.h"

namespace svetlo {
namespace {

static_assert(kRanks == kMatteRanks);

// What is found at one place in each pixel.
struct Found {
  ImageId reach;
  ImageId normal;
  ImageId albedo;
  ImageId uv;
  ImageId instance;
  ImageId material;
  ImageId label;
  ImageId rays;
  ImageId next_way;
  ImageId previous_way;
};

bool has_any(std::span<const Aov> aovs, std::initializer_list<Aov> some) {
  return std::ranges::find_first_of(aovs, some) != aovs.end();
}

class Labeller {
 public:
  Labeller(Graph& graph, const FrameContext& frame, const LabelRequest& request)
      : graph_(graph),
        frame_(frame),
        request_(request),
        shows_glass_(frame.settings.labels_glass == Settings::LabelledGlass::kSolid),
        raster_view_(graph.add_raster_view(frame.raster_view(shows_glass_ ? Surfaces::kAll : Surfaces::kNotGlass))) {}

  void add_labels(std::map<Aov, ImageId>& images) {
    const Found found = find(request_.aovs, {0, 0}, static_cast<float>(frame_.settings.labels_min_opacity));
    images = {{Aov::kDepth, found.reach}, {Aov::kNormal, found.normal},     {Aov::kAlbedo, found.albedo},
              {Aov::kUv, found.uv},       {Aov::kInstance, found.instance}, {Aov::kMaterial, found.material},
              {Aov::kLabel, found.label}};
    derive(found, images);
  }

  // A blended surface covers the share of the samples whose thresholds it reaches.
  void add_mattes(std::map<Aov, ImageId>& images) {
    std::vector<Aov> ids;
    std::vector<std::pair<ImageId*, ImageId Found::*>> mattes;
    for (const auto& [matte, id, member] : {std::tuple(Aov::kInstanceMatte, Aov::kInstance, &Found::instance),
                                            std::tuple(Aov::kMaterialMatte, Aov::kMaterial, &Found::material)}) {
      if (!has_any(request_.aovs, {matte})) continue;
      ids.push_back(id);
      mattes.emplace_back(&(images[matte] = fill(graph_, 2 * kRanks, 0)), member);
    }
    const int count = ids.empty() ? 0 : request_.matte_samples;
    const float weight = 1.0F / static_cast<float>(request_.matte_samples);
    for (int sample = 0; sample < count; ++sample) {
      const int stratum = sample % 2 == 0 ? sample / 2 : count - 1 - sample / 2;
      const Found found = find(ids, jitter_of(sample, count), (static_cast<float>(stratum) + 0.5F) * weight);
      for (const auto& [matte, member] : mattes) {
        PassBuilder pass = graph_.add_pass("mattes");
        pass.run(RankIdsParams{weight, pass.read(found.*member), pass.modify(*matte)});
      }
    }
  }

 private:
  static SurfaceLabels create(PassBuilder& pass, std::span<const Aov> aovs, Found& found) {
    using enum Aov;
    return {pass.create_if(has_any(aovs, {kDepth, kDistance, kPosition, kFlow, kBackwardFlow}), found.reach, 1),
            pass.create_if(has_any(aovs, {kNormal, kCameraNormal}), found.normal, 3),
            pass.create_if(has_any(aovs, {kAlbedo}), found.albedo, 3),
            pass.create_if(has_any(aovs, {kUv}), found.uv, 2),
            pass.create_if(has_any(aovs, {kInstance}), found.instance, 1),
            pass.create_if(has_any(aovs, {kMaterial}), found.material, 1),
            pass.create_if(has_any(aovs, {kLabel}), found.label, 1)};
  }

  Found find(std::span<const Aov> aovs, ivec2 jitter, float min_opacity) {
    const std::optional<MotionData> none;
    const auto& to_next = has_any(aovs, {Aov::kFlow}) ? request_.next.motion : none;
    const auto& to_previous = has_any(aovs, {Aov::kBackwardFlow}) ? request_.previous.motion : none;
    Found found{.rays = aim_rays(graph_, frame_, jitter)};
    if (found.rays) {
      PassBuilder pass = graph_.add_pass("labels");
      pass.trace(frame_.scene.rays(),
                 TraceLabelsParams{.scene = frame_.scene.data(),
                                   .view = frame_.view(),
                                   .to_next = to_next.value_or(MotionData{}),
                                   .to_previous = to_previous.value_or(MotionData{}),
                                   .near = frame_.camera.near(),
                                   .min_opacity = min_opacity,
                                   .passed_flags = shows_glass_ ? 0 : kPartGlass,
                                   .labels = create(pass, aovs, found),
                                   .rays = pass.read(found.rays),
                                   .next_way = pass.create_if(to_next.has_value(), found.next_way, 3),
                                   .previous_way = pass.create_if(to_previous.has_value(), found.previous_way, 3)});
      return found;
    }
    const ImageId visibility = rasterize(graph_, frame_, raster_view_, jitter, min_opacity);
    PassBuilder pass = graph_.add_pass("labels");
    // The texture filter is fixed, since labels do not depend on settings.
    pass.run(ResolveLabelsParams{{frame_.scene.data(), frame_.view(jitter), pass.read(visibility), {1, 1, -1}},
                                 create(pass, aovs, found)});
    found.next_way = resolve_motion(graph_, frame_, to_next, jitter, visibility);
    found.previous_way = resolve_motion(graph_, frame_, to_previous, jitter, visibility);
    return found;
  }

  // The graph drops this pass if all that is wanted was found as it is.
  void derive(const Found& found, std::map<Aov, ImageId>& images) {
    const Geometry& geometry = frame_.scene.geometry();
    const Camera& camera = frame_.camera.source();
    PassBuilder pass = graph_.add_pass("labels");
    const auto output = [&](Aov aov, bool is_needed = true) {
      return pass.create_if(is_needed && has_any(request_.aovs, {aov}), images[aov], aov_info(aov).channels);
    };
    const auto other = [&](const FlowTarget& target, ImageId way, Aov aov) {
      return OtherFrame{make_lens(target.camera, frame_.size(), geometry.axes),
                        geometry.axes * (to_glm(camera.eye) - to_glm(target.camera.eye)), pass.read(way), output(aov)};
    };
    pass.run(DeriveLabelsParams{
        .view = frame_.view(),
        .lens = frame_.camera.lens(),
        .world_x = geometry.axes[0],
        .world_y = geometry.axes[1],
        .world_z = geometry.axes[2],
        .world_eye = to_glm(camera.eye),
        .camera_flip = frame_.settings.labels_camera_axes == Settings::CameraAxes::kOpenCv ? 1.0F : -1.0F,
        .next = other(request_.next, found.next_way, Aov::kFlow),
        .previous = other(request_.previous, found.previous_way, Aov::kBackwardFlow),
        .reach = pass.read(found.reach),
        .rays = pass.read(found.rays),
        .render_normal = pass.read(found.normal),
        .depth = output(Aov::kDepth, frame_.camera.is_curved()),
        .distance = output(Aov::kDistance),
        .position = output(Aov::kPosition),
        .normal = output(Aov::kNormal, geometry.axes != dmat3(1)),
        .camera_normal = output(Aov::kCameraNormal)});
  }

  Graph& graph_;
  const FrameContext& frame_;
  const LabelRequest& request_;
  bool shows_glass_;
  uint32_t raster_view_;
};

}  // namespace

std::map<Aov, ImageId> render_labels(Graph& graph, const FrameContext& frame, const LabelRequest& request) {
  graph.set_size(frame.size());
  std::map<Aov, ImageId> images;
  Labeller labeller(graph, frame, request);
  labeller.add_labels(images);
  labeller.add_mattes(images);
  return images;
}

}  // namespace svetlo
