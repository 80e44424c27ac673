#pragma once

#include <string_view>

#include "core/thread_pool.h"
#include "graph/device.h"

namespace svetlo {

/// The instruction sets that this program and this processor share, fastest first.
std::vector<std::string> cpu_instruction_sets();

/// An empty `instruction_set` takes the fastest. The pool must outlive the device.
std::unique_ptr<Device> make_cpu_device(ThreadPool& pool, std::string_view instruction_set = {});

}  // namespace svetlo
