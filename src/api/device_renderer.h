#pragma once

#include "core/thread_pool.h"
#include "graph/device.h"
#include "svetlo/renderer.h"

namespace svetlo {

/// A `Renderer` on one device: it prepares scenes there, and turns shots into graphs.
class DeviceRenderer {
 public:
  DeviceRenderer(ThreadPool& pool, std::unique_ptr<Device> device);
  ~DeviceRenderer();
  DeviceRenderer(const DeviceRenderer&) = delete;
  DeviceRenderer& operator=(const DeviceRenderer&) = delete;

  [[nodiscard]] std::string device() const;
  void prepare(const Scene& scene, const Shot& shot);
  /// The shot must want light.
  std::optional<double> meter(const Scene& scene, const Shot& shot);
  PendingFrame start(const Scene& scene, const Shot& shot);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace svetlo
