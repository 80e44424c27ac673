// Short occlusion rays from the probes. They are cheap, so they need little filtering, and give back the detail near
// contacts that the gather's wide filter takes.
#ifndef SVETLO_KERNELS_TRACE_CONTACT_H
#define SVETLO_KERNELS_TRACE_CONTACT_H

#include "kernels/probe_rays.h"
#include "kernels/random.h"
#include "kernels/ray.h"

KERNELS_BEGIN

KERNEL Ray contact_ray(IN(TraceContactParams) p, Pixel at, int index) {
  Footing footing = probe_footing(p.surfaces, p.view, at);
  Vec2 u = probe_pair(p.sampling, at, index, 0u);
  Vec3 direction = above_face(footing, around(footing.smooth_normal, sample_cosine(u)));
  // A random length makes an occluder's effect fade with distance.
  Float reach =
      (pixel_size(p.view, footing.depth) * p.radius_probes + p.radius) * (1.0f - fract(u.x * 61.0f + u.y * 37.0f));
  return Ray(footing.point + footing.face_normal * lift_for(footing, direction), direction,
             select(wants_rays(p.round, at), reach, 0.0f));
}

KERNEL bool trace_contact_begin(IN(TraceContactParams) p, Pixel at, OUT(int) index, OUT(Ray) ray) {
  index = 0;
  if (!any_lane(wants_rays(p.round, at))) return false;
  ray = contact_ray(p, at, index);
  return true;
}

KERNEL bool trace_contact_step(IN(TraceContactParams) p, Pixel at, INOUT(int) index, IN(Hit) hit, OUT(Ray) ray) {
  add(p.means, at, kMeanContact,
      (hit.transmittance - 1.0f) * load(p.round, at, kRoundContactWeight) * (1.0f / float(p.ray_count)));
  if (++index == p.ray_count) return false;
  ray = contact_ray(p, at, index);
  return true;
}

KERNELS_END
#endif
