// Between a picture and directions, through any lens. The two distortions are those of OpenCV's calib3d module.
#ifndef SVETLO_KERNELS_LENS_H
#define SVETLO_KERNELS_LENS_H

#include "kernels/math.h"
#include "kernels/params/scene.h"

KERNELS_BEGIN

const int kLensSteps = 12;
const float kLensTolerance = 0.02f;  // pixels

KERNEL Float cubic_in(Float x, vec3 k) { return 1.0f + x * (k.x + x * (k.y + x * k.z)); }
KERNEL Float cubic_slope(Float x, vec3 k) { return k.x + x * (2.0f * k.y + x * (3.0f * k.z)); }

// A point of the plane at unit depth, and the derivatives of its two coordinates. The mixed ones are equal.
struct Distorted {
  Vec2 point;
  Vec2 along;
  Float across;
};

KERNEL Distorted distort(IN(Lens) lens, IN(Vec2) slope) {
  Float r2 = dot(slope, slope);
  Float per_divisor = 1.0f / cubic_in(r2, lens.divisor);
  Float radial = cubic_in(r2, lens.radial) * per_divisor;
  Float growth = 2.0f * (cubic_slope(r2, lens.radial) - radial * cubic_slope(r2, lens.divisor)) * per_divisor;
  vec2 t = lens.tangential;
  Float common_scale = radial + 2.0f * (slope.x * t.x + slope.y * t.y);
  return Distorted(slope * common_scale + Vec2(t) * r2, slope * slope * growth + slope * Vec2(t * 4.0f) + common_scale,
                   slope.x * slope.y * growth + 2.0f * (slope.x * t.y + slope.y * t.x));
}

// A fisheye's radius at an angle, and its derivative.
KERNEL Vec2 fisheye_radius(IN(Lens) lens, Float angle) {
  Float a2 = square(angle);
  Float last = square(a2) * a2 * lens.divisor.x;
  Float scale = cubic_in(a2, lens.radial) + last * a2;
  return Vec2(angle * scale, scale + 2.0f * a2 * (cubic_slope(a2, lens.radial) + 4.0f * last));
}

// Both by Newton's method. Beyond where a calibration folds back on itself, a pixel shows nothing.
KERNEL Vec3 undistort(IN(Lens) lens, IN(Vec2) seen) {
  Vec2 slope = seen;
  Vec2 miss = Vec2(0.0f);
  Bool is_upright = every_lane(true);
  for (int step = 0; step < kLensSteps; ++step) {
    Distorted d = distort(lens, slope);
    miss = d.point - seen;
    Float determinant = d.along.x * d.along.y - square(d.across);
    is_upright = is_upright && determinant > 0.0f && d.along.x > 0.0f;
    slope = slope -
            Vec2(d.along.y * miss.x - d.across * miss.y, d.along.x * miss.y - d.across * miss.x) * (1.0f / determinant);
  }
  Bool is_found = is_upright && (abs(miss.x) + abs(miss.y)) * lens.focal.x < kLensTolerance;
  return select(is_found, Vec3(slope.x, slope.y, 1.0f), Vec3(0.0f));
}

KERNEL Vec3 undistort_fisheye(IN(Lens) lens, IN(Vec2) seen) {
  Float radius = sqrt(dot(seen, seen));
  Float angle = min(radius, 1.5f);
  Float miss = 0.0f;
  Bool is_upright = every_lane(true);
  for (int step = 0; step < kLensSteps; ++step) {
    Vec2 r = fisheye_radius(lens, angle);
    miss = r.x - radius;
    is_upright = is_upright && r.y > 0.0f;
    angle = angle - miss / r.y;
  }
  Bool is_found = is_upright && abs(miss) * lens.focal.x < kLensTolerance && angle >= 0.0f && angle < kPiF;
  Vec2 turn = unit_circle(select(is_found, angle, 0.0f) * (0.5f / kPiF));
  Vec2 aside = seen * (turn.y / max(radius, kTiny));
  return select(is_found, Vec3(aside.x, aside.y, turn.x), Vec3(0.0f));
}

// For a curved lens. It is not unit, and is 0 where the lens shows nothing.
KERNEL Vec3 lens_direction(IN(Lens) lens, IN(Vec2) position) {
  Vec2 seen = (position - lens.centre) * Vec2(1.0f / lens.focal);
  Vec3 local;
  if (lens.kind == kLensPanorama) {
    Vec2 azimuth = unit_circle(seen.x * (0.5f / kPiF));
    Vec2 dip = unit_circle(seen.y * (0.5f / kPiF));
    local = Vec3(azimuth.y * dip.x, dip.y, azimuth.x * dip.x);
  } else if (lens.kind == kLensFisheye) {
    local = undistort_fisheye(lens, seen);
  } else {
    local = undistort(lens, seen);
  }
  return Vec3(lens.right) * local.x + Vec3(lens.down) * local.y + Vec3(lens.forward) * local.z;
}

KERNEL Vec3 in_camera(IN(Lens) lens, IN(Vec3) v) {
  return Vec3(dot(v, lens.right), dot(v, lens.down), dot(v, lens.forward));
}

// Where a point lands, from the picture's centre. `offset` leads to it from the eye.
KERNEL Vec2 lens_position(IN(Lens) lens, IN(Vec3) offset, OUT(Bool) is_ahead) {
  Vec3 local = in_camera(lens, offset);
  Vec2 seen = Vec2(local.x, local.y);
  is_ahead = every_lane(true);
  if (lens.kind == kLensPanorama) {
    seen = Vec2(angle_turns(local.x, local.z), angle_turns(local.y, sqrt(square(local.x) + square(local.z)))) *
           (2.0f * kPiF);
  } else if (lens.kind == kLensFisheye) {
    Float aside = sqrt(dot(seen, seen));
    seen = seen * (fisheye_radius(lens, angle_turns(aside, local.z) * (2.0f * kPiF)).x / max(aside, kTiny));
  } else if (lens.kind != kLensOrthographic) {
    is_ahead = local.z > 0.0f;
    seen = seen * (1.0f / local.z);
    if (lens.kind == kLensDistorted) seen = distort(lens, seen).point;
  }
  return seen * Vec2(lens.focal) + lens.centre;
}

KERNELS_END
#endif
