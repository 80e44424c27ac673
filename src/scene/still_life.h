#pragma once

#include "scene/model.h"

namespace svetlo {

/// The built-in scene, with its own camera and sun.
Model make_still_life();

}  // namespace svetlo
