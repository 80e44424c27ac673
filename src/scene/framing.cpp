#include "scene/framing.h"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <random>

#include "core/fail.h"
#include "scene/bounds.h"

namespace svetlo {
namespace {

enum Side { kRight, kTop, kLeft, kBottom, kNear, kFar, kSides };
using Sides = std::array<double, kSides>;

// How far from the axis a ray of this slope lands, in focal lengths. Tangential distortion is too slight to count.
double distorted_radius(const Intrinsics& k, double slope) {
  const auto& d = k.distortion;
  const double radius = k.is_fisheye ? std::atan(slope) : slope;
  const double s = radius * radius;
  if (k.is_fisheye) return radius * (1 + s * (d[0] + s * (d[1] + s * (d[2] + s * d[3]))));
  return radius * (1 + s * (d[0] + s * (d[1] + s * d[4]))) / (1 + s * (d[5] + s * (d[6] + s * d[7])));
}

// Takes a point of a curved picture back to the slopes of its ray, or the nearest that the lens shows.
dvec2 undistorted(const Intrinsics& k, const dvec2& point) {
  constexpr int kWidestDegrees = 75;  // a fisheye would have to touch the model to be filled by it
  const double radius = glm::length(point);
  if (radius == 0) return point;
  double low = 0;
  for (int degrees = 1; degrees <= kWidestDegrees; ++degrees) {
    double high = std::tan(glm::radians(1.0 * degrees));
    // Past its calibrated field, the polynomial folds back.
    if (!(distorted_radius(k, high) > distorted_radius(k, low))) break;
    if (distorted_radius(k, high) >= radius) {
      for (int step = 0; step < 40; ++step) {
        const double middle = (low + high) / 2;
        (distorted_radius(k, middle) < radius ? low : high) = middle;
      }
      break;
    }
    low = high;
  }
  return point * (low / radius);
}

// For each side of the picture, how far outwards it leans for a unit of depth.
Sides slopes_of(const Camera& camera, const Framing& framing) {
  using Projection = Camera::Projection;
  if (camera.projection == Projection::kOrthographic) return {};
  if (camera.projection != Projection::kCalibrated) {
    dvec2 half(camera.projection == Projection::kPanorama ? 1 : std::tan(glm::radians(camera.extent) / 2));
    if (camera.projection == Projection::kVerticalFov) half.x *= framing.aspect;
    if (camera.projection == Projection::kHorizontalFov) half.y /= framing.aspect;
    half *= framing.fill;
    return {half.x, half.y, half.x, half.y};
  }
  const Intrinsics& k = camera.intrinsics;
  Sides slopes{};
  for (int side = kRight; side <= kBottom; ++side) {
    const int axis = side % 2;
    const double sign = side < kLeft ? 1 : -1;
    slopes[side] = kInfinity;
    for (int step = -8; step <= 8; ++step) {
      dvec2 place(step / 8.0);
      place[axis] = sign;
      const dvec2 pixel = (1.0 + place * dvec2(1, -1) * framing.fill) * dvec2(k.size.width, k.size.height) / 2.0;
      const dvec2 point((pixel.x - k.cx) / k.fx, (k.cy - pixel.y) / k.fy);
      slopes[side] = std::min(slopes[side], sign * (camera.is_curved() ? undistorted(k, point) : point)[axis]);
    }
  }
  if (!(slopes[kRight] + slopes[kLeft] > 0 && slopes[kTop] + slopes[kBottom] > 0))
    fail(ErrorKind::kUsage, "the model cannot be framed through this lens; give the camera an eye");
  return slopes;
}

std::array<dvec3, kSides> normals_of(const Camera& camera, const Sides& slopes) {
  const dvec3 forward = to_glm(camera.forward);
  std::array<dvec3, kSides> normals{to_glm(camera.right), to_glm(camera.up), -to_glm(camera.right),
                                    -to_glm(camera.up),   -forward,          forward};
  for (int side = 0; side < kSides; ++side) normals[side] -= forward * slopes[side];
  return normals;
}

// Each side of the view is a plane of known direction, and this says how far beyond the pivot it must stand.
Sides find_reach(const Model& model, const Camera& camera, const Sides& slopes, const Framing& framing,
                 ThreadPool& pool) {
  // So many find the radius of a sphere round the model to within 2%.
  constexpr size_t kSphereDirections = 200;
  const int turns = framing.turning_axis ? 36 : 1;
  std::vector<dvec3> directions;
  if (framing.turns_freely) {
    for (size_t i = 0; i < kSphereDirections; ++i) directions.push_back(spread_direction(i, kSphereDirections, 0));
  } else {
    for (int turn = 0; turn < turns; ++turn) {
      const Camera pose = turned(camera, dvec3(0), framing.turning_axis.value_or(model.up), 360.0 * turn / turns);
      std::ranges::copy(normals_of(pose, slopes), std::back_inserter(directions));
    }
  }
  const std::vector<double> support = model_support(model, directions, pool, framing.clip);
  Sides reach;
  reach.fill(-kInfinity);
  for (size_t i = 0; i < directions.size(); ++i)
    reach[i % kSides] = std::max(reach[i % kSides], support[i] - glm::dot(directions[i], framing.pivot));
  if (framing.turns_freely) {
    const double radius = std::ranges::max(reach);
    for (int side = 0; side < kSides; ++side) reach[side] = radius * std::hypot(1, slopes[side]);
  }
  for (const Side side : {kLeft, kRight}) reach[side] += framing.baseline / 2;
  return reach;
}

// The eye's place from the pivot: to the right, upwards and back.
dvec3 find_offset(const Sides& reach, const Sides& slopes, const Framing& framing, bool is_orthographic) {
  const bool is_held = framing.keeps_pivot_central || framing.turns_freely;
  const std::array<bool, 2> holds_pivot{is_held || framing.turning_axis, is_held};
  dvec2 lean;  // the slope of the ray through the pivot where that is held, and else of the picture's middle
  dvec2 shift(0);
  // No part of the model is at the very eye, however wide the lens.
  double distance = reach[kNear] + (reach[kNear] + reach[kFar]) / 20;
  for (int axis = 0; axis < 2; ++axis) {
    const int opposite = axis + 2;
    const double half = (slopes[axis] + slopes[opposite]) / 2;
    const bool uses_axis = framing.keeps_pivot_central && std::min(slopes[axis], slopes[opposite]) > half / 4;
    lean[axis] = uses_axis ? 0 : slopes[axis] - half;
    if (!holds_pivot[axis]) shift[axis] = (reach[axis] - reach[opposite]) / 2;
    const dvec2 spans(reach[axis] - shift[axis], reach[opposite] + shift[axis]);
    // An orthographic eye stands well back, or the ground in front of the model would be behind it.
    distance = std::max(distance, is_orthographic ? reach[kNear] + 10 * std::max(spans.x, spans.y)
                                                  : std::max(spans.x / (slopes[axis] - lean[axis]),
                                                             spans.y / (slopes[opposite] + lean[axis])));
  }
  return {shift - lean * distance, distance};
}

}  // namespace

dvec3 orbit_direction(double azimuth, double elevation, const dvec3& up) {
  const dvec3 axis = glm::normalize(up);
  const dvec3 guess = std::abs(axis.z) < 0.9 ? dvec3(0, 0, 1) : dvec3(0, -axis.z, 0);
  const dvec3 front = glm::normalize(guess - axis * glm::dot(guess, axis));
  const dvec3 level = glm::angleAxis(glm::radians(azimuth), axis) * front;
  return level * std::cos(glm::radians(elevation)) + axis * std::sin(glm::radians(elevation));
}

// A Fibonacci lattice, turned as in Shoemake, "Uniform Random Rotations", 1992.
dvec3 spread_direction(size_t index, size_t count, uint32_t seed) {
  const double height = 1 - (2 * static_cast<double>(index) + 1) / static_cast<double>(count);
  const auto on_circle = [](double squared_radius, double turns) {
    return std::sqrt(squared_radius) * dvec2(std::cos(2 * kPi * turns), std::sin(2 * kPi * turns));
  };
  std::mt19937 engine(seed);
  std::array<double, 3> u{};
  for (double& number : u) number = std::ldexp(engine(), -32);
  const dvec4 q(on_circle(1 - u[0], u[1]), on_circle(u[0], u[2]));
  return glm::dquat(q.w, q.x, q.y, q.z) *
         dvec3(on_circle(1 - height * height, static_cast<double>(index) / std::numbers::phi), height);
}

Camera turned(const Camera& camera, const dvec3& pivot, const dvec3& axis, double degrees) {
  const glm::dquat turn = glm::angleAxis(glm::radians(degrees), glm::normalize(axis));
  Camera result = camera;
  result.eye = to_vector(pivot + turn * (to_glm(camera.eye) - pivot));
  for (Vector* direction : {&result.right, &result.up, &result.forward})
    *direction = to_vector(turn * to_glm(*direction));
  return result;
}

Camera frame_model(const Model& model, const Camera& camera, const Framing& framing, ThreadPool& pool) {
  const Sides slopes = slopes_of(camera, framing);
  const Sides reach = find_reach(model, camera, slopes, framing, pool);
  const dvec3 offset = reach[kNear] > -kInfinity
                           ? find_offset(reach, slopes, framing, camera.projection == Camera::Projection::kOrthographic)
                           : dvec3(0, 0, 1);
  Camera result = camera;
  result.eye =
      to_vector(framing.pivot + dmat3(to_glm(camera.right), to_glm(camera.up), -to_glm(camera.forward)) * offset);
  return result;
}

}  // namespace svetlo
