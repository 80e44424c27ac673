#include "cpu/cpu_device.h"

#include "core/fail.h"
#include "cpu/executor.h"
#include "cpu/moving_bvh.h"
#include "cpu/texture_store.h"

namespace svetlo {
namespace {

struct Borrowed final : Resource {
  const void* data;
  explicit Borrowed(const void* contents) : data(contents) {}
  [[nodiscard]] const void* address() const override { return data; }
};

struct OwnedBvh final : Resource {
  MovingBvh tree;
  explicit OwnedBvh(MovingBvh built) : tree(std::move(built)) {}
  [[nodiscard]] const void* address() const override { return &tree.bvh(); }
};

class CpuDevice final : public Device {
 public:
  CpuDevice(ThreadPool& pool, const Backend& backend) : pool_(pool), backend_(backend) {}

  [[nodiscard]] std::string name() const override { return fmt::format("cpu:{}", backend_.name); }

  std::unique_ptr<Resource> make_buffer(std::span<const std::byte> contents) override {
    return std::make_unique<Borrowed>(contents.data());
  }
  std::unique_ptr<Resource> make_image(Size size, int channels) override {
    return std::make_unique<CpuImage>(size, channels);
  }
  std::unique_ptr<Resource> make_textures(std::span<const TextureRecipe> recipes) override {
    return build_textures(recipes, backend_, pool_);
  }
  std::unique_ptr<Resource> make_masks(std::span<const MaskRecipe> recipes) override {
    return build_masks(recipes, pool_);
  }
  std::unique_ptr<Resource> make_draw_lists(const Geometry& geometry) override {
    return std::make_unique<Borrowed>(&geometry);
  }
  std::unique_ptr<Resource> make_bvh(const Geometry& geometry, Buffer<vec4> /*vertices*/,
                                     const BvhOptions& options) override {
    return std::make_unique<OwnedBvh>(MovingBvh(geometry, options, pool_));
  }
  void update_bvh(std::unique_ptr<Resource>& bvh, const Geometry& geometry, Buffer<vec4> /*vertices*/,
                  const BvhOptions& /*options*/, bool may_refit) override {
    static_cast<OwnedBvh&>(*bvh).tree.update(geometry, may_refit, pool_);
  }

  Completion start(const Graph& graph, FrameStats& stats) override {
    execute_graph(graph, backend_, pool_, memory_, stats);
    return {};
  }

 private:
  ThreadPool& pool_;
  const Backend& backend_;
  ExecutorMemory memory_;
};

}  // namespace

const Backend& find_backend(std::string_view instruction_set) {
  for (const Backend* backend : supported_backends()) {
    if (instruction_set.empty() || backend->name == instruction_set) return *backend;
  }
  if (instruction_set.empty())
    fail(ErrorKind::kNoDevice, "this processor has none of the instruction sets that this build holds");
  fail(ErrorKind::kNoDevice, "there is no instruction set '{}' here; this processor and this build have {}",
       instruction_set, fmt::join(cpu_instruction_sets(), ", "));
}

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const Backend* backend : supported_backends()) names.emplace_back(backend->name);
  return names;
}

std::unique_ptr<Device> make_cpu_device(ThreadPool& pool, std::string_view instruction_set) {
  return std::make_unique<CpuDevice>(pool, find_backend(instruction_set));
}

}  // namespace svetlo
