#pragma once

#include <CLI/App.hpp>

#include "svetlo/job.h"

namespace svetlo::cli {

struct RenderOptions {
  Job job;
  bool prints_stats = false;
};

/// Parsing `command` then fills `options`, or throws.
void add_render_options(CLI::App& command, RenderOptions& options);

}  // namespace svetlo::cli
