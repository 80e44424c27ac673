// What a ray asks, as its flags.
const uint kClosestHit = gl_RayFlagsNoneEXT;
const uint kAnyHit = gl_RayFlagsTerminateOnFirstHitEXT;
// Vulkan's own culling exempts whole instances, and one may have both single-sided and double-sided parts. So the
// any-hit shader culls.
const uint kFromCamera = gl_RayFlagsNoOpaqueEXT;
const uint kFromAnywhere = kClosestHit;
