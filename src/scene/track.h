#pragma once

#include "scene/rig.h"

namespace svetlo {

/// Writes the track's run of `values`. Before the first key and after the last, that key holds.
void sample_track(const Track& track, double time, std::vector<double>& values);

/// Exporters often give keys to what never moves.
bool is_constant(const Track& track);

}  // namespace svetlo
