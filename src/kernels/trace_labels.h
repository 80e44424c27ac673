// The labels of the one surface at each pixel's centre, through a lens that cannot be rasterised.
#ifndef SVETLO_KERNELS_TRACE_LABELS_H
#define SVETLO_KERNELS_TRACE_LABELS_H

#include "kernels/hit_surface.h"
#include "kernels/surface_labels.h"
#include "kernels/surface_motion.h"

KERNELS_BEGIN

const int kMaxLabelSteps = 1024;

struct LabelSearch {
  int step;
  Vec3 direction;
  Bool goes_on;
};

KERNEL bool trace_labels_begin(IN(TraceLabelsParams) p, Pixel at, OUT(LabelSearch) state, OUT(Ray) ray) {
  Vec3 direction = load3(p.rays, at);
  Bool exists = is_inside(at, 0, 0) && dot(direction, direction) > 0.0f;
  state = LabelSearch(0, select(exists, direction, Vec3(1.0f)), exists);
  ray = Ray(state.direction * p.near + p.view.origin.centre, state.direction, select(exists, kEndless, 0.0f));
  if (bound(p.labels.reach)) store(p.labels.reach, at, 0, 0.0f);
  store_ids(p.labels, p.scene, at, 0u, 0u, every_lane(true), every_lane(false));
  store_looks(p.labels, at, Vec3(0.0f), Vec3(0.0f), Vec2(0.0f), every_lane(true), every_lane(false));
  if (bound(p.next_way)) store3(p.next_way, at, Vec3(0.0f));
  if (bound(p.previous_way)) store3(p.previous_way, at, Vec3(0.0f));
  return true;
}

KERNEL bool trace_labels_step(IN(TraceLabelsParams) p, Pixel at, INOUT(LabelSearch) state, IN(Hit) hit, OUT(Ray) ray) {
  Bool is_hit = state.goes_on && hit.part != kNoId;
  if (!any_lane(is_hit)) return false;
  Surface surface;
  read_surface(p.scene, -1.0f, hit, Gaze(state.direction, pixel_size(p.view, hit.distance), kYellow), is_hit, surface);
  Uint instance = FETCH_MEMBER(p.scene.parts, select(is_hit, hit.part, 0u), instance);
  Vec4 depth_row = FETCH_MEMBER(p.view.projections, instance, depth);
  Bool is_hidden = dot(Vec3(depth_row), Vec3(depth_row)) == 0.0f;
  Bool takes = is_hit && !is_hidden && !is_unseen(surface, every_lane(true)) && surface.opacity >= p.min_opacity &&
               !has_flag(surface.flags, p.passed_flags);

  IN(Footing) footing = surface.footing;
  Vec3 offset = footing.point - footing.face_normal * footing.rounding - p.view.origin.centre;
  if (bound(p.labels.reach)) store_if(takes, p.labels.reach, at, 0, dot(offset, state.direction));
  Uint triangle = select(is_hit, hit.triangle, 0u);
  store_ids(p.labels, p.scene, at, instance, surface.material, takes, takes);
  store_looks(p.labels, at, surface.finish.normal, surface.finish.base_color,
              value_at(first_uvs(fetch_corners(p.scene, triangle)), hit.weights), takes, takes);
  if (bound(p.next_way))
    add3(p.next_way, at, 0, surface_way(p.scene, p.to_next, instance, triangle, hit.weights, takes));
  if (bound(p.previous_way))
    add3(p.previous_way, at, 0, surface_way(p.scene, p.to_previous, instance, triangle, hit.weights, takes));

  state.goes_on = is_hit && !takes;
  // Along the ray, so that what lies behind is still met at the pixel's centre.
  Float beyond = 2.0f * footing.rounding / max(abs(dot(footing.face_normal, state.direction)), 1e-3f);
  ray = Ray(state.direction * (dot(offset, state.direction) + beyond) + p.view.origin.centre, state.direction,
            select(state.goes_on, kEndless, 0.0f));
  return ++state.step < kMaxLabelSteps && any_lane(state.goes_on);
}

KERNELS_END
#endif
