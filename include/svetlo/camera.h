#pragma once

#include <array>
#include <optional>
#include <string>

namespace svetlo {

using Vector = std::array<double, 3>;

struct Size {
  int width = 0;
  int height = 0;
  bool operator==(const Size&) const = default;
};

/// The longest side of a picture: the rasteriser's fixed-point coordinates end there.
inline constexpr int kMaxPictureSide = 16384;

/// A calibration in pixels, for a picture of `size`. The first pixel's centre is at (0.5, 0.5), as in COLMAP: add 0.5
/// to OpenCV's `cx` and `cy`.
struct Intrinsics {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  Size size;
  /// OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6; for a fisheye, its k1 to k4.
  std::array<double, 8> distortion{};
  bool is_fisheye = false;

  bool operator==(const Intrinsics&) const = default;
};

/// A viewpoint in the scene's own coordinates.
struct Camera {
  enum class Projection {
    kVerticalFov,    ///< `extent` is the full vertical angle in degrees
    kHorizontalFov,  ///< `extent` is the full horizontal angle in degrees
    kOrthographic,   ///< `extent` is the view's height in scene units
    kCalibrated,     ///< `intrinsics` apply, scaled to the picture
    kPanorama,       ///< equirectangular, with `forward` in the middle; for the traced pipelines and labels
  };

  std::string name;
  Vector eye{0, 0, 0};
  Vector right{1, 0, 0};  ///< the three axes are orthonormal
  Vector up{0, 1, 0};
  Vector forward{0, 0, -1};
  Projection projection = Projection::kVerticalFov;
  double extent = 40;
  Intrinsics intrinsics;
  double near = 0;               ///< nothing closer is drawn; 0 is as close as precision allows
  std::optional<double> aspect;  ///< width over height, if the camera has a shape of its own
  std::optional<Size> size;      ///< the picture's size, if the camera has one of its own

  /// Whether straight lines may come out bent.
  [[nodiscard]] bool is_curved() const;
  /// Of a picture of this size; none if the view is orthographic or a panorama. Throws `Error` for an impossible angle.
  [[nodiscard]] std::optional<Intrinsics> intrinsics_for(Size picture) const;

  bool operator==(const Camera&) const = default;

  /// Throws `Error` if `eye` equals `target`. Looking along `up` is allowed.
  static Camera look_at(const Vector& eye, const Vector& target, const Vector& up = {0, 1, 0}, double fov = 40);
};

}  // namespace svetlo
