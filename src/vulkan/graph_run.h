#pragma once

#include "vulkan/pass_timer.h"
#include "vulkan/schedule.h"

namespace svetlo::vulkan {

/// One graph on its way through the GPU: it records the commands, and afterwards fetches the results.
class GraphRun final : private CommandSink {
 public:
  explicit GraphRun(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  void start(const Graph& graph, const Capacities& capacities);
  void complete(FrameStats& stats);

 private:
  struct Output {
    SharedSlice on_device;
    SharedSlice on_host;
    void* destination;
  };

  Region workspace(size_t block, uint64_t bytes) override;
  Region output(uint64_t bytes, void* destination) override;
  void begin_pass(std::string_view name) override { pass_ = name; }
  void barrier() override { full_barrier(commands()); }
  void clear(Region region) override;
  void launch(const Launch& launch) override;
  uint32_t read_word(Region region) override;
  void submit() override;

  VkCommandBuffer commands();
  VkDescriptorBufferInfo push_uniform(std::span<const std::byte> bytes);
  void bind(const Launch& launch, const Pipeline& pipeline);
  void copy_outputs();

  std::shared_ptr<Context> context_;
  PassTimer timer_{*context_};
  std::string_view pass_;
  SharedSlice uniforms_;
  uint64_t uniforms_used_ = 0;
  std::vector<Output> outputs_;
  Tallies tallies_{};
  uint64_t last_work_ = 0;
  uint64_t last_copy_ = 0;
};

}  // namespace svetlo::vulkan
