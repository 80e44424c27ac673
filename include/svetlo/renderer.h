#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "svetlo/devices.h"
#include "svetlo/frame.h"
#include "svetlo/scene.h"
#include "svetlo/settings.h"
#include "svetlo/stage.h"

namespace svetlo {

inline constexpr double kMaxSeconds = 1e9;

/// Another frame of the same sequence, which flow leads to.
struct Moment {
  Camera camera;
  double time = 0;
};

/// Everything about one frame but the scene.
struct Shot {
  Camera camera;
  Size size{1024, 1024};
  std::vector<Aov> aovs{Aov::kColor};
  Stage stage;
  Settings settings;
  /// In realtime, use nothing of earlier frames. A big jump of the camera or a change of scene implies it.
  bool cut = false;
  /// The one of `SceneInfo::clips` that plays. Another time costs only what moves; another clip prepares the geometry
  /// again.
  std::optional<size_t> clip;
  double time = 0;  ///< seconds; a clip holds its first pose before it starts and its last after it ends
  /// For `flow` and `backward_flow`; none: nothing moves. Their pictures have this one's size.
  std::optional<Moment> next;
  std::optional<Moment> previous;
  /// Ids of the only instances that labels show, for the masks of objects whole; none: all.
  std::vector<uint32_t> only_instances;
  /// Once this is true, the path tracer takes no more samples, and gives the picture so far. A signal handler may set
  /// it.
  const std::atomic<bool>* interrupt = nullptr;
  /// The path tracer calls this between rounds of samples, on the caller's thread.
  std::function<void(double share_done)> on_progress;
  /// How many frames like this one the whole sequence has. The device `auto` weighs that against starting a GPU.
  size_t sequence_length = 1;
  /// Told, on the caller's thread, when `auto` passes over a GPU that the machine has.
  std::function<void(std::string_view warning)> on_warning;
};

/// A frame that a GPU may still be rendering. It may outlive its renderer, but not be used at the same time.
class PendingFrame {
 public:
  /// Whether `finish` has nothing to wait for, as on the CPU.
  [[nodiscard]] bool is_finished() const { return !complete_; }
  /// Only the exposure and `saw_nothing` are final yet.
  [[nodiscard]] const FrameStats& stats() const { return frame_.stats; }
  Frame finish() &&;

 private:
  friend class DeviceRenderer;
  PendingFrame(Frame frame, std::function<void(FrameStats&)> complete)
      : frame_(std::move(frame)), complete_(std::move(complete)) {}

  Frame frame_;
  std::function<void(FrameStats&)> complete_;
};

/// Keeps what it has prepared for the latest scene and environment. Use each renderer from one thread at a time.
class Renderer {
 public:
  /// `device` is `auto`, `cpu`, `vulkan`, or a name from `list_devices()`. `auto` starts on the CPU, and moves to a GPU
  /// at the first shot whose sequence is long enough to repay that. 0 threads means all that the process may use.
  explicit Renderer(std::string_view device = "auto", int threads = 0);
  ~Renderer();
  Renderer(Renderer&&) noexcept;
  Renderer& operator=(Renderer&&) noexcept;

  [[nodiscard]] std::string device() const;
  [[nodiscard]] int threads() const;

  /// Decodes and builds what the shot needs, which `render` would otherwise do on first use.
  void prepare(const Scene& scene, const Shot& shot);

  /// The stops that automatic exposure would choose, without rendering the frame; none if it shows nothing.
  std::optional<double> meter(const Scene& scene, Shot shot);

  Frame render(const Scene& scene, const Shot& shot) { return start(scene, shot).finish(); }
  /// Starting the next frame before finishing this one lets a GPU render the one while the other is read back.
  PendingFrame start(const Scene& scene, const Shot& shot);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace svetlo
