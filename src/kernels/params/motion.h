// Parameters of the kernel that finds where each visible point is in another pose, here called the earlier one.
#ifndef SVETLO_KERNELS_PARAMS_MOTION_H
#define SVETLO_KERNELS_PARAMS_MOTION_H

#include "kernels/params/surface.h"

PARAMS_BEGIN

const uint kMotionPlaced = 1u;
const uint kMotionDeformed = 2u;

// Differences are taken on the host, so a small step far from the origin keeps its precision.
struct InstanceMotion {
  vec4 change_x;  // rows of the earlier map from mesh to render space, less those of the present one
  vec4 change_y;
  vec4 change_z;
  vec4 earlier_x;  // rows of the earlier map
  vec4 earlier_y;
  vec4 earlier_z;
  uint flags;
  uint shift_offset;  // added to a vertex's index, with wrap-around, to find it in `shifts`
};
DECLARE_BUFFER(InstanceMotion);

struct MotionData {
  BUFFER(InstanceMotion) instances;
  BUFFER(vec4) shifts;  // from each deformed vertex to where it was, in its mesh's space; the first is zero
};

struct ResolveMotionParams {
  Visible visible;
  MotionData data;
  Image motion;
  uint padding;
};

PARAMS_END
#endif
