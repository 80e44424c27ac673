#include "passes/camera_view.h"

#include "core/fail.h"

namespace svetlo {
namespace {

// In double precision, which the rasteriser's rows need.
struct Scale {
  dvec2 focal;
  dvec2 centre{0};
};

Scale scale_of(const Camera& camera, Size picture) {
  const dvec2 size(picture.width, picture.height);
  if (camera.projection == Camera::Projection::kPanorama) return {size / dvec2(2 * kPi, kPi)};
  const std::optional<Intrinsics> k = camera.intrinsics_for(picture);
  if (!k) return {dvec2(size.y / camera.extent)};
  return {{k->fx, k->fy}, dvec2(k->cx, k->cy) - size / 2.0};
}

}  // namespace

Lens make_lens(const Camera& camera, Size size, const dmat3& axes) {
  const Scale scale = scale_of(camera, size);
  Lens lens{camera.projection == Camera::Projection::kOrthographic ? kLensOrthographic : kLensPinhole,
            axes * to_glm(camera.right),
            axes * -to_glm(camera.up),
            axes * to_glm(camera.forward),
            scale.focal,
            scale.centre};
  const std::array<double, 8>& k = camera.intrinsics.distortion;
  if (camera.projection == Camera::Projection::kPanorama) {
    lens.kind = kLensPanorama;
  } else if (camera.is_curved() && camera.intrinsics.is_fisheye) {
    lens.kind = kLensFisheye;
    lens.radial = {k[0], k[1], k[2]};
    lens.divisor = {k[3], 0, 0};
  } else if (camera.is_curved()) {
    lens.kind = kLensDistorted;
    lens.radial = {k[0], k[1], k[4]};
    lens.divisor = {k[5], k[6], k[7]};
    lens.tangential = {k[3], k[2]};
  }
  return lens;
}

CameraView::CameraView(const Camera& camera, Size size, const Geometry& geometry, std::span<const uint32_t> only_ids)
    : source_(camera),
      size_(size),
      perspective_(camera.projection != Camera::Projection::kOrthographic),
      lens_(make_lens(camera, size, geometry.axes)) {
  const Scale lens = scale_of(camera, size);
  const dvec3 eye = geometry.to_render(to_glm(camera.eye));
  const dvec3 right = geometry.axes * to_glm(camera.right);
  const dvec3 down = geometry.axes * -to_glm(camera.up);
  const dvec3 forward = geometry.axes * to_glm(camera.forward);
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

  // A hidden instance is put behind the eye, where all its clusters are culled.
  projections_.resize(geometry.instances.size(), {.depth = {0, 0, 0, -1}});
  const auto show = [&](size_t index) {
    const PlacedMesh& instance = geometry.instances[index];
    if (instance.is_visible) projections_[index] = project(instance.render_from_mesh);
  };
  for (const uint32_t id : only_ids) {
    if (id < 1 || id > projections_.size()) fail(ErrorKind::kUsage, "the scene has no instance {}", id);
    show(id - 1);
  }
  for (size_t index = 0; only_ids.empty() && index < projections_.size(); ++index) show(index);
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
