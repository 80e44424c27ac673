#include "passes/camera_view.h"

#include "core/fail.h"

namespace svetlo {
namespace {

struct Lens {
  dvec2 focal;      // pixels for a unit of slope, or of length if orthographic
  dvec2 centre{0};  // where the axis meets the picture, from the picture's centre
};

Lens lens_of(const Camera& camera, const dvec2& size) {
  const std::optional<Intrinsics> k = camera.intrinsics_for({static_cast<int>(size.x), static_cast<int>(size.y)});
  if (!k) return {dvec2(size.y / camera.extent)};
  return {{k->fx, k->fy}, dvec2(k->cx, k->cy) - size / 2.0};
}

}  // namespace

CameraView::CameraView(const Camera& camera, Size size, const Geometry& geometry)
    : size_(size), perspective_(camera.projection != Camera::Projection::kOrthographic) {
  const Lens lens = lens_of(camera, {size.width, size.height});
  const dvec3 eye = to_glm(camera.eye) - geometry.origin;
  const dvec3 right = to_glm(camera.right);
  const dvec3 down = -to_glm(camera.up);
  const dvec3 forward = to_glm(camera.forward);
  if (!(lens.focal.x > 0 && lens.focal.y > 0 && lens.focal.x + lens.focal.y < 1e18 && glm::length(eye) < 1e15)) {
    fail(ErrorKind::kUsage, "the camera's position, focal length or view height is out of range");
  }

  const auto plane = [&](const dvec3& axis) { return dvec4(axis, -glm::dot(axis, eye)); };
  const dvec4 w = perspective_ ? plane(forward) : dvec4(0, 0, 0, 1);
  rows_ = {plane(right) * lens.focal.x + w * lens.centre.x, plane(down) * lens.focal.y + w * lens.centre.y, w,
           plane(forward)};

  const dvec3 per_x = right / lens.focal.x;
  const dvec3 per_y = down / lens.focal.y;
  const auto pixel = static_cast<float>(1 / std::min(lens.focal.x, lens.focal.y));
  if (perspective_) {
    view_.origin = {eye, vec3(0), vec3(0)};
    view_.direction = {forward - per_x * lens.centre.x - per_y * lens.centre.y, per_x, per_y};
    view_.size_growth = pixel;
  } else {
    view_.origin = {eye, per_x, per_y};
    view_.direction = {forward, vec3(0), vec3(0)};
    view_.size_at_eye = pixel;
  }

  far_ = geometry.diameter() + (geometry.bounds.empty() ? 0 : glm::distance(eye, geometry.bounds.centre()));
  // Closer than this, a vertex's depth is all rounding error.
  near_ = std::max(camera.near, far_ * 1e-7);

  projections_.reserve(geometry.instances.size());
  // A hidden instance is put behind the eye, where all its clusters are culled.
  const Projection hidden{.depth = {0, 0, 0, -1}};
  for (const PlacedMesh& instance : geometry.instances)
    projections_.push_back(instance.is_visible ? project(instance.render_from_mesh) : hidden);
}

Projection CameraView::project(const dmat4& render_from_mesh) const {
  return {rows_[0] * render_from_mesh, rows_[1] * render_from_mesh, rows_[2] * render_from_mesh,
          rows_[3] * render_from_mesh};
}

View CameraView::view(Buffer<Projection> projections, ivec2 jitter) const {
  View result = view_;
  result.projections = projections;
  result.first_sample = 0.5F - vec2(size_.width, size_.height) / 2.0F + vec2(jitter) / float{1 << kSubpixelBits};
  return result;
}

Frustum CameraView::frustum() const { return {{size_.width, size_.height}, perspective_ ? 1U : 0U, near()}; }

}  // namespace svetlo
