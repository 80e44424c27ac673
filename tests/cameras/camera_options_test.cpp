// The cameras that options and scene files give, against the formulas of their lenses.
#include <set>

#include "api/job_frames.h"
#include "io/support.h"
#include "render/rig.h"
#include "scene/bounds.h"

namespace svetlo {
namespace {

using Numbers = std::vector<double>;
using Projection = Camera::Projection;

// OpenCV's formulas, with the first pixel's centre at (0, 0). `k` is as --intrinsics takes it.
dvec2 project(const Camera& pose, Numbers k, bool is_fisheye, const dvec3& point) {
  k.resize(12);
  const dvec3 p = (point - to_glm(pose.eye)) * dmat3(to_glm(pose.right), -to_glm(pose.up), to_glm(pose.forward));
  EXPECT_GT(p.z, 0);
  dvec2 q = dvec2(p) / p.z;
  const double s = glm::dot(q, q);
  if (is_fisheye) {
    const double t = std::atan(std::sqrt(s));
    q *= (t + k[4] * std::pow(t, 3) + k[5] * std::pow(t, 5) + k[6] * std::pow(t, 7) + k[7] * std::pow(t, 9)) /
         std::sqrt(s);
  } else {
    q = q * (1 + k[4] * s + k[5] * s * s + k[8] * s * s * s) / (1 + k[9] * s + k[10] * s * s + k[11] * s * s * s) +
        dvec2(2 * k[6] * q.x * q.y + k[7] * (s + 2 * q.x * q.x), k[6] * (s + 2 * q.y * q.y) + 2 * k[7] * q.x * q.y);
  }
  return q * dvec2(k[0], k[1]) + dvec2(k[2], k[3]);
}

dvec2 project(const Camera& camera, const dvec3& point) {
  const Intrinsics k = *camera.intrinsics_for(*camera.size);
  Numbers numbers{k.fx, k.fy, k.cx - 0.5, k.cy - 0.5};
  numbers.insert(numbers.end(), k.distortion.begin(), k.distortion.end());
  return project(camera, numbers, k.is_fisheye, point);
}

// How far the farthest point is from the picture's middle, where its edges are 1.
double fill_of(const Camera& camera, std::span<const dvec3> points) {
  double fill = 0;
  for (const dvec3& point : points) {
    const dvec2 place =
        glm::abs((project(camera, point) + 0.5) / dvec2(camera.size->width, camera.size->height) * 2.0 - 1.0);
    fill = std::max({fill, place.x, place.y});
  }
  return fill;
}

std::vector<dvec3> vertices_of(const Model& model) {
  std::vector<dvec3> points;
  for (const Instance& instance : model.instances) {
    for (const vec3& position : model.meshes[instance.mesh].primitives[0].positions)
      points.push_back(transform_point(instance.world_from_mesh, position));
  }
  return points;
}

class CameraOption : public GltfTest {
 protected:
  // Of each frame in turn, each eye.
  std::vector<Shot> shots(const Scene& scene, const CameraOptions& options = {}) {
    svetlo::Setup setup = scene.setup();
    setup.view = with_defaults(options, setup.view);
    setup.size = setup.size ? setup.size : size;
    setup.settings.seed = seed;
    JobFrames frames(timing, setup, *scene.model(), true, pool);
    std::vector<Shot> all;
    for (const size_t number : frames.numbers()) {
      for (size_t eye = 0; eye < frames.eyes().size(); ++eye) {
        all.emplace_back().aovs = aovs;
        frames.aim(all.back(), number, eye);
      }
    }
    return all;
  }

  std::vector<Shot> shots(const CameraOptions& options) {
    return shots(Scene(std::make_shared<Model>(model)), options);
  }
  Camera camera(const CameraOptions& options) { return shots(options).at(0).camera; }
  Scene scene_file(std::string_view text) { return Scene::load(put("scene.toml", text), 1); }
  Scene gltf_file() { return Scene::load(put("model.glb", glb()), 1); }

  void add_lumps(double scale, const dvec3& centre = dvec3(0)) {
    for (int part = 0; part < 3; ++part) {
      const dmat4 place = glm::translate(dmat4(1), centre + random.point(2 * scale));
      add(model, make_lumpy_ball(random, 12), {},
          {place * rotated(40, random.direction()) * scaled(2 * scale, scale, scale)});
    }
  }

  Model model;
  std::optional<Size> size = Size{64, 48};
  std::vector<Aov> aovs{Aov::kPosition, Aov::kInstance};
  TimeOptions timing;
  uint32_t seed = 0;
  Random random{11};
  ThreadPool pool{1};
};

const std::vector<CameraOptions> kCalibrations{
    {.intrinsics = Numbers{50, 50, 31.5, 23.5}},
    {.intrinsics = Numbers{70, 45, 20.25, 31}},
    {.intrinsics = Numbers{60, 62, 33, 22, -0.2, 0.05, 0.002, -0.003}},
    {.intrinsics = Numbers{60, 62, 33, 22, 0.15, 0.05, 0.002, -0.003, 0.01}},
    {.intrinsics = Numbers{60, 62, 33, 22, 0.3, 0.05, 0.002, -0.003, 0.01, 0.5, 0.1, 0.02}},
    {.intrinsics = Numbers{32, 31, 30, 24, -0.02, 0.01, -0.003, 0.001}, .fisheye = true}};

TEST_F(CameraOption, EachPixelSeesThePointThatOpenCvProjectsToIt) {
  add(model, make_cube(), unlit(vec4(1)), {scaled(1, 0.7, 1.3)});
  model.cameras = {Camera::look_at({1, 2, 3}, {0, 0, 0})};
  const Scene scene(std::make_shared<Model>(model));
  Renderer renderer("cpu", 1);
  for (const CameraOptions& lens : kCalibrations) {
    for (CameraOptions options : {CameraOptions{.eye = Vector{2, 1, -3}}, {.orbit = Orbit{70, -10}}, {}}) {
      options = with_defaults(options, lens);
      const Shot shot = shots(scene, options).at(0);
      const Frame frame = renderer.render(scene, shot);
      int seen = 0;
      double worst = 0;
      for (int i = 0; i < 64 * 48; ++i) {
        const ivec2 at(i % 64, i / 64);
        if (pixel<uint32_t>(frame, Aov::kInstance, at.x, at.y) == 0) continue;
        const dvec3 point = pixel<vec3>(frame, Aov::kPosition, at.x, at.y);
        worst = std::max(worst, glm::distance(project(shot.camera, *lens.intrinsics, lens.fisheye, point), dvec2(at)));
        ++seen;
      }
      EXPECT_GT(seen, 200);
      EXPECT_LT(worst, 0.01) << fmt::format("{}", *lens.intrinsics);
    }
  }
}

TEST_F(CameraOption, OptionsOverAFilesNeverClashWithThem) {
  const auto make = [&](double mark) {
    for (;;) {
      CameraOptions o;
      const auto maybe = [&](auto& field, const auto& value) {
        if (random.below(6) == 0) field = value;
      };
      maybe(o.eye, Vector{mark, 0, 1});
      maybe(o.target, Vector{mark, 0, 0});
      maybe(o.up, Vector{0, mark, 0});
      maybe(o.fov, mark);
      maybe(o.ortho, mark);
      maybe(o.intrinsics, Numbers{1, 1, 1, 1});
      maybe(o.fisheye, true);
      maybe(o.panorama, true);
      maybe(o.orbit, Orbit());
      maybe(o.camera, "0");
      maybe(o.cameras, "file");
      maybe(o.turntable, 2);
      maybe(o.views, 2);
      maybe(o.keys, std::vector<CameraKey>{{0, Vector{5, 5, 5}}});
      maybe(o.keys, std::vector<CameraKey>{{0, {}, Vector{6, 6, 6}, Vector{1, 0, 0}, 20}});
      if (!find_fault(o, "")) return o;
    }
  };
  for (int round = 0; round < 3000; ++round) {
    const auto fault = find_fault(with_defaults(make(1), make(2)), "");
    ASSERT_FALSE(fault) << fault->message;
  }
}

TEST_F(CameraOption, FramingIsTightWithAnyLensAtAnyScale) {
  std::vector<CameraOptions> lenses = kCalibrations;
  lenses.insert(lenses.end(), {{}, {.fov = 2}, {.fov = 100}, {.intrinsics = Numbers{60, 60, -30, 70}}});
  for (const double scale : {1e-6, 1.0, 1e6}) {
    model = {};
    add_lumps(scale, random.point(100 * scale));
    const std::vector<dvec3> points = vertices_of(model);
    for (CameraOptions options : lenses) {
      options.orbit = {random.between(-180, 180), random.between(-90, 90)};
      const Camera framed = camera(options);
      // The model is kept within flat sides, which a curved picture bends.
      EXPECT_NEAR(fill_of(framed, points), framed.is_curved() ? 0.86 : 0.9, framed.is_curved() ? 0.05 : 1e-6);

      options.turntable = 24;
      double widest = 0;
      for (const Shot& shot : shots(options)) widest = std::max(widest, fill_of(shot.camera, points));
      EXPECT_NEAR(widest, 0.87, 0.04);
    }
  }
}

TEST_F(CameraOption, ATargetIsOnTheAxisAndAllStillFits) {
  add_lumps(1);
  const Camera framed = camera({.target = Vector{1, 2, 0}, .intrinsics = Numbers{70, 45, 20.25, 31}});
  EXPECT_TRUE(is_close(project(framed, {1, 2, 0}), {20.25, 31}));
  EXPECT_NEAR(fill_of(framed, vertices_of(model)), 0.9, 1e-6);
}

TEST_F(CameraOption, AnOrthographicViewHasTheGivenHeightAndCentresTheModel) {
  add(model, make_cube(), {}, {moved(7, 8, 9) * scaled(1, 0.5, 2)});
  const Scene scene(std::make_shared<Model>(model));
  const Frame frame = Renderer("cpu", 1).render(scene, shots(scene, {.ortho = 4, .orbit = Orbit{90, 0}}).at(0));
  for (int i = 0; i < 64 * 48; ++i) {
    const int row = i / 64;
    const dvec3 point(8, 8 + (23.5 - row) / 12, 9 + (31.5 - i % 64) / 12);
    const bool is_on_face = std::abs(point.y - 8) < 0.5 && std::abs(point.z - 9) < 2;
    ASSERT_TRUE(is_close(dvec3(frame[Aov::kPosition].view<vec3>()[i]), is_on_face ? point : dvec3(0), 1e-4)) << i;
  }
}

TEST_F(CameraOption, ATinyOrHugeModelGivesTheSamePicture) {
  std::vector<std::vector<uint32_t>> pictures;
  for (const double scale : {1.0, 0x1p-20, 0x1p20}) {
    model = {};
    random = Random(3);
    add_lumps(scale);
    const Scene scene(std::make_shared<Model>(model));
    const Frame frame = Renderer("cpu", 1).render(scene, shots(scene).at(0));
    const std::span<const uint32_t> ids = frame[Aov::kInstance].view<uint32_t>();
    pictures.emplace_back(ids.begin(), ids.end());
    EXPECT_EQ(pictures.back(), pictures[0]) << scale;
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 4);
  }
}

TEST_F(CameraOption, ASkinIsFramedWhereItsJointsPutItThroughoutTheClip) {
  const int joints = add_accessor<uint8_t>("VEC4", kUint8, std::vector<uint8_t>(12));
  const int weights = add_accessor<float>("VEC4", kFloat, {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0});
  set_primitive(
      fmt::format(R"({{"attributes": {{"POSITION": 0, "JOINTS_0": {}, "WEIGHTS_0": {}}}}})", joints, weights));
  fields["skins"] = R"([{"joints": [2]}])";
  fields["nodes"] = R"([{"mesh": 0, "skin": 0, "translation": [50, 0, 0]},
      {"scale": [0.01, 0.01, 0.01], "children": [2]}, {"translation": [300, 0, 0]}])";
  const int times = add_accessor<float>("SCALAR", kFloat, {0, 1});
  fields["animations"] = fmt::format(
      R"([{{"samplers": [{{"input": {}, "output": {}}}],
            "channels": [{{"sampler": 0, "target": {{"node": 2, "path": "translation"}}}}]}}])",
      times, add_accessor<float>("VEC3", kFloat, {300, 0, 0, 300, 4, 0}));
  std::vector<dvec3> corners{{3, 0, 0}, {3.01, 0, 0}, {3, 0.01, 0}};
  EXPECT_NEAR(fill_of(shots(gltf_file()).at(0).camera, corners), 0.9, 1e-3);

  timing.animation = "0";
  corners.insert(corners.end(), {{3.01, 0.04, 0}, {3, 0.05, 0}});
  const std::vector<Shot> clip = shots(gltf_file());
  EXPECT_NEAR(fill_of(clip.at(0).camera, corners), 0.9, 1e-3);
  EXPECT_EQ(clip.at(23).camera, clip[0].camera);
}

TEST_F(CameraOption, QuantisedPositionsAndSeveralRootsAreFramedAsOne) {
  fields["extensionsRequired"] = fields["extensionsUsed"] = R"(["KHR_mesh_quantization"])";
  const int positions = add_accessor<uint16_t>("VEC3", kUint16, {0, 0, 0, 65535, 0, 0, 0, 65535, 0},
                                               R"("normalized": true, "min": [0, 0, 0], "max": [65535, 65535, 0],)");
  set_primitive(fmt::format(R"({{"attributes": {{"POSITION": {}}}}})", positions));
  fields["nodes"] = R"([{"mesh": 0, "scale": [2, 2, 2]}, {"mesh": 0, "translation": [-5, 1, 3]}])";
  const std::vector<dvec3> corners{{0, 0, 0}, {2, 0, 0}, {0, 2, 0}, {-5, 1, 3}, {-4, 1, 3}, {-5, 2, 3}};
  EXPECT_NEAR(fill_of(shots(gltf_file()).at(0).camera, corners), 0.9, 1e-6);
}

TEST_F(CameraOption, TheModelsUpAxisIsUpAndHasItsOwnFront) {
  add(model, make_cube(), {});
  for (const auto& [up, front] : {std::pair<dvec3, dvec3>{{0, 1, 0}, {0, 0, 1}},
                                  {{0, 0, 1}, {0, -1, 0}},
                                  {{0, -1, 0}, {0, 0, 1}},
                                  {{0, 0, -1}, {0, 1, 0}},
                                  {{1, 0, 0}, {0, 0, 1}},
                                  {{-1, 0, 0}, {0, 0, 1}}}) {
    model.up = up;
    for (const Camera& level : {camera({.orbit = Orbit{0, 0}}), camera({.eye = to_vector(front * 5.0)})}) {
      EXPECT_TRUE(is_close(to_glm(level.forward), -front));
      EXPECT_TRUE(is_close(to_glm(level.up), up));
    }
    const Camera quarter = shots({.orbit = Orbit{0, 30}, .turntable = 4}).at(1).camera;
    EXPECT_TRUE(is_close(to_glm(quarter.forward), glm::cross(front, up) * std::sqrt(0.75) - up / 2.0));
    EXPECT_TRUE(is_close(to_glm(camera({.orbit = Orbit{90, 30}}).forward), to_glm(quarter.forward)));
    EXPECT_TRUE(is_close(to_glm(camera({.orbit = Orbit{0, 90}}).up), -front));
    for (const Shot& view : shots({.views = 5})) {
      EXPECT_NEAR(glm::dot(to_glm(view.camera.right), up), 0, 1e-12);
      EXPECT_GT(glm::dot(to_glm(view.camera.up), up), 0);
    }
  }
}

TEST_F(CameraOption, ViewsAreSpreadSeededAndAtOneDistance) {
  add_lumps(1, {40, 0, 0});
  const std::vector<dvec3> points = vertices_of(model);
  const dvec3 centre = model_bounds(model, pool).centre();
  const std::vector<Shot> views = shots({.views = 100});
  ASSERT_EQ(views.size(), 100);
  const double radius = glm::distance(to_glm(views[0].camera.eye), centre);
  double widest = 0;
  for (const Shot& view : views) {
    EXPECT_TRUE(is_close(to_glm(view.camera.eye) + to_glm(view.camera.forward) * radius, centre));
    widest = std::max(widest, fill_of(view.camera, points));
    // A hundred discs of this width would cover 0.56 of the sphere.
    const auto is_near = [&](const Shot& other) {
      return glm::distance(to_glm(other.camera.eye), to_glm(view.camera.eye)) < 0.3 * radius;
    };
    EXPECT_EQ(std::ranges::count_if(views, is_near), 1);
  }
  EXPECT_NEAR(widest, 0.89, 0.03);

  timing.frames = {57};
  EXPECT_EQ(camera({.views = 100}), views[57].camera);
  seed = 1;
  const Camera other = camera({.views = 100});
  EXPECT_FALSE(is_close(to_glm(other.forward), to_glm(views[57].camera.forward), 0.01));
  EXPECT_NEAR(glm::distance(to_glm(other.eye), centre), radius, 1e-9);
}

TEST_F(CameraOption, AStereoPairIsRectifiedAndBothEyesSeeAll) {
  add_lumps(1);
  const std::vector<dvec3> points = vertices_of(model);
  const std::vector<Shot> pair = shots({.intrinsics = Numbers{50, 50, 31.5, 23.5}, .stereo = 6});
  ASSERT_EQ(pair.size(), 2);
  const Camera& left = pair[0].camera;
  for (const dvec3& point : points) {
    const double depth = glm::dot(point - to_glm(left.eye), to_glm(left.forward));
    ASSERT_TRUE(is_close(project(left, point) - project(pair[1].camera, point), {50 * 6 / depth, 0}));
  }
  EXPECT_NEAR(std::max(fill_of(left, points), fill_of(pair[1].camera, points)), 0.9, 1e-6);
  EXPECT_EQ(shots(scene_file("camera = {eye = [0, 0, 5], stereo = 0.5}")).at(0).camera.eye, (Vector{-0.25, 0, 5}));
}

TEST_F(CameraOption, APanoramaIsLevelAndTakenFromInsideARoomButOutsideASolid) {
  size.reset();
  add(model, make_cube(), {}, {moved(1, 2, 3) * scaled(-1, 1, 1)});
  EXPECT_GT(camera({.panorama = true}).eye[2], 4.5);

  std::ranges::reverse(model.meshes[0].primitives[0].indices);
  const Camera inside = camera({.panorama = true});
  EXPECT_EQ(inside.projection, Projection::kPanorama);
  EXPECT_EQ(inside.size, (Size{1024, 512}));
  EXPECT_EQ(inside.eye, (Vector{1, 2, 3}));
  EXPECT_TRUE(is_close(to_glm(camera({.eye = Vector{1, 2.5, 3}, .panorama = true}).forward), {0, 0, -1}));

  model.cameras = {Camera::look_at({1, 2.5, 3}, {2, 2, 3})};
  model.cameras[0].aspect = 1.5;
  const Camera own = camera({.panorama = true});
  EXPECT_EQ(own.size, inside.size);
  EXPECT_EQ(own.eye, model.cameras[0].eye);
  EXPECT_TRUE(is_close(to_glm(own.forward), {1, 0, 0}));
}

TEST_F(CameraOption, APanoramaHasItsTargetInTheMiddleAndItsRightThreeQuartersAcross) {
  add(model, make_cube(), unlit(vec4(1)));
  model.up = {0, 0, 1};
  const Scene scene(std::make_shared<Model>(model));
  const Frame frame = Renderer("cpu", 1).render(
      scene, shots(scene, {.eye = Vector{0, 0, 0}, .target = Vector{0, 1, 0}, .panorama = true}).at(0));
  for (int i = 0; i < 64 * 48; ++i) {
    const int row = i / 64;
    const double azimuth = (i % 64 - 31.5) * kPi / 32;
    const double elevation = (23.5 - row) * kPi / 48;
    const dvec3 direction(dvec2(std::sin(azimuth), std::cos(azimuth)) * std::cos(elevation), std::sin(elevation));
    ASSERT_TRUE(is_close(glm::normalize(dvec3(frame[Aov::kPosition].view<vec3>()[i])), direction, 1e-4)) << i;
  }
}

TEST_F(CameraOption, TwoKeysGiveAnEvenMotionAndTheLengthOfTheSequence) {
  const Scene scene = scene_file(R"([camera]
      target = [0, 0, -9]
      key = [{time = 0.5, eye = [0, 0, 5], fov = 30}, {time = 1.5, eye = [4, 0, 5], fov = 70}])");
  timing.fps = 4;
  const std::vector<Shot> frames = shots(scene);
  ASSERT_EQ(frames.size(), 6);
  for (int frame = 0; frame < 6; ++frame) {
    const double x = std::max(frame - 2, 0);
    EXPECT_TRUE(is_close(to_glm(frames[frame].camera.eye), {x, 0, 5}));
    EXPECT_TRUE(is_close(to_glm(frames[frame].camera.forward), glm::normalize(dvec3(-x, 0, -14))));
    EXPECT_NEAR(frames[frame].camera.extent, 30 + 10 * x, 1e-9);
  }
  const Camera overridden = shots(scene, {.fov = 10}).at(4).camera;
  EXPECT_EQ(overridden.eye, frames[4].camera.eye);
  EXPECT_EQ(overridden.extent, 10);
  EXPECT_EQ(shots(scene, {.eye = Vector{1, 1, 1}}).size(), 1);
}

TEST_F(CameraOption, KeysAreMetSmoothlyWithoutOvershootOrDrift) {
  const std::vector<CameraKey> keys{{0, Vector{5, 0, 0}, {}, {}, 20},  {1, Vector{0, 1, 5}, {}, {}, 170},
                                    {1.5, {}, Vector{0, 1, 0}},        {3, Vector{-5, 0, 2}, {}, {}, 171},
                                    {4, Vector{-5, 0, 2}, {}, {}, 10}, {4.5, Vector{0, 0, -5}}};
  const CameraPath path(keys, {0, {}, Vector{}, Vector{0, 1, 0}, 40});
  const auto eye = [&](double time) { return to_glm(path.at(time).eye); };
  constexpr double kStep = 1e-6;
  for (const CameraKey& key : std::span(keys).subspan(1, 4)) {
    EXPECT_EQ(path.at(key.time).eye, key.eye.value_or(path.at(key.time).eye));
    EXPECT_TRUE(is_close((eye(key.time + kStep) - eye(key.time)) / kStep,
                         (eye(key.time) - eye(key.time - kStep)) / kStep, 1e-3));
  }
  EXPECT_GT(glm::distance(eye(1), eye(1 + kStep)) / kStep, 1);
  EXPECT_EQ(eye(3.4), dvec3(-5, 0, 2));
  for (int step = 0; step < 500; ++step)
    EXPECT_THAT(path.at(step / 100.0).extent, testing::AllOf(testing::Ge(10), testing::Le(171)));
}

TEST_F(CameraOption, FlowLeadsToTheSameEyesNeighbours) {
  add_lumps(1);
  EXPECT_FALSE(shots({.turntable = 3}).at(0).next);
  aovs = {Aov::kBackwardFlow};
  const std::vector<Shot> turn = shots({.turntable = 3, .stereo = 0.1});
  for (size_t i = 0; i < 6; ++i) {
    EXPECT_EQ(turn.at(i).next->camera, turn[(i + 2) % 6].camera);
    EXPECT_EQ(turn[i].previous->camera, turn[(i + 4) % 6].camera);
    EXPECT_NEAR(turn[i].next->time - turn[i].time, 1.0 / 24, 1e-12);
    EXPECT_NEAR(turn[i].previous->time - turn[i].time, -1.0 / 24, 1e-12);
  }
  const std::vector<Shot> views = shots({.views = 2});
  EXPECT_EQ(views[0].previous->camera, views[0].camera);
  EXPECT_EQ(views[0].next->camera, views[1].camera);
  EXPECT_EQ(views[1].next->camera, views[1].camera);

  fields["cameras"] = R"([{"type": "perspective", "perspective": {"yfov": 1}}])";
  fields["nodes"] = R"([{"mesh": 0}, {"camera": 0}])";
  const int times = add_accessor<float>("SCALAR", kFloat, {0, 1});
  fields["animations"] = fmt::format(
      R"([{{"samplers": [{{"input": {}, "output": {}}}],
            "channels": [{{"sampler": 0, "target": {{"node": 1, "path": "translation"}}}}]}}])",
      times, add_accessor<float>("VEC3", kFloat, {0, 0, 0, 24, 0, 0}));
  timing = {.animation = "0", .frames = {5}};
  const Shot shot = shots(gltf_file()).at(0);
  EXPECT_TRUE(is_close(dvec3(shot.previous->camera.eye[0], shot.camera.eye[0], shot.next->camera.eye[0]), {4, 5, 6}));
}

}  // namespace
}  // namespace svetlo
