#include "api/device_renderer.h"

#include <algorithm>

#include "api/layer_pool.h"
#include "api/oidn.h"
#include "api/prepared_scene.h"
#include "api/sequence.h"
#include "api/shot_plan.h"
#include "core/stopwatch.h"
#include "passes/albedo_tables.h"
#include "passes/curved_lens.h"
#include "passes/environment_light.h"
#include "passes/exposure.h"
#include "passes/hybrid.h"
#include "passes/lights.h"
#include "passes/path.h"
#include "passes/post.h"
#include "passes/whitted.h"

namespace svetlo {
namespace {

constexpr float kNarrowSun = 0.015F;  // the tangent of its radius
constexpr int kMeterSide = 96;
constexpr int kPathMeterSide = 48;
constexpr int kPathMeterSamples = 16;

// The same view in a small picture.
Shot probe_of(const Shot& shot, int side, Aov aov) {
  const double scale = std::min(1.0, 1.0 * side / std::max(shot.size.width, shot.size.height));
  const Size size{static_cast<int>(std::ceil(shot.size.width * scale)),
                  static_cast<int>(std::ceil(shot.size.height * scale))};
  return {.camera = shot.camera, .size = size, .aovs = {aov}, .stage = shot.stage, .settings = shot.settings};
}

// What small pictures have told of a shot.
struct Readings {
  std::optional<double> exposure;
  std::optional<float> typical_luminance;
  double focus = 0;
};

// A camera's view in a picture of one size.
class Viewpoint {
 public:
  Viewpoint(const Camera& camera, Size size, const SceneResources& scene, BufferSet& buffers,
            std::span<const uint32_t> only_ids = {})
      : camera_(camera, size, scene.geometry(), only_ids), projections_(buffers.add(camera_.projections())) {}

  [[nodiscard]] const CameraView& camera() const { return camera_; }
  [[nodiscard]] FrameContext context(const FrameSetup& setup, const Viewpoint& output) const {
    return {setup, camera_, projections_, output.pixel_size() / pixel_size()};
  }

 private:
  [[nodiscard]] vec2 pixel_size() const {
    const View view = camera_.view({}, {0, 0});
    return {glm::length(dvec3(view.origin.per_x + view.direction.per_x)),
            glm::length(dvec3(view.origin.per_y + view.direction.per_y))};
  }

  CameraView camera_;
  Buffer<Projection> projections_;
};

std::shared_ptr<const IdNames> names_in(const Model& model) {
  auto names = std::make_shared<IdNames>();
  for (const Instance& instance : model.instances) names->instances.push_back(instance.name);
  for (const Material& material : model.materials) names->materials.push_back(material.name);
  return names;
}

}  // namespace

struct DeviceRenderer::State {
  ThreadPool& pool;
  std::unique_ptr<Device> device;
  PreparedScene scene{*device, pool};
  SceneChange change;  // of the frame in hand
  std::optional<EnvironmentLight> environment;
  AlbedoTableSet tables{*device};
  std::optional<Oidn> oidn;

  Sequence sequence{*device};
  CacheMemory still_cache;
  StandIn stand_in;
  LayerPool layers;

  State(ThreadPool& threads, std::unique_ptr<Device> own) : pool(threads), device(std::move(own)) {}

  void prepare(const Scene& source, const Shot& shot) {
    const bool is_lit = wants_light(shot);
    if (traces_paths(shot) && shot.settings.denoiser == Settings::Denoiser::kOidn && !oidn) oidn.emplace(pool.size());
    const Environment& sky = shot.stage.environment;
    scene.prepare(source, shot, [&] {
      pool.run_together({[&] {
                           if (traces_paths(shot)) device->compile(TracePathsParams{}, true);  // outside the time limit
                         },
                         [&] {
                           if (is_lit && (!environment || environment->source() != sky.source() ||
                                          environment->splits_suns() != splits_suns(shot.settings)))
                             environment.emplace(sky.source(), splits_suns(shot.settings), *device);
                           if (traces_paths(shot)) environment->odds(1);
                         }});
    });
    if (!is_lit) return;
    tables.require(scene.resources().materials().lobes);
    if (traces_paths(shot)) scene.emitters(true);
  }

  void meter(const Shot& shot, Readings& readings) {
    const bool is_path = traces_paths(shot);
    Shot probe = probe_of(shot, is_path ? kPathMeterSide : kMeterSide, Aov::kHdr);
    probe.stage.background = {Background::Kind::kTransparent};
    probe.stage.ground = false;
    probe.settings.quality = Settings::Quality::kHigh;
    probe.settings.samples = is_path ? kPathMeterSamples : 1;
    probe.settings.anisotropy = 1;
    probe.settings.seed = 0;
    probe.settings.render_scale = 1;
    probe.settings.f_stop = probe.settings.time_limit = 0;
    // Unfiltered, a few lucky samples would speak for a whole dark room.
    if (is_path) probe.settings.denoiser = Settings::Denoiser::kBuiltin;
    const Frame frame = start(probe, {}, Stopwatch()).finish();
    const std::span radiance = frame[Aov::kHdr].view<vec4>();
    readings.exposure =
        choose_exposure(radiance, environment->mean_radiance() * static_cast<float>(shot.stage.environment_intensity),
                        bounces_light(shot.settings));
    if (is_path) readings.typical_luminance = typical_luminance(radiance, readings.exposure.value_or(0));
  }

  // The depth of the surface that is nearest to the picture's centre.
  double find_focus(const Shot& shot) {
    const Shot probe = probe_of(shot, kMeterSide, Aov::kDepth);
    const Frame frame = start(probe, {}, Stopwatch()).finish();
    const std::span depths = frame[Aov::kDepth].view<float>();
    const int width = probe.size.width;
    std::pair<double, double> nearest{kInfinity, scene.resources().geometry().diameter()};
    for (int i = 0; i < width * probe.size.height; ++i) {
      const dvec2 offset = dvec2(i % width, i / width) - dvec2(width - 1, probe.size.height - 1) / 2.0;
      if (depths[i] > 0) nearest = std::min(nearest, {glm::length(offset), depths[i]});
    }
    return nearest.second;
  }

  void set_stage(const Stage& stage, FrameSetup& context) const {
    const Background::Kind background = stage.background.kind;
    context.environment = environment->data(stage.environment_intensity, stage.environment_rotation);
    context.background = environment->background(stage.environment_intensity, stage.environment_rotation);
    context.has_ground = stage.ground;
    context.shows_environment = background == Background::Kind::kEnvironment ||
                                (background == Background::Kind::kAuto && !environment->source()->is_studio);
    if (background == Background::Kind::kColor) {
      context.backdrop = vec3(stage.background.color[0], stage.background.color[1], stage.background.color[2]) / 255.0F;
    }
  }

  // What a frame's graph reads, and so must outlive it.
  struct FrameMemory {
    std::vector<LightData> lights;
    std::vector<LightData> suns;
    std::unique_ptr<Resource> film;
    std::vector<vec4> denoised;
    std::deque<Viewpoint> viewpoints;
    BufferSet buffers;
  };

  void denoise_on_host(Size size, FrameMemory& memory, FrameStats& stats) {
    const size_t count = static_cast<size_t>(size.width) * size.height;
    memory.denoised.resize(count);
    std::vector<vec3> albedo(count);
    std::vector<vec3> normal(count);
    Graph graph(size);
    const Developed noisy = develop_film(graph, *memory.film, std::nullopt);
    graph.read_back(noisy.radiance, memory.denoised.data());
    graph.read_back(noisy.albedo, albedo.data());
    graph.read_back(noisy.normal, normal.data());
    device->execute(graph, stats);
    const Stopwatch stopwatch;
    oidn->denoise(size, memory.denoised, albedo, normal);
    stats.passes.emplace_back("denoise", stopwatch.ms());
  }

  Developed trace_paths(const Shot& shot, const Readings& readings, const Stopwatch& clock, Graph& graph,
                        const FrameContext& context, FrameMemory& memory, FrameStats& stats) {
    std::ranges::copy_if(memory.lights, std::back_inserter(memory.suns),
                         [](const LightData& light) { return light.kind == kLightSun; });
    const double limit_ms = shot.settings.time_limit > 0 ? shot.settings.time_limit * 1e3 : kInfinity;
    PathSetup setup{scene.emitters(true).data(),
                    readings.typical_luminance.value_or(1),
                    readings.typical_luminance.has_value(),
                    readings.focus,
                    [&] { return clock.ms() > limit_ms || (shot.interrupt != nullptr && *shot.interrupt); },
                    [&](double share) {
                      if (shot.on_progress) shot.on_progress(std::clamp(clock.ms() / limit_ms, share, 1.0));
                    }};
    setup.lights.suns = {memory.buffers.add(memory.suns), static_cast<int>(memory.suns.size())};
    setup.lights.sky = environment->odds(shot.stage.environment_intensity);
    memory.film = expose_film(*device, context.size(), context, setup, stats);

    const Settings::Denoiser denoiser = shot.settings.denoiser;
    Developed images = develop_film(
        graph, *memory.film,
        denoiser == Settings::Denoiser::kBuiltin ? std::optional(film_scale(context, setup)) : std::nullopt);
    if (denoiser == Settings::Denoiser::kOidn) {
      denoise_on_host(context.size(), memory, stats);
      images.radiance = upload(graph, memory.buffers.add(memory.denoised));
    }
    return images;
  }

  void set_light(const Shot& shot, const Viewpoint& output, FrameMemory& memory, FrameSetup& setup) {
    const Stage& stage = shot.stage;
    memory.lights = scene.lights();
    if (stage.sun) memory.lights.push_back(pack_sun(*stage.sun, setup.scene.geometry()));
    std::ranges::copy(environment->suns(stage.environment_intensity, stage.environment_rotation),
                      std::back_inserter(memory.lights));
    setup.lights = {memory.buffers.add(memory.lights), static_cast<int>(memory.lights.size())};
    setup.has_wide_lights = std::ranges::any_of(
        memory.lights, [](const LightData& light) { return light.kind != kLightSun || light.radius > kNarrowSun; });
    setup.tables = tables.data();
    setup.samples = choose_samples(shot, scene.resources().geometry().placed_triangles);
    set_stage(stage, setup);
    if (setup.has_gi() &&
        samples_emission(setup.scene.materials(),
                         environment->mean_radiance() * static_cast<float>(stage.environment_intensity)))
      setup.glow = scene.emitters(false).data();
    if (setup.is_realtime()) sequence.advance(shot, change, memory.lights, output.camera(), setup);
  }

  // `output` has the shot's own camera and size.
  Picture render_light(const Shot& shot, const Readings& readings, const Stopwatch& clock, const Viewpoint& output,
                       Graph& graph, FrameSetup& setup, FrameMemory& memory, FrameStats& stats) {
    const Camera camera = is_warped(shot) ? stand_in.find(shot.camera, shot.size, *device) : shot.camera;
    const auto view_at = [&](Size size) -> const Viewpoint& {
      return memory.viewpoints.emplace_back(camera, size, setup.scene, memory.buffers);
    };
    const Viewpoint& whole = is_warped(shot) ? view_at(*camera.size) : output;
    const Size size = whole.camera().size();
    const auto context_at = [&](Size own) { return (own == size ? whole : view_at(own)).context(setup, whole); };
    set_light(shot, whole, memory, setup);
    stats.samples = setup.samples;

    const FrameContext context = context_at(scale_size(size, shot.settings.render_scale));
    graph.set_size(context.size());
    Rendered rendered;
    if (traces_paths(shot)) {
      const Developed images = trace_paths(shot, readings, clock, graph, context, memory, stats);
      rendered = {images.radiance, images.depth};
    } else if (!setup.is_hybrid()) {
      rendered = render_whitted(graph, context);
    } else {
      Indirect indirect;
      if (setup.has_gi())
        indirect = bounce_light(graph, context, context_at(scale_size(context.size(), probe_scale(context))), *device,
                                still_cache);
      rendered = render_hybrid(graph, context, indirect);
    }
    ImageId radiance = blend_and_scale(graph, context, size, rendered);
    if (is_warped(shot)) radiance = warp_picture(graph, context_at(size), output.context(setup, output), radiance);
    return finish_picture(graph, output.context(setup, output), radiance);
  }

  PendingFrame start(const Shot& shot, const Readings& readings, const Stopwatch& clock) {
    const SceneResources& resources = scene.resources();
    FrameMemory memory{.buffers = BufferSet(*device)};
    const Viewpoint& output = memory.viewpoints.emplace_back(shot.camera, shot.size, resources, memory.buffers);
    FrameSetup setup{.settings = shot.settings, .scene = resources, .exposure = readings.exposure.value_or(0)};
    Graph graph(shot.size);
    Frame frame{.stats = {.exposure = setup.exposure}, .camera = shot.camera};
    if (wants(shot, Aov::kInstanceMatte) || wants(shot, Aov::kMaterialMatte))
      frame.names = names_in(*resources.model());

    Picture picture;
    if (wants_light(shot)) picture = render_light(shot, readings, clock, output, graph, setup, memory, frame.stats);
    const Viewpoint& labelled =
        shot.only_instances.empty()
            ? output
            : memory.viewpoints.emplace_back(shot.camera, shot.size, resources, memory.buffers, shot.only_instances);
    std::map<Aov, ImageId> images =
        render_labels(graph, labelled.context(setup, output),
                      {shot.aovs, scene.target_of(Flow::kForward), scene.target_of(Flow::kBackward),
                       choose_matte_samples(shot, resources.geometry().placed_triangles)});
    images[Aov::kColor] = picture.color;
    images[Aov::kHdr] = picture.hdr;
    for (const Aov aov : shot.aovs)
      graph.read_back(images.at(aov), frame.layers.emplace_back(layers.take(aov, shot.size)).pixels.get());
    Device::Completion complete = device->start(graph, frame.stats);
    return {std::move(frame), std::move(complete)};
  }
};

DeviceRenderer::DeviceRenderer(ThreadPool& pool, std::unique_ptr<Device> device)
    : state_(std::make_unique<State>(pool, std::move(device))) {}

DeviceRenderer::~DeviceRenderer() = default;

std::string DeviceRenderer::device() const { return state_->device->name(); }

void DeviceRenderer::prepare(const Scene& scene, const Shot& shot) { state_->prepare(scene, shot); }

std::optional<double> DeviceRenderer::meter(const Scene& scene, const Shot& shot) {
  state_->prepare(scene, shot);
  Readings readings;
  state_->meter(shot, readings);
  return readings.exposure;
}

PendingFrame DeviceRenderer::start(const Scene& scene, const Shot& shot) {
  state_->prepare(scene, shot);
  const SceneChange& change = state_->change = state_->scene.begin_frame();
  if (change.is_replaced) state_->sequence.cut();
  const Stopwatch stopwatch;
  const Settings& settings = shot.settings;
  const bool exposes = !settings.exposure && wants(shot, Aov::kColor);
  const bool meters = exposes || (traces_paths(shot) && !is_plain_estimator(settings));
  Readings readings;
  if (meters) state_->meter(shot, readings);
  if (!exposes) readings.exposure = settings.exposure;
  if (traces_paths(shot) && settings.f_stop > 0)
    readings.focus = settings.focus ? *settings.focus : state_->find_focus(shot);
  const double meter_ms = stopwatch.ms();
  PendingFrame started = state_->start(shot, readings, stopwatch);
  FrameStats& stats = started.frame_.stats;
  stats.saw_nothing = exposes && !readings.exposure;
  if (meters) stats.passes.emplace(stats.passes.begin(), "meter", meter_ms);
  if (change.ms > 0) stats.passes.emplace(stats.passes.begin(), "pose", change.ms);
  stats.ms = change.ms + stopwatch.ms();
  return started;
}

Frame PendingFrame::finish() && {
  const Stopwatch stopwatch;
  if (complete_) std::exchange(complete_, nullptr)(frame_.stats);
  frame_.stats.ms += stopwatch.ms();
  return std::move(frame_);
}

}  // namespace svetlo
