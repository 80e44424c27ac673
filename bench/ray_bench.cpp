// Times Svetlo's tracer and a peer's, in turn, on one thread and identical rays. Prints a JSON line for each kind.
//
// usage: ray_bench MODEL EYE TARGET FOV SUN [INSTRUCTION_SET]
#include <fmt/format.h>

#include <cstdio>
#include <random>

#include "core/parse.h"
#include "core/stopwatch.h"
#include "cpu/backend.h"
#include "io/gltf.h"
#include "passes/camera_view.h"
#include "ray_peer.h"

namespace svetlo::bench {
namespace {

constexpr Size kPicture{1920, 1080};
constexpr int kRounds = 5;
constexpr float kFar = 1e30F;

Vector vector_of(std::string_view text) {
  const std::vector<double> values = parse_numbers(text, ',', "X,Y,Z", "argument");
  return {values[0], values[1], values[2]};
}

vec3 get(const float (&rows)[3][kBatchRays], int ray) { return {rows[0][ray], rows[1][ray], rows[2][ray]}; }

void put(RaySet& set, size_t batch, int ray, const vec3& origin, const vec3& direction, float reach) {
  set.rays.resize(std::max(set.rays.size(), batch + 1));
  set.reach.resize(set.rays.size());
  for (int axis = 0; axis < 3; ++axis) {
    set.rays[batch].origin[axis][ray] = origin[axis];
    set.rays[batch].direction[axis][ray] = direction[axis];
  }
  set.reach[batch][ray] = reach;
}

RaySet camera_rays(const View& view) {
  RaySet set{"camera", {Query::kClosestHit, Coherence::kCoherent}};
  const int columns = divide_up(kPicture.width, 16);
  for (int batch = 0; batch < columns * divide_up(kPicture.height, 16); ++batch) {
    for (int ray = 0; ray < kBatchRays; ++ray) {
      const ivec2 pixel = ivec2(batch % columns, batch / columns) * 16 + ivec2(ray / 4 % 16, ray / 64 * 4 + ray % 4);
      const vec2 at = vec2(pixel) + view.first_sample;
      const vec3 direction = view.direction.centre + view.direction.per_x * at.x + view.direction.per_y * at.y;
      put(set, batch, ray, view.origin.centre, glm::normalize(direction), pixel.y < kPicture.height ? kFar : 0);
    }
  }
  return set;
}

class Bench {
 public:
  Bench(const Model& model, const Backend& backend) : backend_(backend), geometry_(build_geometry(model, pool_)) {
    const Stopwatch stopwatch;
    bvh_ = build_bvh(geometry_, pool_);
    build_ms_ = stopwatch.ms();
    tracer_.bvh = &bvh_;
    std::vector<vec3> corners;
    for (uint32_t part = 0; part < geometry_.parts.size(); ++part) {
      const Range triangles = geometry_.shapes[geometry_.part_shapes[part]].triangles;
      for (uint32_t triangle = triangles.first; triangle < triangles.end(); ++triangle) {
        for (int i = 0; i < 3; ++i) corners.push_back(corner(part, triangle, i));
      }
    }
    triangle_count_ = static_cast<double>(corners.size()) / 3;
    peers_ = make_peers(corners);
  }

  void run(const Camera& camera, const vec3& sun) {
    const RaySet first = camera_rays(CameraView(camera, kPicture, geometry_).view({}, {0, 0}));
    compare(first);
    for (const RaySet& set : secondary_rays(first, sun)) compare(set);
    const RayPeer& peer = *peers_[0];
    fmt::print(
        R"({{"job": "build", "svetlo": {:.4g}, "peer": {:.4g}, "svetlo_bytes": {:.4g}, "peer_bytes": {:.4g}, "peer_name": "{}"}})"
        "\n",
        triangle_count_ / build_ms_ / 1e3, triangle_count_ / peer.build_ms / 1e3,
        static_cast<double>(bvh_.bytes()) / triangle_count_, static_cast<double>(peer.bytes) / triangle_count_,
        peer.name);
  }

 private:
  [[nodiscard]] vec3 corner(uint32_t part, uint32_t triangle, int index) const {
    return transform_point(geometry_.instances[geometry_.parts[part].instance].render_from_mesh,
                           geometry_.corner(triangle, index));
  }

  const HitBatch& trace(const RaySet& set, size_t batch) {
    std::ranges::copy(set.reach[batch], hits_.reach);
    backend_.trace(tracer_, set.options, set.rays[batch], hits_);
    return hits_;
  }

  std::vector<RaySet> secondary_rays(const RaySet& first, const vec3& sun) {
    std::vector<RaySet> sets{{"shadow", {Query::kAnyHit, Coherence::kCoherent}},
                             {"soft shadow", {Query::kAnyHit, Coherence::kCoherent}},
                             {"occlusion", {Query::kAnyHit, Coherence::kScattered}},
                             {"diffuse", {Query::kClosestHit, Coherence::kScattered}}};
    std::mt19937 random(1);
    std::normal_distribution<float> gauss;
    const auto on_sphere = [&] { return glm::normalize(vec3{gauss(random), gauss(random), gauss(random)}); };
    const auto sun_radius = static_cast<float>(glm::radians(0.53 / 2));
    for (size_t batch = 0; batch < first.rays.size(); ++batch) {
      const HitBatch& hits = trace(first, batch);
      for (int ray = 0; ray < kBatchRays; ++ray) {
        if (hits.part[ray] == kNoId) continue;
        const auto at = [&](int index) { return corner(hits.part[ray], hits.triangle[ray], index); };
        const vec3 direction = get(first.rays[batch].direction, ray);
        const vec3 face = glm::normalize(glm::cross(at(1) - at(0), at(2) - at(0)));
        const vec3 normal = glm::dot(face, direction) < 0 ? face : -face;
        const vec3 point = get(first.rays[batch].origin, ray) + direction * hits.distance[ray] +
                           normal * static_cast<float>(1e-5 * geometry_.diameter());
        const vec3 bounce = glm::normalize(normal * 1.0001F + on_sphere());
        const float to_sun = glm::dot(normal, sun) > 0 ? kFar : 0;
        put(sets[0], batch, ray, point, sun, to_sun);
        put(sets[1], batch, ray, point, sun + on_sphere() * sun_radius, to_sun);
        put(sets[2], batch, ray, point, bounce, 1);
        put(sets[3], batch, ray, point, bounce, kFar);
      }
    }
    return sets;
  }

  Tally trace_all(const RaySet& set) {
    const Stopwatch stopwatch;
    size_t count = 0;
    for (size_t batch = 0; batch < set.rays.size(); ++batch) {
      const HitBatch& hits = trace(set, batch);
      for (int ray = 0; ray < kBatchRays; ++ray) count += hits.distance[ray] < set.reach[batch][ray] ? 1 : 0;
    }
    return {stopwatch.ms(), count};
  }

  // Every call and tree of the peer gets a turn; the fastest then alternates with Svetlo, and the best round counts.
  void compare(const RaySet& set) {
    Tally theirs{kInfinity};
    RayPeer* best_peer = nullptr;
    size_t best_call = 0;
    for (const auto& peer : peers_) {
      for (size_t call = 0; call < peer->calls().size(); ++call) {
        const Tally tally = peer->trace(set, call);
        if (tally.ms < theirs.ms) std::tie(theirs, best_peer, best_call) = std::tuple(tally, peer.get(), call);
      }
    }
    Tally ours{kInfinity};
    for (int round = 0; round < kRounds; ++round) {
      tracer_.ray_count = 0;
      ours = std::ranges::min(ours, trace_all(set), {}, &Tally::ms);
      theirs = std::ranges::min(theirs, best_peer->trace(set, best_call), {}, &Tally::ms);
    }
    const double thousands = static_cast<double>(tracer_.ray_count) / 1e3;
    fmt::print(
        R"({{"job": "{}", "svetlo": {:.4g}, "peer": {:.4g}, "svetlo_hits": {}, "peer_hits": {}, "peer_name": "{}, {}"}})"
        "\n",
        set.name, thousands / ours.ms, thousands / theirs.ms, ours.hits, theirs.hits, best_peer->name,
        best_peer->calls()[best_call]);
  }

  ThreadPool pool_{1};
  const Backend& backend_;
  Geometry geometry_;
  Bvh bvh_;
  double build_ms_ = 0;
  double triangle_count_ = 0;
  Tracer tracer_;
  HitBatch hits_{};
  std::vector<std::unique_ptr<RayPeer>> peers_;
};

void run(const std::vector<std::string_view>& arguments) {
  ThreadPool pool;
  Model model = read_gltf(arguments.at(0), pool);
  // The peer has no alpha test, so neither side gets one.
  for (Material& material : model.materials) material.alpha_mode = AlphaMode::kOpaque;
  const Camera camera = Camera::look_at(vector_of(arguments.at(1)), vector_of(arguments.at(2)), {0, 1, 0},
                                        parse_number(arguments.at(3), "FOV"));
  const FlushDenormals flush;
  for (const Backend* backend : supported_backends()) {
    if (arguments.size() > 5 && backend->name != arguments[5]) continue;
    Bench(model, *backend).run(camera, glm::normalize(to_glm(vector_of(arguments.at(4)))));
    return;
  }
}

}  // namespace
}  // namespace svetlo::bench

int main(int argc, char** argv) try {
  svetlo::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "ray_bench MODEL EYE TARGET FOV SUN [INSTRUCTION_SET]: %s\n", error.what());
  return 1;
}
