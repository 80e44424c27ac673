#include "svetlo/renderer.h"

#include "api/device_choice.h"
#include "api/device_renderer.h"
#include "api/shot_plan.h"
#include "core/fail.h"

namespace svetlo {

struct Renderer::State {
  enum class Choice { kFixed, kMayTakeGpu, kTookGpu };

  ThreadPool pool;
  Choice choice;
  std::optional<DeviceRenderer> current;

  State(std::string_view device, int threads)
      : pool(threads), choice(device == "auto" ? Choice::kMayTakeGpu : Choice::kFixed) {
    current.emplace(pool, make_device(device == "auto" ? "cpu" : device, pool));
  }

  // What a GPU that `auto` chose cannot prepare or start, the CPU may still do.
  template <class Work>
  auto on_device(const Shot& shot, const Work& work) {
    check(shot);
    if (choice == Choice::kTookGpu || (choice == Choice::kMayTakeGpu && repays_gpu(shot, pool.size()))) {
      try {
        if (choice == Choice::kMayTakeGpu) take_gpu();
        if (choice == Choice::kTookGpu) return work(*current);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kNoDevice && error.kind() != ErrorKind::kLimit) throw;
        if (shot.on_warning) shot.on_warning(fmt::format("rendering on the CPU: {}", error.what()));
        if (std::exchange(choice, Choice::kFixed) == Choice::kTookGpu) current.emplace(pool, make_device("cpu", pool));
      }
    }
    return work(*current);
  }

  void take_gpu() {
    std::unique_ptr<Device> gpu = make_automatic_gpu(pool);
    choice = gpu ? Choice::kTookGpu : Choice::kFixed;
    if (gpu) current.emplace(pool, std::move(gpu));
  }
};

Renderer::Renderer(std::string_view device, int threads) {
  constexpr int kMaxThreads = 4096;
  check_range(threads, 0, kMaxThreads, "the number of threads");
  state_ = std::make_unique<State>(device, threads);
}

Renderer::~Renderer() = default;
Renderer::Renderer(Renderer&&) noexcept = default;
Renderer& Renderer::operator=(Renderer&&) noexcept = default;

std::string Renderer::device() const { return state_->current->device(); }

int Renderer::threads() const { return state_->pool.size(); }

void Renderer::prepare(const Scene& scene, const Shot& shot) {
  state_->on_device(shot, [&](DeviceRenderer& renderer) { renderer.prepare(scene, shot); });
}

std::optional<double> Renderer::meter(const Scene& scene, Shot shot) {
  shot.aovs = {Aov::kColor};
  return state_->on_device(shot, [&](DeviceRenderer& renderer) { return renderer.meter(scene, shot); });
}

PendingFrame Renderer::start(const Scene& scene, const Shot& shot) {
  return state_->on_device(shot, [&](DeviceRenderer& renderer) { return renderer.start(scene, shot); });
}

}  // namespace svetlo
