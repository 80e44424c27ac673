// Projection, the labels, and automatic framing.
#include "render/rig.h"
#include "scene/framing.h"

namespace svetlo {
namespace {

using Cameras = DeviceTest;
TEST_ON_EACH_DEVICE(Cameras);

TEST_P(Cameras, DepthIsMetricAndAlongTheAxis) {
  const dmat4 tilt = rotated(25, {1, 0.5, 0});
  add(model, make_rectangle({40, 40}), lambert(vec3(1)), {tilt});
  const dvec3 normal(tilt[2]);
  shot.size = {45, 31};
  // Labels ignore these.
  shot.settings.aa = Settings::Aa::kTemporal;
  shot.settings.samples = 4;
  for (const Camera& camera : {shot.camera, Camera::look_at({0.3, 0.2, 2}, {0, 0, 0}, {0, 1, 0}, 60)}) {
    shot.camera = camera;
    render();
    for_each_pixel([&](int x, int y) {
      const auto [origin, direction] = ray(x, y);
      const double depth = -glm::dot(origin, normal) / glm::dot(direction, normal);
      EXPECT_NEAR(pixel<float>(frame, Aov::kDepth, x, y), depth, 2e-5 * depth);
      EXPECT_LT(glm::distance(dvec3(pixel<vec3>(frame, Aov::kNormal, x, y)), normal), 1e-6);
    });
  }
}

TEST_P(Cameras, PointsLandWhereTheCalibrationSays) {
  shot.size = {64, 48};
  shot.camera = {.projection = Camera::Projection::kCalibrated, .intrinsics = {100, 140, 40, 70, {128, 96}}};
  add(model, make_rectangle({0.8, 0.8}), unlit(vec4(1)), {moved(0.6, 0.5, -4)});
  shot.settings.aa = Settings::Aa::kTemporal;
  shot.settings.samples = 64;
  render();
  dvec3 moment(0);
  for_each_pixel([&](int x, int y) { moment += dvec3(x + 0.5, y + 0.5, 1) * double{hdr(x, y).a}; });
  EXPECT_NEAR(moment.x / moment.z, (40 + 100 * 0.6 / 4) / 2, 0.01);
  EXPECT_NEAR(moment.y / moment.z, (70 - 140 * 0.5 / 4) / 2, 0.01);
}

TEST_P(Cameras, NormalsFollowAStretchedInstance) {
  add(model, make_sphere(1, 128), lambert(vec3(1)), {scaled(0.9, 0.4, 2)});
  render();
  for_each_pixel([&](int x, int y) {
    const dvec3 point = ray(x, y).first - dvec3(0, 0, pixel<float>(frame, Aov::kDepth, x, y));
    if (point.z > 4 || point.z < 0.5) return;
    EXPECT_LT(
        glm::distance(dvec3(pixel<vec3>(frame, Aov::kNormal, x, y)), glm::normalize(point / dvec3(0.81, 0.16, 4))),
        0.01);
  });
}

TEST_P(Cameras, LabelsDecodeNoColourTexture) {
  Material material;
  material.base_color_texture =
      add_image(model, {1, 1}, [](int, int) -> Rgba8 { throw std::runtime_error("decoded"); });
  add(model, make_rectangle({2, 2}), material);
  shot.aovs = {Aov::kDepth, Aov::kNormal, Aov::kInstance};
  EXPECT_EQ(render().stats.rays, 0);
  shot.aovs = {Aov::kColor};
  EXPECT_THROW(render(), std::runtime_error);
}

TEST_P(Cameras, FramingIsTightAndHoldsRoundATurntable) {
  Random random(4);
  ThreadPool pool(1);
  shot.size = {120, 80};
  shot.aovs = {Aov::kInstance};
  const auto extent = [&] {
    render();
    Box box;
    for_each_pixel([&](int x, int y) {
      if (pixel<uint32_t>(frame, Aov::kInstance, x, y) != 0) box.add(vec3((x + 0.5) / 60 - 1, (y + 0.5) / 40 - 1, 0));
    });
    return largest(glm::max(-box.min, box.max));
  };
  for (const double size : {1e-3, 1.0, 1e4}) {
    model = {};
    const dvec3 centre = random.point(10 * size);
    add(model, make_lumpy_ball(random, 24), {}, {glm::translate(dmat4(1), centre) * scaled(3 * size, size, size)});
    const Camera pose = Camera::look_at(to_vector(orbit_direction(30, 20, {0, 1, 0})), {0, 0, 0});
    shot.camera = frame_model(model, pose, {.aspect = 1.5}, pool);
    EXPECT_NEAR(extent(), 0.89, 0.03);

    const Camera first =
        frame_model(model, pose, {.aspect = 1.5, .pivot = centre, .turning_axis = dvec3(0, 1, 0)}, pool);
    float widest = 0;
    for (int degrees = 0; degrees < 360; degrees += 24) {
      shot.camera = turned(first, centre, {0, 1, 0}, degrees);
      widest = std::max(widest, extent());
    }
    EXPECT_NEAR(widest, 0.88, 0.05);
  }
}

}  // namespace
}  // namespace svetlo
