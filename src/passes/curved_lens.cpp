#include "passes/curved_lens.h"

#include "core/fail.h"

namespace svetlo {
namespace {

constexpr int kSurveySide = 65;
constexpr double kWidestDegrees = 80;  // from the axis
constexpr double kMaxMagnification = 1.5;
constexpr double kMaxAreaRatio = 6;
constexpr int kMargin = 3;  // pixels, for the filter

ImageId aim(Graph& graph, const Lens& lens, vec2 first_sample) {
  ImageId rays;
  PassBuilder pass = graph.add_pass("lens");
  pass.run(AimRaysParams{lens, first_sample, pass.create(rays, 3)});
  return rays;
}

}  // namespace

ImageId aim_rays(Graph& graph, const FrameContext& frame, ivec2 jitter) {
  return frame.camera.is_curved() ? aim(graph, frame.camera.lens(), frame.view(jitter).first_sample) : ImageId{};
}

// A grid of rays from corner to corner.
void StandIn::survey(const Intrinsics& intrinsics, Device& device) {
  const Camera camera{
      .up = {0, -1, 0}, .forward = {0, 0, 1}, .projection = Camera::Projection::kCalibrated, .intrinsics = intrinsics};
  const Lens lens = make_lens(camera, {kSurveySide - 1, kSurveySide - 1}, dmat3(1));
  std::vector<vec3> rays(size_t{kSurveySide} * kSurveySide);
  Graph graph({kSurveySide, kSurveySide});
  device.read_back(graph, aim(graph, lens, vec2(-0.5F * (kSurveySide - 1))), rays.data());

  surveyed_.reset();
  low_ = dvec2(kInfinity);
  high_ = -low_;
  magnification_ = 1;
  const auto slope_of = [&](size_t index) { return dvec2(rays[index]) / double{rays[index].z}; };
  for (size_t index = 0; index < rays.size(); ++index) {
    if (rays[index] == vec3(0)) continue;
    if (rays[index].z < std::cos(glm::radians(kWidestDegrees))) {
      fail(ErrorKind::kUsage,
           "this lens sees more than {} degrees from its axis, which takes --pipeline path, or "
           "whitted without --ground",
           kWidestDegrees);
    }
    // Beside a ray that does not exist, the picture goes on for an unknown part of a step.
    dvec2 room(0);
    if (index % kSurveySide > 0 && index % kSurveySide < kSurveySide - 1 && index >= kSurveySide &&
        index + kSurveySide < rays.size()) {
      for (const size_t other : {index - 1, index + 1, index - kSurveySide, index + kSurveySide}) {
        if (rays[other] == vec3(0)) room = glm::abs(slope_of(index)) / 4.0;
      }
      if (rays[index + 1] != vec3(0)) {
        magnification_ =
            std::max(magnification_, 1 / (glm::distance(slope_of(index), slope_of(index + 1)) * lens.focal.x));
      }
    }
    low_ = glm::min(low_, slope_of(index) - room);
    high_ = glm::max(high_, slope_of(index) + room);
  }
  if (!(low_.x < high_.x && low_.y < high_.y))
    fail(ErrorKind::kUsage, "the lens's distortion folds the whole picture over; check its coefficients");
  surveyed_ = intrinsics;
}

Camera StandIn::find(const Camera& curved, Size size, Device& device) {
  if (surveyed_ != curved.intrinsics) survey(curved.intrinsics, device);
  const Intrinsics k = *curved.intrinsics_for(size);
  dvec2 focal = dvec2(k.fx, k.fy) * std::min(magnification_, kMaxMagnification);
  const dvec2 wanted = (high_ - low_) * focal;
  focal *= std::min({1.0, std::sqrt(kMaxAreaRatio * size.width * size.height / (wanted.x * wanted.y)),
                     (kMaxPictureSide - 2 * kMargin - 1) / std::max(wanted.x, wanted.y)});
  const ivec2 sides = ivec2(glm::ceil((high_ - low_) * focal)) + 2 * kMargin;
  const dvec2 centre = double{kMargin} - low_ * focal;
  Camera pinhole = curved;
  pinhole.size = {sides.x, sides.y};
  pinhole.intrinsics = {focal.x, focal.y, centre.x, centre.y, *pinhole.size};
  return pinhole;
}

ImageId warp_picture(Graph& graph, const FrameContext& stand_in, const FrameContext& output, ImageId radiance) {
  graph.set_size(output.size());
  const ImageId rays = aim_rays(graph, output);
  ImageId warped;
  PassBuilder pass = graph.add_pass("lens");
  pass.run(WarpPictureParams{stand_in.camera.lens(), stand_in.view().first_sample, pass.read_around(rays),
                             pass.read_around(radiance), pass.create(warped, 4)});
  return warped;
}

}  // namespace svetlo
