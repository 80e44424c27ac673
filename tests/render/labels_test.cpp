// Labels, flow and mattes, through a rasterised lens and a traced one.
#include <gmock/gmock.h>

#include "puppet_show.h"
#include "svetlo/error.h"
#include "vulkan/busy_scene.h"

namespace svetlo {
namespace {

using enum Aov;
constexpr std::array kPipelines{Settings::Pipeline::kHybrid, Settings::Pipeline::kWhitted, Settings::Pipeline::kPath};

class Labels : public DeviceTest {
 protected:
  Labels() {
    shot.camera = Camera::look_at({0, 0, 2}, {0, 0, 0}, {0, 1, 0}, 90);
    shot.aovs = {kDepth, kDistance, kPosition, kNormal, kCameraNormal, kAlbedo, kUv, kInstance, kMaterial, kLabel};
  }

  template <class T>
  [[nodiscard]] T at(Aov aov, int x, int y) const {
    return pixel<T>(frame, aov, x, y);
  }

  /// Runs a check as it is, and with a distortion too slight to see, which has the labels traced.
  void rasterised_and_traced(const std::function<void()>& check) {
    check();
    SCOPED_TRACE("traced");
    const Shot plain = shot;
    const auto bend = [&](Camera& camera) {
      camera.intrinsics = *camera.intrinsics_for(shot.size);
      camera.projection = Camera::Projection::kCalibrated;
      camera.intrinsics.distortion[0] = 1e-12;
    };
    bend(shot.camera);
    for (std::optional<Moment>* moment : {&shot.next, &shot.previous}) {
      if (*moment) bend((*moment)->camera);
    }
    check();
    shot = plain;
  }
};
TEST_ON_EACH_DEVICE(Labels);

void expect_close(const dvec3& found, const dvec3& expected, double tolerance) {
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(found[i], expected[i], tolerance) << "axis " << i;
}

TEST_P(Labels, AWallHasOneDepthAndEveryOtherLabelFollowsItsFormula) {
  Material paint = lambert({0.5, 1, 1});
  paint.base_color_texture = add_image(model, {4, 4}, [](int, int) { return Rgba8(255, 188, 255, 255); });
  Primitive wall = make_rectangle({3, 3});
  wall.colors.assign(wall.positions.size(), {1, 1, 0.25, 1});
  wall.uvs[0].clear();
  for (const vec3& position : wall.positions) wall.uvs[0].emplace_back(position.x * 2 + 7, -position.y);
  model.materials.emplace_back();
  add(model, wall, paint);
  model.instances[0].label = 9;
  rasterised_and_traced([&] {
    render();
    for_each_pixel([&](int x, int y) {
      const dvec3 point((x - 15.5) / 8, (15.5 - y) / 8, 0);
      const double on = std::max(std::abs(point.x), std::abs(point.y)) < 1.5 ? 1 : 0;
      EXPECT_NEAR(at<float>(kDepth, x, y), 2 * on, 1e-5);
      EXPECT_NEAR(at<float>(kDistance, x, y), glm::distance(point, {0, 0, 2}) * on, 1e-5);
      expect_close(at<vec3>(kPosition, x, y), point * on, 1e-5);
      expect_close(at<vec3>(kNormal, x, y), {0, 0, on}, 1e-5);
      expect_close(at<vec3>(kAlbedo, x, y), dvec3(0.5, srgb_to_linear(188 / 255.0), 0.25) * on, 3e-3);
      expect_close({at<vec2>(kUv, x, y), 0}, dvec3(point.x * 2 + 7, -point.y, 0) * on, 1e-5);
      EXPECT_EQ(at<uint32_t>(kInstance, x, y), on);
      EXPECT_EQ(at<uint32_t>(kMaterial, x, y), 2 * on);
      EXPECT_EQ(at<uint32_t>(kLabel, x, y), 9 * on);
    });
  });
}

TEST_P(Labels, AnOrthographicViewsAreMetricToo) {
  add(model, make_rectangle({9, 9}), lambert(vec3(1)), {rotated(45, {0, 1, 0})});
  look_orthographic({0, 0, 5}, {0, 0, 0}, 2);
  shot.next = {shot.camera};
  shot.next->camera.eye[1] = 0.25;
  shot.aovs = {kDepth, kPosition, kFlow};
  render();
  for_each_pixel([&](int x, int y) {
    const dvec3 point = dvec3(x - 15.5, 15.5 - y, 15.5 - x) / 16.0;
    EXPECT_NEAR(at<float>(kDepth, x, y), 5 - point.z, 1e-5);
    expect_close(at<vec3>(kPosition, x, y), point, 1e-5);
    expect_close({at<vec2>(kFlow, x, y), 0}, {0, 4, 0}, 1e-4);
  });
}

TEST_P(Labels, CameraNormalsHaveTheAxesThatWereAskedFor) {
  add(model, make_rectangle({90, 90}), lambert(vec3(1)), {level()});
  shot.camera = Camera::look_at({3, 4, 0}, {0, 0, 0});
  expect_close(pixel<vec3>(render(), kCameraNormal, 9, 20), {0, 0.6, 0.8}, 1e-5);
  shot.settings.labels_camera_axes = Settings::CameraAxes::kOpenCv;
  expect_close(pixel<vec3>(render(), kCameraNormal, 9, 20), {0, -0.6, -0.8}, 1e-5);
}

TEST_P(Labels, NoPipelineOrSettingChangesThemAndTracingFindsTheSame) {
  const Scene scene = busy_scene(4);
  shot.camera = Camera::look_at({3, 1, 5}, {0, 0, 0}, {0, 1, 0}, 50);
  std::vector<Frame> alone;
  rasterised_and_traced([&] {
    alone.push_back(renderer.render(scene, shot));
    for (const auto pipeline : kPipelines) {
      Shot lit = shot;
      lit.aovs.push_back(kHdr);
      lit.settings = {.pipeline = pipeline, .render_scale = 0.5, .samples = 3, .seed = 5, .exposure = 0};
      frame = renderer.render(scene, lit);
      frame.layers.pop_back();
      EXPECT_TRUE(same_bytes(frame, alone.back()));
    }
  });
  // The rasteriser snaps corners to 1/256 of a pixel.
  int differing = 0;
  for (size_t i = 0; i < alone[0][kDepth].view<float>().size(); ++i) {
    const float depth = alone[0][kDepth].view<float>()[i];
    differing += static_cast<int>(std::abs(alone[1][kDepth].view<float>()[i] - depth) > 1e-4 * depth ||
                                  alone[0][kInstance].view<uint32_t>()[i] != alone[1][kInstance].view<uint32_t>()[i]);
  }
  EXPECT_LE(differing, 8);
}

TEST_P(Labels, GlassShowsUnlessItIsSetClearAndHiddenInstancesUncoverTheRest) {
  add(model, make_rectangle({9, 9}), lambert(vec3(1)), {moved(0, 0, -1), moved(0, 0, -2)});
  add(model, make_cube(), glass(), {scaled(1, 1, 0.1)});
  rasterised_and_traced([&] {
    const auto seen = [&](Settings::LabelledGlass rule, std::vector<uint32_t> only) {
      shot.settings.labels_glass = rule;
      shot.only_instances = std::move(only);
      render();
      return std::pair(at<uint32_t>(kInstance, 14, 18), std::round(at<float>(kDepth, 14, 18) * 1e4) / 1e4);
    };
    EXPECT_THAT(seen(Settings::LabelledGlass::kSolid, {}), testing::Pair(3, 1.9));
    EXPECT_THAT(seen(Settings::LabelledGlass::kClear, {}), testing::Pair(1, 3));
    EXPECT_THAT(seen(Settings::LabelledGlass::kSolid, {2}), testing::Pair(2, 4));
  });
  shot.only_instances = {4};
  EXPECT_THROW(render(), Error);
}

TEST_P(Labels, FlowIsRightAndDownAndAShadowHasNone) {
  add(model, make_rectangle({9, 9}), lambert(vec3(1)), {moved(0, 0, -2)});
  add(model, make_rectangle({1, 1}), lambert(vec3(1)));
  Rig rig{.nodes = {{}, {.first_value = 11}}, .takes = {{0, 2}}, .instance_nodes = {0, 1}, .placings = {Placing()}};
  rig.values = {0, 0, -2, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1};
  // There are 8 pixels to a unit.
  rig.takes[0].tracks.push_back({.values = {11, 3}, .times = {0, 2}, .keys = {-0.375, 0.25, 0, 0.375, -0.25, 0}});
  model.rigs = {rig};
  model.clips = {{"slide", 2}};
  shot.clip = 0;
  shot.time = 1;
  shot.next = {shot.camera, 2};
  shot.previous = {shot.camera, 0};
  shot.stage.sun = Sun{{1, 0, 1}};
  shot.aovs = {kHdr, kInstance, kFlow, kBackwardFlow};
  rasterised_and_traced([&] {
    render();
    EXPECT_EQ(at<uint32_t>(kInstance, 16, 16), 2);
    for_each_pixel([&](int x, int y) {
      const double moves = at<uint32_t>(kInstance, x, y) == 2 ? 1 : 0;
      expect_close({at<vec2>(kFlow, x, y), 0}, dvec3(3, 2, 0) * moves, 1e-4 * moves);
      expect_close({at<vec2>(kBackwardFlow, x, y), 0}, dvec3(-3, -2, 0) * moves, 1e-4 * moves);
    });
  });
}

// The frozen scene at the other time, seen at the place that flow leads to, must show the same point of the surface.
TEST_P(Labels, FlowFollowsSkinsMorphsAndTheCameraWhateverCameBefore) {
  const PuppetShow show(2);
  const Scene scene(std::make_shared<Model>(show.animated()));
  shot.camera = Camera::look_at({0.3, 0.2, 3}, {0, 0, 0}, {0, 1, 0}, 50);
  shot.aovs = {kInstance, kUv, kFlow, kBackwardFlow};
  shot.clip = 0;
  shot.time = 0.2;
  shot.next = {Camera::look_at({0.5, 0.1, 3.1}, {0, 0.1, 0}, {0.1, 1, 0}, 52), 0.3};
  shot.previous = {Camera::look_at({0.1, 0.2, 2.9}, {0, 0, 0}, {0, 1, 0}, 50), 0.1};
  for (const Aov aov : {kFlow, kBackwardFlow}) {
    const Moment moment = *(aov == kFlow ? shot.next : shot.previous);
    const Scene other(std::make_shared<Model>(show.frozen(moment.time)));
    rasterised_and_traced([&] {
      frame = renderer.render(scene, shot);
      Shot later = shot;
      later.time = 0.9;
      renderer.render(scene, later);
      EXPECT_TRUE(same_bytes(frame, renderer.render(scene, shot)));
      int met = 0;
      for (int i = 0; i < 25; ++i) {
        const ivec2 place(12 + i % 5 * 2, 12 + i / 5 * 2);
        Shot probe{.camera = moment.camera, .size = {1, 1}, .aovs = {kInstance, kUv}};
        Intrinsics& k = probe.camera.intrinsics = *moment.camera.intrinsics_for(shot.size);
        const dvec2 centre = dvec2(k.cx, k.cy) - dvec2(place) - dvec2(at<vec2>(aov, place.x, place.y));
        k = {k.fx, k.fy, centre.x, centre.y, {1, 1}};
        probe.camera.projection = Camera::Projection::kCalibrated;
        const Frame seen = renderer.render(other, probe);
        met += static_cast<int>(at<uint32_t>(kInstance, place.x, place.y) == PuppetShow::kPuppet + 1 &&
                                glm::distance(pixel<vec2>(seen, kUv, 0, 0), at<vec2>(kUv, place.x, place.y)) < 1e-3);
      }
      EXPECT_GE(met, 20);  // the others are hidden then, or are not on the puppet
    });
  }
}

TEST_P(Labels, APointThatTheNextCameraHasBehindItHasNoKnownFlow) {
  add(model, make_rectangle({1, 1}), lambert(vec3(1)));
  shot.aovs = {kFlow};
  shot.next = {Camera::look_at({0, 0, 2}, {0, 0, 3})};
  EXPECT_EQ(pixel<vec2>(render(), kFlow, 16, 16), vec2(kUnknownFlow));
  EXPECT_EQ(at<vec2>(kFlow, 0, 0), vec2(0));
}

TEST_P(Labels, AMatteRanksWhatSharesAPixelByItsCoverage) {
  // A pixel is 1/8 wide, so column 16 has a quarter of the first and three quarters of the second.
  add(model, make_rectangle({2, 2}), lambert(vec3(1)), {moved(-1 + 1 / 32.0, 0, 0), moved(1 + 1 / 32.0, 0, 0)});
  add(model, make_rectangle({9, 0.5}), unlit({1, 1, 1, 0.25}, AlphaMode::kBlend), {moved(0, 0.5, 0.01)});
  model.instances[1].name = "right";
  shot.aovs = {kInstanceMatte, kMaterialMatte};
  shot.settings = {};
  using Matte = std::array<float, size_t{2} * kMatteRanks>;
  rasterised_and_traced([&] {
    render();
    EXPECT_EQ(frame.names->instances[1], "right");
    EXPECT_EQ(at<Matte>(kInstanceMatte, 16, 20), (Matte{2, 0.75, 1, 0.25}));
    EXPECT_EQ(at<Matte>(kMaterialMatte, 16, 20), (Matte{1, 1}));
    EXPECT_EQ(at<Matte>(kInstanceMatte, 8, 12), (Matte{1, 0.75, 3, 0.25}));
    EXPECT_EQ(at<Matte>(kInstanceMatte, 16, 30), Matte{});
  });
}

// Nothing may change but the coordinates, so the scene is built upright and then laid along each axis.
TEST_P(Labels, TheSkyAndTheGroundFollowTheUpAxisWhileCoordinatesStayTheFiles) {
  std::optional<Frame> upright;
  for (const dmat4& exact : {dmat4(1), rotated(90, {1, 0, 0}), rotated(-90, {1, 0, 0}), rotated(90, {0, 0, 1}),
                             rotated(-90, {0, 0, 1}), rotated(180, {0, 0, 1})}) {
    const dmat3 turn(glm::round(exact[0]), glm::round(exact[1]), glm::round(exact[2]));
    model = {.up = turn[1]};
    add(model, make_cube(), lambert(vec3(0.7F)), {dmat4(turn) * moved(0, 1, 0) * scaled(0.5, 1, 0.3)});
    model.lights.push_back({.type = Light::Type::kSpot, .position = turn * dvec3(1, 1, 2), .direction = -turn[2]});
    shot.camera = Camera::look_at(to_vector(turn * dvec3(2, 3, 4)), to_vector(turn[1]), to_vector(turn[1]));
    shot.stage = {.sun = Sun{to_vector(turn * dvec3(1, 1, 0.2))}, .ground = true};
    shot.aovs = {kHdr, kPosition, kNormal};
    render();
    if (!upright) upright = frame;
    for_each_pixel([&](int x, int y) {
      EXPECT_LT(glm::distance(hdr(x, y), pixel<vec4>(*upright, kHdr, x, y)), 1e-3);
      for (const Aov aov : {kPosition, kNormal})
        expect_close(at<vec3>(aov, x, y), turn * dvec3(pixel<vec3>(*upright, aov, x, y)), 1e-5);
    });
  }
}

// Each side of the sheet is a mesh of its own, as in many converted CAD models.
TEST_P(Labels, OfTwoCoincidentFacesTheOneThatFacesTheRayWinsAndCastsNoShadowOnTheOther) {
  for (const bool double_sided : {false, true}) {
    model = {};
    Primitive sheet =
        make_surface({6, 6}, [](double u, double v) { return dvec3(u - 0.5, v - 0.5, 0.3 * u - 0.15) * 4.0; });
    sheet.normals.clear();
    if (double_sided)
      sheet = {.positions = {{-2, -2, -0.6}, {2, -2, 0.6}, {2, 2, 0.6}, {-2, 2, -0.6}}, .indices = {0, 1, 2, 0, 2, 3}};
    for (const vec3& color : {vec3(1, 0, 0), vec3(0, 1, 0)}) {
      Material paint = lambert(color);
      paint.double_sided = double_sided;
      add(model, sheet, paint);
      std::ranges::reverse(sheet.indices);
      if (double_sided) sheet.indices = {3, 2, 1, 3, 1, 0};  // along the other diagonal
    }
    shot.aovs = {kHdr, kInstance};
    for (const int side : {0, 1}) {
      const dvec3 normal = glm::normalize(dvec3(-0.3, 0, 1)) * (1.0 - 2 * side);
      shot.camera = Camera::look_at(to_vector(normal * 2.0 + 0.3), {0, 0, 0});
      shot.stage.sun = Sun{to_vector(normal), kPi, 0};
      for (const auto pipeline : kPipelines) {
        shot.settings.pipeline = pipeline;
        shot.settings.denoiser = Settings::Denoiser::kOff;
        rasterised_and_traced([&] {
          render();
          for_each_pixel([&](int x, int y) {
            EXPECT_EQ(at<uint32_t>(kInstance, x, y), side + 1);
            expect_close(hdr(x, y), {1 - side, side, 0}, 0.01);
          });
        });
      }
    }
  }
}

class Lenses : public Labels {
 protected:
  Lenses() {
    shot.size = {48, 36};
    shot.camera = Camera::look_at({0.2, 0.1, 0.3}, {1, -0.5, -2});
    shot.camera.projection = Camera::Projection::kCalibrated;
    shot.camera.intrinsics = {40, 42, 25, 17, shot.size};
  }

  /// OpenCV's formulas, or the panorama's.
  [[nodiscard]] dvec2 project(const Camera& camera, const dvec3& point) const {
    const dvec3 local =
        (point - to_glm(camera.eye)) * dmat3(to_glm(camera.right), -to_glm(camera.up), to_glm(camera.forward));
    if (camera.projection == Camera::Projection::kPanorama) {
      return (dvec2(std::atan2(local.x, local.z) / 2, std::asin(local.y / glm::length(local))) / kPi + 0.5) *
             dvec2(shot.size.width, shot.size.height);
    }
    const Intrinsics& k = camera.intrinsics;
    const auto& [k1, k2, p1, p2, k3, k4, k5, k6] = k.distortion;
    const dvec2 s = dvec2(local) / local.z;
    const double r = glm::dot(s, s);
    dvec2 seen = s * (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6))) +
                 dvec2(2 * p1 * s.x * s.y + p2 * (r + 2 * s.x * s.x), p1 * (r + 2 * s.y * s.y) + 2 * p2 * s.x * s.y);
    if (k.is_fisheye) {
      const double angle = std::atan2(glm::length(dvec2(local)), local.z);
      const double a = angle * angle;
      seen = glm::normalize(dvec2(local)) * angle * (1 + a * (k1 + a * (k2 + a * (p1 + a * p2))));
    }
    return seen * dvec2(k.fx, k.fy) + dvec2(k.cx, k.cy);
  }

  /// Barrel, pincushion and rational distortion, a fisheye, and a panorama.
  [[nodiscard]] std::vector<Camera> curved_cameras() const {
    std::vector<Camera> cameras(5, shot.camera);
    cameras[0].intrinsics.distortion = {-0.3, 0.12, 0.004, -0.006, -0.01};
    cameras[1].intrinsics.distortion = {0.25, 0.05, -0.01, 0.002};
    cameras[2].intrinsics.distortion = {0.5, -0.2, 0.001, 0.002, 0.03, 0.8, -0.1, 0.02};
    cameras[3].intrinsics = {25, 24, 24, 18, {48, 36}, {-0.02, 0.01, -0.003, 0.0005}, true};
    cameras[4].projection = Camera::Projection::kPanorama;
    return cameras;
  }
};
TEST_ON_EACH_DEVICE(Lenses);

TEST_P(Lenses, PointsLandOnTheirPixelsAndFlowLeadsWhereTheyGo) {
  add(model, make_rectangle({2, 2}), lambert(vec3(1)), cube_faces(scaled(2, 2, 2), true));
  shot.aovs = {kPosition, kDepth, kDistance, kFlow};
  shot.size = {240, 180};
  for (Camera camera : curved_cameras()) {
    if (const auto k = camera.intrinsics_for(shot.size)) camera.intrinsics = *k;
    shot.camera = camera;
    camera.eye[0] += 0.05;
    shot.next = {camera};
    render();
    const bool is_panorama = camera.projection == Camera::Projection::kPanorama;
    for (int i = 0; i < 240 * 180 && !HasFailure(); i += 61) {
      const ivec2 place(i % 240, i / 240);
      const dvec3 point = at<vec3>(kPosition, place.x, place.y);
      const dvec3 offset = point - to_glm(shot.camera.eye);
      EXPECT_NEAR(largest(glm::abs(point)), 2, 1e-5);
      EXPECT_LT(glm::distance(project(shot.camera, point), dvec2(place) + 0.5), 0.01);
      EXPECT_NEAR(at<float>(kDistance, place.x, place.y), glm::length(offset), 1e-5);
      EXPECT_NEAR(at<float>(kDepth, place.x, place.y),
                  is_panorama ? glm::length(offset) : glm::dot(offset, to_glm(camera.forward)), 1e-5);
      const dvec2 miss = project(camera, point) - (dvec2(place) + 0.5) - dvec2(at<vec2>(kFlow, place.x, place.y));
      EXPECT_LT(std::hypot(std::remainder(miss.x, 240), miss.y), 0.01);
    }
  }
}

// The walls glow with their own coordinates, so a picture that is off by a tenth of a pixel shows it.
TEST_P(Lenses, EveryPipelinesPictureLiesOnItsLabels) {
  Primitive room = make_cube();
  for (const vec3& position : room.positions) room.colors.emplace_back(position * 0.5F + 0.5F, 1);
  add(model, room, unlit(vec4(1)));
  shot.aovs = {kHdr, kPosition};
  shot.settings.aa = Settings::Aa::kTemporal;
  shot.settings.samples = 32;
  for (const Camera& camera : curved_cameras()) {
    for (const auto pipeline : kPipelines) {
      shot.camera = camera;
      shot.settings.pipeline = pipeline;
      if (camera.projection == Camera::Projection::kPanorama && pipeline == Settings::Pipeline::kHybrid) {
        EXPECT_THROW(render(), Error);
        continue;
      }
      render();
      double error = 0;
      for_each_pixel([&](int x, int y) {
        EXPECT_NEAR(hdr(x, y).a, 1, 1e-3);
        error += glm::distance(vec3(hdr(x, y)), at<vec3>(kPosition, x, y) * 0.5F + 0.5F);
      });
      EXPECT_LT(error / (48 * 36), 1.5e-3) << static_cast<int>(pipeline);
    }
  }
}

TEST_P(Lenses, APanoramaOfNothingIsTheEnvironment) {
  use_environment({128, 64}, [](const dvec3& way) { return 2 + way.x + 0.5 * way.y - 0.25 * way.z; });
  shot.camera = {.projection = Camera::Projection::kPanorama};
  shot.stage.background = {Background::Kind::kEnvironment};
  shot.aovs = {kHdr};
  for (const auto pipeline : {Settings::Pipeline::kWhitted, Settings::Pipeline::kPath}) {
    shot.settings.pipeline = pipeline;
    render();
    for_each_pixel([&](int x, int y) {
      const double azimuth = ((x + 0.5) / 48 - 0.5) * 2 * kPi;
      const double rise = (0.5 - (y + 0.5) / 36) * kPi;
      EXPECT_NEAR(hdr(x, y).g,
                  2 + (std::sin(azimuth) + 0.25 * std::cos(azimuth)) * std::cos(rise) + 0.5 * std::sin(rise), 0.03);
    });
  }
}

// The radius r (1 - r^2 / 2) is never more than 0.544.
TEST_P(Lenses, BeyondWhereACalibrationFoldsBackPixelsAreEmpty) {
  add(model, make_cube(), unlit(vec4(1)));
  shot.camera.intrinsics = {40, 40, 24, 18, shot.size, {-0.5}};
  shot.aovs = {kHdr, kInstance};
  for (const auto pipeline : kPipelines) {
    shot.settings.pipeline = pipeline;
    render();
    for_each_pixel([&](int x, int y) {
      const double radius = std::hypot(x - 23.5, y - 17.5) / 40;
      if (std::abs(radius - 0.5443) < 0.003) return;
      EXPECT_EQ(at<uint32_t>(kInstance, x, y), radius < 0.5443 ? 1 : 0);
      EXPECT_NEAR(hdr(x, y).a, radius < 0.5443 ? 1 : 0, 1e-3);
    });
  }
}

}  // namespace
}  // namespace svetlo
