#pragma once

#include "core/thread_pool.h"
#include "scene/model.h"
#include "svetlo/job.h"

namespace svetlo {

/// Throws a usage Error for options that contradict each other.
void check_camera_options(const CameraOptions& options);

/// A camera for each frame, with its `size` set.
std::vector<Camera> choose_cameras(const Job& job, const Model& model, ThreadPool& pool);

}  // namespace svetlo
