// A fixture for the hybrid pipeline with all its defaults.
#pragma once

#include "traced_rig.h"

namespace svetlo {

class HybridTest : public TracedTest {
 protected:
  HybridTest() : TracedTest(Settings::Pipeline::kHybrid) {
    shot.size = {48, 48};
    shot.settings = {.exposure = 0};
  }

  [[nodiscard]] Scene shared_scene() const { return Scene(std::make_shared<Model>(model)); }

  /// One frame, or in realtime a run of them.
  void settle(const Scene& scene, int frames = 24) {
    const int count = shot.settings.quality == Settings::Quality::kRealtime ? frames : 1;
    for (int i = 0; i < count; ++i) frame = renderer.render(scene, shot);
  }

  /// A coloured box from -1 to 1 with a block in it, seen through its missing side.
  void add_open_box() {
    const std::vector<dmat4> faces = cube_faces(dmat4(1), true);
    for (const int face : {0, 1, 3, 4, 5}) {
      Material wall = lambert(face == 1 ? vec3(0.7, 0.2, 0.1) : face == 3 ? vec3(0.1, 0.6, 0.2) : vec3(0.7));
      wall.double_sided = true;
      add(model, make_rectangle({2, 2}), wall, {faces[face]});
    }
    add(model, make_cube(), lambert(vec3(0.7)),
        {moved(-0.3, -0.6, -0.2) * rotated(25, {0, 1, 0}) * scaled(0.3, 0.4, 0.3)});
    shot.camera = Camera::look_at({0, 0, 3.4}, {0, 0, 0});
  }

  /// The means of the green of the frame's blocks.
  [[nodiscard]] std::vector<double> block_means(int side = 8) const {
    const int columns = shot.size.width / side;
    std::vector<double> means(static_cast<size_t>(columns) * (shot.size.height / side));
    for (int i = 0; i < shot.size.width * shot.size.height; ++i) {
      const ivec2 at(i % shot.size.width, i / shot.size.width);
      means[at.y / side * columns + at.x / side] += hdr(at.x, at.y).g / (1.0 * side * side);
    }
    return means;
  }

  /// The relative errors of the whole picture's mean, and on average of its blocks'.
  void expect_near_paths(double max_mean_error, double max_block_error) {
    const dvec4 ours = render_mean();
    const std::vector<double> our_blocks = block_means();
    const Settings own = std::exchange(
        shot.settings,
        {.pipeline = Settings::Pipeline::kPath, .samples = 128, .denoiser = Settings::Denoiser::kOff, .exposure = 0});
    const dvec4 truth = render_mean();
    shot.settings = own;
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(ours[c], truth[c], max_mean_error * truth[c]) << "channel " << c;
    const std::vector<double> blocks = block_means();
    double error = 0;
    for (size_t i = 0; i < blocks.size(); ++i)
      error += std::abs(our_blocks[i] - blocks[i]) / (blocks[i] + 0.02 * truth.g);
    EXPECT_LT(error / static_cast<double>(blocks.size()), max_block_error);
  }
};

}  // namespace svetlo
