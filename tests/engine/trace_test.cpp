// The tracer against brute force, and against the rasteriser.
#include <algorithm>

#include "cpu/backend.h"
#include "cpu/cpu_device.h"
#include "passes/scene_resources.h"
#include "render/rig.h"

namespace svetlo {
namespace {

constexpr size_t kCopyAll = size_t{1} << 20;

struct Crossing {
  double distance;
  uint32_t part;
  uint32_t triangle;
  double opacity;
  dvec2 weights;
};

class Tracing : public DeviceTest {
 protected:
  void build(size_t spare_triangles) {
    scene_.emplace(std::make_shared<Model>(model), *device_);
    scene_->require_geometry(false, pool_);
    scene_->require_materials(MaterialDetail::kCutOuts, pool_);
    bvh_ = build_bvh(scene_->geometry(), pool_, spare_triangles);
  }

  void set_ray(int ray, const vec3& origin, const vec3& direction, float reach) {
    for (int axis = 0; axis < 3; ++axis) {
      rays.origin[axis][ray] = origin[axis];
      rays.direction[axis][ray] = direction[axis];
    }
    reaches[ray] = reach;
  }

  void trace(const RayOptions& options) {
    const std::vector<const Backend*> backends = supported_backends();
    const Backend* backend = *std::ranges::find(backends, GetParam().substr(4), &Backend::name);
    Tracer tracer{&bvh_, &scene_->data()};
    std::ranges::copy(reaches, hits.reach);
    backend->trace(tracer, options, rays, hits);
  }

  // Every triangle that the ray meets, nearest first. Nothing if rounding could decide one.
  [[nodiscard]] std::optional<std::vector<Crossing>> brute_force(int ray, const RayOptions& options) const {
    const Geometry& geometry = scene_->geometry();
    std::vector<Crossing> found;
    for (uint32_t part = 0; part < geometry.parts.size(); ++part) {
      const PlacedMesh& instance = geometry.instances[geometry.parts[part].instance];
      if ((instance.ray_mask & options.mask) == 0) continue;
      const Material& material = model.materials[geometry.parts[part].material];
      const dmat4 inverse = glm::inverse(instance.render_from_mesh);
      const dvec3 origin = inverse * dvec4(rays.origin[0][ray], rays.origin[1][ray], rays.origin[2][ray], 1);
      const dvec3 direction =
          inverse * dvec4(rays.direction[0][ray], rays.direction[1][ray], rays.direction[2][ray], 0);
      const Range triangles = geometry.shapes[geometry.part_shapes[part]].triangles;
      for (uint32_t triangle = triangles.first; triangle < triangles.end(); ++triangle) {
        const dvec3 a = geometry.corner(triangle, 0);
        const dmat3 system(dvec3(geometry.corner(triangle, 1)) - a, dvec3(geometry.corner(triangle, 2)) - a,
                           -direction);
        const double facing = glm::determinant(system);
        if (std::abs(facing) < 1e-14) continue;
        const dvec3 s = glm::inverse(system) * (origin - a);
        const double margin = std::min({s.x, s.y, 1 - s.x - s.y, s.z, reaches[ray] - s.z});
        if (std::abs(margin) < 1e-3) return std::nullopt;
        const bool is_culled =
            !material.double_sided && options.cull == (facing > 0 ? Cull::kFrontFaces : Cull::kBackFaces);
        if (margin > 0 && !is_culled) found.push_back({s.z, part, triangle, material.base_color.a, dvec2(s)});
      }
    }
    std::ranges::sort(found, {}, &Crossing::distance);
    return found;
  }

  void make_random_scene(Random& random) {
    model = {};
    for (int mesh = 0; mesh < 6; ++mesh) {
      Primitive soup;
      for (uint32_t i = 0; i < 120; ++i) {
        const dvec3 centre = random.point(1);
        for (int corner = 0; corner < 3; ++corner)
          soup.positions.emplace_back(centre + random.point(i % 60 == 0 ? 1.5 : 0.12));
        soup.indices.insert(soup.indices.end(), {3 * i, 3 * i + 1, 3 * i + 2});
      }
      std::vector<dmat4> places(1 + mesh % 3 * 2);
      for (dmat4& place : places) {
        place = glm::translate(dmat4(1), random.point(1.5)) * rotated(random.between(0, 360), random.direction()) *
                scaled(random.below(3) == 0 ? -1 : 1, random.between(0.5, 1.5), 1);
      }
      const float alpha = mesh == 1 ? 0.3F : mesh == 2 ? 0.6F : 1.0F;
      add(model, soup,
          {.base_color = {1, 1, 1, alpha},
           .alpha_mode = alpha < 1 ? AlphaMode::kBlend : AlphaMode::kOpaque,
           .double_sided = mesh == 4},
          places);
    }
    for (Instance& instance : model.instances) instance.ray_mask = 1 + random.below(3);
  }

  void expect_brute_force(const RayOptions& options) {
    trace(options);
    for (int ray = 0; ray < kBatchRays && !HasFailure(); ++ray) {
      const auto crossings = reaches[ray] > 0 ? brute_force(ray, options) : std::vector<Crossing>();
      if (!crossings) continue;
      crossing_count += crossings->size();
      double transmittance = 1;
      for (const Crossing& crossing : *crossings) transmittance *= 1 - crossing.opacity;
      const auto nearest = std::ranges::find_if(*crossings, [](const Crossing& c) { return c.opacity >= 0.5; });
      if (options.query == Query::kAnyHit) {
        EXPECT_NEAR(hits.transmittance[ray], transmittance, 1e-6);
      } else if (nearest == crossings->end()) {
        EXPECT_EQ(hits.part[ray], kNoId);
      } else {
        EXPECT_EQ(std::pair(hits.part[ray], hits.triangle[ray]), std::pair(nearest->part, nearest->triangle));
        EXPECT_NEAR(hits.distance[ray], nearest->distance, 1e-3);
        EXPECT_LT(glm::distance(dvec2(hits.weights[0][ray], hits.weights[1][ray]), nearest->weights), 1e-2);
      }
    }
  }

  RayBatch rays{};
  std::array<float, kBatchRays> reaches{};
  HitBatch hits{};
  size_t crossing_count = 0;

  ThreadPool pool_{2};
  std::unique_ptr<Device> device_ = make_cpu_device(pool_, GetParam().substr(4));
  std::optional<SceneResources> scene_;
  Bvh bvh_;
};
TEST_ON_EACH_DEVICE(Tracing);

TEST_P(Tracing, AgreesWithBruteForce) {
  Random random(8);
  for (int round = 0; round < 36; ++round) {
    if (round % 6 == 0) make_random_scene(random);
    build(round % 2 == 0 ? 0 : kCopyAll);
    // Fans, parallel beams (some along an axis) and rays with nothing in common.
    const dvec3 heading = round % 4 == 1 ? dvec3(0, -1, 0) : random.direction();
    const dvec3 start = random.point(0.5) - heading * random.between(0, 3);
    const double scatter = std::array{0.0, 0.7, 2.0}[round % 3];
    const double spread = std::array{0.08, round % 4 == 1 ? 0 : 0.004, 5.0}[round % 3];
    for (int ray = 0; ray < kBatchRays; ++ray) {
      const double reach = std::array{0.0, 2.0, 1e30, 1e30}[random.below(4)];
      set_ray(ray, start + random.point(scatter), heading + random.point(spread), static_cast<float>(reach));
    }
    const auto cull = static_cast<Cull>(random.below(3));
    const auto mask = static_cast<uint8_t>(1 + random.below(3));
    for (const Coherence coherence : {Coherence::kCoherent, Coherence::kScattered}) {
      for (const Query query : {Query::kAnyHit, Query::kClosestHit}) expect_brute_force({query, coherence, cull, mask});
    }
  }
  EXPECT_GT(crossing_count, 5000);
}

TEST_P(Tracing, NoRayLeavesAClosedSurfaceThroughAVertexOrAnEdge) {
  Random random(9);
  for (const size_t spare : {size_t{0}, kCopyAll}) {
    model = {};
    const Primitive ball = make_lumpy_ball(random, 160);
    const dmat4 place = moved(0.3, -0.2, 0.1) * rotated(50, random.direction());
    add(model, ball, {}, {place, moved(9, 0, 0)});
    build(spare);
    for (size_t first = 0; first + kBatchRays < ball.indices.size(); first += kBatchRays) {
      const dvec3 origin = transform_point(place, random.point(0.05));
      for (int ray = 0; ray < kBatchRays; ++ray) {
        // A few neighbouring triangles, so that the rays make a narrow beam.
        const size_t corner = first + ray % 24;
        const dvec3 on_edge =
            glm::mix(dvec3(ball.positions[ball.indices[corner]]), dvec3(ball.positions[ball.indices[corner + 1]]),
                     ray < 24 ? 0 : random.between(0, 1));
        set_ray(ray, origin, transform_point(place, on_edge) - origin, 2);
      }
      for (const Coherence coherence : {Coherence::kCoherent, Coherence::kScattered}) {
        trace({Query::kAnyHit, coherence});
        ASSERT_EQ(std::ranges::count(hits.transmittance, 0.0F), kBatchRays);
      }
    }
  }
}

TEST_P(Tracing, ManyCoincidentTrianglesBuildAndAreHit) {
  Primitive pile{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
  for (int i = 0; i < 20000; ++i) pile.indices.insert(pile.indices.end(), {0, 1, 2});
  add(model, pile, {});
  build(0);
  set_ray(0, {0.2, 0.2, 3}, {0, 0, -1}, 9);
  trace({});
  EXPECT_FLOAT_EQ(hits.distance[0], 3);
}

TEST_P(Tracing, SeesWhatTheRasteriserSees) {
  Random random(10);
  Material leaf{.alpha_mode = AlphaMode::kMask, .double_sided = true};
  leaf.base_color_texture = add_image(model, {8, 8}, [](int x, int y) { return Rgba8((x + y) % 2 * 255); });
  for (int mesh = 0; mesh < 8; ++mesh) {
    std::vector<dmat4> places(6);
    for (dmat4& place : places)
      place = glm::translate(dmat4(1), random.point(4)) * scaled(random.below(2) == 0 ? -1 : 1, 1, 1);
    add(model, make_lumpy_ball(random, 8 + mesh * mesh * 2), mesh % 3 == 0 ? leaf : Material(), places);
  }
  build(0);
  shot.size = {kBatchRays, 160};
  shot.aovs = {Aov::kDepth, Aov::kInstance};
  for (const double distance : {2.0, 6.0, 14.0}) {
    shot.camera = Camera::look_at(to_vector(random.direction() * distance), {0, 0, 0}, {0, 1, 0}, 50);
    render();
    int hit_count = 0;
    int different = 0;
    for (int y = 0; y < shot.size.height; ++y) {
      for (int x = 0; x < kBatchRays; ++x) set_ray(x, ray(x, y).first, ray(x, y).second, 1e30F);
      trace({.cull = Cull::kBackFaces});
      for (int x = 0; x < kBatchRays; ++x) {
        const bool is_hit = hits.part[x] != kNoId;
        hit_count += is_hit ? 1 : 0;
        const bool agrees =
            pixel<uint32_t>(frame, Aov::kInstance, x, y) == hits.part[x] + 1 &&
            std::abs(pixel<float>(frame, Aov::kDepth, x, y) - (is_hit ? hits.distance[x] : 0)) < 1e-4 * distance;
        different += agrees ? 0 : 1;
      }
    }
    EXPECT_GT(hit_count, 10000);
    // Snapping moves an edge by up to 1/512 of a pixel.
    EXPECT_LT(different, hit_count / 500);
  }
}

}  // namespace
}  // namespace svetlo
