#include "vulkan/acceleration.h"

#include <cstring>
#include <deque>

#include "core/fail.h"
#include "geometry/exact_shapes.h"
#include "vulkan/shaders/params.h"

namespace svetlo::vulkan {
namespace {

static_assert(kSecondaryRayMask == kSecondaryRays);

// Structures are built and compacted in batches of about this size, which bounds the peak of memory and the length of
// a submission.
constexpr uint64_t kBatchBytes = 256 << 20;
// An instance's custom index holds a part.
constexpr size_t kMaxParts = (1 << 24) - 1;
// A deformed mesh is built again once its looseness has changed by this factor, and always if it has too few clusters
// to tell.
constexpr double kMaxDecay = 1.3;
constexpr uint32_t kFewestRefittedVertices = 1024;

struct Structure {
  SharedSlice storage;
  Owned<VkAccelerationStructureKHR> handle;
  uint64_t address = 0;
};

struct Recipe {
  VkAccelerationStructureTypeKHR type = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR;
  VkBuildAccelerationStructureFlagsKHR flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR;
  std::vector<VkAccelerationStructureGeometryKHR> geometries;
  std::vector<VkAccelerationStructureBuildRangeInfoKHR> ranges;

  void add(VkGeometryTypeKHR kind, const VkAccelerationStructureGeometryDataKHR& data, uint32_t count, bool is_opaque) {
    // A translucent triangle must dim a ray only once.
    geometries.push_back(
        {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, nullptr, kind, data,
         is_opaque ? VK_GEOMETRY_OPAQUE_BIT_KHR : VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR});
    ranges.push_back({count});
  }
};

bool is_opaque(const Part& part) {
  return (part.flags & (kPartMasked | kPartBlended | kPartGlass | kPartHasTwins)) == 0;
}

// A driver's tree cannot be looked into, so its decay is judged by the same measure over runs of clusters: the area of
// their boxes over that of the whole.
double looseness(const Geometry& geometry, const DeformedMesh& mesh) {
  const auto half_area = [](const Box& box) {
    const dvec3 size = box.extent();
    return box.empty() ? 0 : size.x * (size.y + size.z) + size.y * size.z;
  };
  std::vector<Box> boxes;
  for (const Shape& shape : std::span(geometry.shapes).subspan(mesh.shapes.first, mesh.shapes.count))
    std::ranges::transform(geometry.clusters_of(shape), std::back_inserter(boxes), box_of);
  double area = 0;
  while (boxes.size() > 1) {
    std::vector<Box> parents(divide_up<size_t>(boxes.size(), 4));
    for (size_t index = 0; index < boxes.size(); ++index) {
      area += half_area(boxes[index]);
      parents[index / 4].add(boxes[index]);
    }
    boxes = std::move(parents);
  }
  return 1 + area / std::max(half_area(boxes.at(0)), 1e-300);
}

class Acceleration final : public Resource {
 public:
  Acceleration(Context& context, const Geometry& geometry, Buffer<vec4> vertices, const BvhOptions& options)
      : context_(context),
        gpu_(*context.gpu),
        geometry_(geometry),
        vertices_(std::bit_cast<uint64_t>(vertices)),
        shape_flags_(options.has_exact_shapes ? kPartShapes : 0) {}
  Acceleration(const Acceleration&) = delete;
  Acceleration& operator=(const Acceleration&) = delete;

  ~Acceleration() override {
    const std::scoped_lock lock(context_.mutex);
    context_.work.keep(std::move(kept_));
    context_.work.keep(std::move(posed_));
  }

  [[nodiscard]] const void* address() const override { return &summary_; }

  void build() {
    const std::scoped_lock lock(context_.mutex);
    upload_triangles();
    for (uint32_t index = 0; index < geometry_.instances.size(); ++index) {
      const PlacedMesh& instance = geometry_.instances[index];
      if (instance.moves) add_mover(index);
      if (!instance.moves && instance.is_visible) place(instance);
    }
    while (kept_->bottom.size() < recipes_.size()) build_bottom_batch();
    for (VkAccelerationStructureInstanceKHR& instance : instances_)
      instance.accelerationStructureReference = kept_->bottom[instance.accelerationStructureReference].address;
    still_count_ = instances_.size();
    recipes_.clear();
    update(false);
    context_.work.finish();
    inputs_.clear();
    if (movers_.empty()) instances_ = {};
  }

  // Whatever can fail comes before the commands that use it are recorded.
  void update(bool may_refit) {
    const std::scoped_lock lock(context_.mutex);
    const bool must_rebuild = !may_refit && std::ranges::any_of(kept_->bending, &Bending::is_refitted);
    if ((version_ && movers_.empty()) || (version_ == geometry_.version && !must_rebuild)) return;
    const size_t lasting_inputs = inputs_.size();
    const auto posed = std::make_shared<Posed>();
    Batch bottom;
    for (Bending& mesh : kept_->bending) follow(mesh, may_refit, bottom);
    std::deque<Recipe> flat;
    instances_.resize(still_count_);
    for (const Mover& mover : movers_) {
      const PlacedMesh& instance = geometry_.instances[mover.instance];
      if (!instance.is_visible) continue;
      if (is_invertible(instance.render_from_mesh)) {
        const Structure& mesh =
            geometry_.bends(instance) ? kept_->bending[mover.bottom].structure : kept_->bottom[mover.bottom];
        add_instance(mesh.address, instance.render_from_mesh, instance.parts.first, instance.ray_mask, kHitTriangles);
      } else if (is_flattened(instance.render_from_mesh)) {
        const Structure& own = posed->flat.emplace_back(add_to(bottom, flat.emplace_back(mesh_recipe(instance, true))));
        add_instance(own.address, dmat4(1), instance.parts.first, instance.ray_mask, kHitTriangles);
      }
    }
    Recipe recipe{VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, 0};
    recipe.add(VK_GEOMETRY_TYPE_INSTANCES_KHR,
               {.instances = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                              .data = {input(instances_)}}},
               instances_.size(), false);
    recipe.geometries[0].flags = 0;
    Batch top;
    posed->top = add_to(top, recipe);

    if (!bottom.builds.empty()) record(bottom);
    record(top);
    for (const std::span used :
         {std::span(bottom.scratch), std::span(top.scratch), std::span(inputs_).subspan(lasting_inputs)}) {
      for (const SharedSlice& slice : used) context_.work.keep(slice);
    }
    inputs_.resize(lasting_inputs);
    context_.work.keep(std::exchange(posed_, posed));
    summary_ = {posed->top.handle.get(), std::bit_cast<Buffer<uint>>(kept_->first_triangles->region.address)};
    version_ = geometry_.version;
  }

 private:
  // A deformed mesh's bottom level, which is built and updated in place.
  struct Bending {
    const DeformedMesh* mesh;
    Recipe recipe;
    SharedSlice indices;
    Structure structure;
    std::optional<uint64_t> version;
    double built_looseness = 0;
    bool is_refitted = false;
  };

  // Commands in flight may use these two.
  struct Kept {
    std::vector<Structure> bottom;
    std::vector<Bending> bending;
    SharedSlice first_triangles;
  };
  struct Posed {
    std::vector<Structure> flat;
    Structure top;
  };

  struct Mover {
    uint32_t instance;
    size_t bottom;  // among those that bend, or those that do not
  };

  struct Batch {
    std::vector<VkAccelerationStructureBuildGeometryInfoKHR> builds;
    std::vector<const VkAccelerationStructureBuildRangeInfoKHR*> ranges;
    std::vector<SharedSlice> scratch;
    uint64_t bytes = 0;
  };

  template <class Item>
  uint64_t input(const std::vector<Item>& items) {
    return inputs_.emplace_back(context_.upload(std::as_bytes(std::span(items))))->region.address;
  }

  [[nodiscard]] Range triangles_of(uint32_t part) const {
    return geometry_.shapes[geometry_.part_shapes[part]].triangles;
  }

  void upload_triangles() {
    indices_ = input(std::vector<glm::uvec3>(geometry_.triangles.span().begin(), geometry_.triangles.span().end()));
    std::vector<uint32_t> firsts(geometry_.parts.size());
    for (uint32_t part = 0; part < firsts.size(); ++part) firsts[part] = triangles_of(part).first;
    kept_->first_triangles = context_.upload(std::as_bytes(std::span(firsts)));
  }

  void place(const PlacedMesh& instance) {
    // Vulkan takes rays into an instance's space, so a flattened one needs a structure of its own, in render space.
    const bool is_flat = !is_invertible(instance.render_from_mesh);
    bool has_triangles = false;
    for (uint32_t part = instance.parts.first; part < instance.parts.end(); ++part) {
      const uint32_t shape = geometry_.parts[part].flags & shape_flags_;
      has_triangles = has_triangles || (shape == 0 && triangles_of(part).count > 0);
      if (shape == 0 || is_flat) continue;
      const auto [known, is_new] = shapes_.try_emplace({shape, is_opaque(geometry_.parts[part])}, recipes_.size());
      if (is_new) add_shape(shape, is_opaque(geometry_.parts[part]));
      add_instance(known->second, instance.render_from_mesh, part, instance.ray_mask, kHitShapes);
    }
    if (!has_triangles) return;
    const size_t recipe = is_flat ? recipes_.size() : meshes_.try_emplace(instance.mesh, recipes_.size()).first->second;
    if (recipe == recipes_.size()) recipes_.push_back(mesh_recipe(instance, is_flat));
    add_instance(recipe, is_flat ? dmat4(1) : instance.render_from_mesh, instance.parts.first, instance.ray_mask,
                 kHitTriangles);
  }

  // Until the bottom levels are built, `bottom` is a place in `recipes_`.
  void add_instance(uint64_t bottom, const dmat4& transform, uint32_t first_part, uint8_t mask, HitGroup group) {
    VkAccelerationStructureInstanceKHR& instance = instances_.emplace_back();
    const glm::mat4 rows = glm::transpose(transform);
    std::memcpy(&instance.transform, &rows, sizeof instance.transform);
    instance.instanceCustomIndex = first_part;
    instance.mask = mask;
    instance.instanceShaderBindingTableRecordOffset = group;
    instance.accelerationStructureReference = bottom;
  }

  void add_shape(uint32_t shape, bool opaque) {
    // The margin gives a plane some thickness, and covers the rounding of a ray on its way into the shape's space.
    constexpr double kMargin = 1e-3;
    const DBox box = shape_bounds(shape, dmat4(1));
    recipes_.emplace_back().add(VK_GEOMETRY_TYPE_AABBS_KHR,
                                {.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                                           nullptr,
                                           {input(std::vector<vec3>{box.min - kMargin, box.max + kMargin})},
                                           sizeof(VkAabbPositionsKHR)}},
                                1, opaque);
  }

  void add_mover(uint32_t index) {
    const PlacedMesh& instance = geometry_.instances[index];
    if (instance.parts.count == 0) return;
    const bool bends = geometry_.bends(instance);
    const auto [known, is_new] = meshes_.try_emplace(instance.mesh, bends ? kept_->bending.size() : recipes_.size());
    movers_.push_back({index, known->second});
    if (!is_new) return;
    if (!bends) return recipes_.push_back(mesh_recipe(instance, false));
    // Only the indices of meshes that bend outlast the first build.
    const uint32_t first = triangles_of(instance.parts.first).first;
    const std::span triangles =
        geometry_.triangles.span().subspan(first, triangles_of(instance.parts.end() - 1).end() - first);
    const uint64_t indices = input(std::vector<glm::uvec3>(triangles.begin(), triangles.end()));
    Bending& mesh = kept_->bending.emplace_back(
        Bending{&geometry_.deformed[*instance.deformed], mesh_recipe(instance, false), inputs_.back()});
    mesh.recipe.flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR;
    for (VkAccelerationStructureGeometryKHR& part : mesh.recipe.geometries)
      part.geometry.triangles.indexData.deviceAddress += indices - (indices_ + sizeof(glm::uvec3) * first);
  }

  void follow(Bending& bending, bool may_refit, Batch& batch) {
    if (bending.version == bending.mesh->version && (may_refit || !bending.is_refitted)) return;
    const double now = looseness(geometry_, *bending.mesh);
    bending.is_refitted = may_refit && bending.version && bending.mesh->vertices.count >= kFewestRefittedVertices &&
                          now <= kMaxDecay * bending.built_looseness && bending.built_looseness <= kMaxDecay * now;
    if (!bending.is_refitted) bending.built_looseness = now;
    add_to(batch, bending.recipe, bending.structure, bending.is_refitted);
    bending.version = bending.mesh->version;
  }

  Recipe mesh_recipe(const PlacedMesh& instance, bool is_flat) {
    Recipe recipe;
    for (uint32_t part = instance.parts.first; part < instance.parts.end(); ++part) {
      const Range triangles = (geometry_.parts[part].flags & shape_flags_) == 0 ? triangles_of(part) : Range();
      VkAccelerationStructureGeometryTrianglesDataKHR data{
          .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
          .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
          .vertexData = {vertices_},
          .vertexStride = 2 * sizeof(vec4),
          .maxVertex = static_cast<uint32_t>(geometry_.vertices.size() / 2 - 1),
          .indexType = VK_INDEX_TYPE_UINT32,
          .indexData = {indices_ + sizeof(glm::uvec3) * triangles.first}};
      if (is_flat && triangles.count > 0) {
        std::vector<vec3> corners(size_t{3} * triangles.count);
        for (uint32_t i = 0; i < corners.size(); ++i)
          corners[i] = transform_point(instance.render_from_mesh, geometry_.corner(triangles.first + i / 3, i % 3));
        data = {data.sType,
                nullptr,
                data.vertexFormat,
                {input(corners)},
                sizeof(vec3),
                3 * triangles.count - 1,
                VK_INDEX_TYPE_NONE_KHR};
      }
      recipe.add(VK_GEOMETRY_TYPE_TRIANGLES_KHR, {.triangles = data}, triangles.count,
                 is_opaque(geometry_.parts[part]));
    }
    return recipe;
  }

  Structure make_structure(VkAccelerationStructureTypeKHR type, uint64_t bytes) {
    const SharedSlice storage = gpu_.memory.allocate(MemoryKind::kDevice, bytes);
    Structure structure{storage,
                        create(gpu_.device(), vkCreateAccelerationStructureKHR, vkDestroyAccelerationStructureKHR,
                               {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, nullptr, 0, storage->buffer,
                                storage->offset, bytes, type},
                               "making an acceleration structure")};
    const VkAccelerationStructureDeviceAddressInfoKHR info{
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr, structure.handle.get()};
    structure.address = vkGetAccelerationStructureDeviceAddressKHR(gpu_.device(), &info);
    return structure;
  }

  Structure add_to(Batch& batch, const Recipe& recipe) {
    Structure structure;
    add_to(batch, recipe, structure, false);
    return structure;
  }

  // Makes the structure if there is none yet. A GPU builds so fast that the best tree is always worth its time.
  void add_to(Batch& batch, const Recipe& recipe, Structure& structure, bool is_update) {
    VkAccelerationStructureBuildGeometryInfoKHR build{
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = recipe.type,
        .flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR | recipe.flags,
        .mode = is_update ? VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR
                          : VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR,
        .geometryCount = static_cast<uint32_t>(recipe.geometries.size()),
        .pGeometries = recipe.geometries.data()};
    std::vector<uint32_t> counts(recipe.ranges.size());
    std::ranges::transform(recipe.ranges, counts.begin(), &VkAccelerationStructureBuildRangeInfoKHR::primitiveCount);
    VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    vkGetAccelerationStructureBuildSizesKHR(gpu_.device(), VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &build,
                                            counts.data(), &sizes);
    if (!structure.handle) structure = make_structure(recipe.type, sizes.accelerationStructureSize);
    if (is_update) build.srcAccelerationStructure = structure.handle.get();
    build.dstAccelerationStructure = structure.handle.get();
    build.scratchData.deviceAddress =
        batch.scratch
            .emplace_back(
                gpu_.memory.allocate(MemoryKind::kDevice, is_update ? sizes.updateScratchSize : sizes.buildScratchSize))
            ->region.address;
    batch.builds.push_back(build);
    batch.ranges.push_back(recipe.ranges.data());
    batch.bytes += sizes.accelerationStructureSize + sizes.buildScratchSize;
  }

  VkCommandBuffer record(const Batch& batch) {
    VkCommandBuffer commands = context_.work.commands();
    full_barrier(commands);
    vkCmdBuildAccelerationStructuresKHR(commands, batch.builds.size(), batch.builds.data(), batch.ranges.data());
    full_barrier(commands);
    return commands;
  }

  // Whatever can fail comes before the commands that use it are recorded.
  void build_bottom_batch() {
    Batch batch;
    std::vector<Structure> loose;
    std::vector<VkAccelerationStructureKHR> handles;
    for (size_t next = kept_->bottom.size(); next < recipes_.size() && batch.bytes < kBatchBytes; ++next)
      handles.push_back(loose.emplace_back(add_to(batch, recipes_[next])).handle.get());
    const auto count = static_cast<uint32_t>(handles.size());
    constexpr VkQueryType kQuery = VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR;
    const auto queries =
        create(gpu_.device(), vkCreateQueryPool, vkDestroyQueryPool,
               {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, kQuery, count}, "making queries");
    vkCmdResetQueryPool(context_.work.commands(), queries.get(), 0, count);
    vkCmdWriteAccelerationStructuresPropertiesKHR(record(batch), count, handles.data(), kQuery, queries.get(), 0);
    context_.work.finish();

    std::vector<uint64_t> sizes(count);
    check(vkGetQueryPoolResults(gpu_.device(), queries.get(), 0, count, 8 * sizes.size(), sizes.data(), 8,
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "building acceleration structures");
    const size_t first = kept_->bottom.size();
    for (const uint64_t size : sizes)
      kept_->bottom.push_back(make_structure(VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, size));
    for (size_t index = 0; index < count; ++index) {
      const VkCopyAccelerationStructureInfoKHR copy{VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR, nullptr,
                                                    handles[index], kept_->bottom[first + index].handle.get(),
                                                    VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR};
      vkCmdCopyAccelerationStructureKHR(context_.work.commands(), &copy);
    }
    context_.work.finish();
  }

  Context& context_;
  Gpu& gpu_;
  const Geometry& geometry_;
  uint64_t vertices_;
  uint32_t shape_flags_;
  uint64_t indices_ = 0;
  std::vector<SharedSlice> inputs_;
  std::vector<Recipe> recipes_;
  std::map<uint32_t, size_t> meshes_;
  std::map<std::pair<uint32_t, bool>, size_t> shapes_;
  std::vector<VkAccelerationStructureInstanceKHR> instances_;
  size_t still_count_ = 0;  // of the instances; those that move follow
  std::vector<Mover> movers_;
  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
  std::shared_ptr<Posed> posed_;
  std::optional<uint64_t> version_;
  TopLevel summary_{};
};

}  // namespace

std::unique_ptr<Resource> make_acceleration(Context& context, const Geometry& geometry, Buffer<vec4> vertices,
                                            const BvhOptions& options) {
  const DeviceInfo& info = context.gpu->info;
  if (!info.traces_rays) {
    fail(ErrorKind::kNoDevice,
         "{} ({}) lacks VK_KHR_ray_tracing_pipeline, so it renders only labels, and the hybrid pipeline with "
         "shadows, gi, reflections and ao all off",
         info.name, info.description);
  }
  if (geometry.parts.size() > kMaxParts)
    fail(ErrorKind::kLimit, "the scene's instances have {} primitives; on a GPU the limit is {}", geometry.parts.size(),
         kMaxParts);
  auto acceleration = std::make_unique<Acceleration>(context, geometry, vertices, options);
  acceleration->build();
  return acceleration;
}

void update_acceleration(Resource& acceleration, bool may_refit) {
  static_cast<Acceleration&>(acceleration).update(may_refit);
}

}  // namespace svetlo::vulkan
