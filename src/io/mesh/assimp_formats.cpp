// Assimp runs in a child process with limits, since a damaged file can make it crash, spin or ask for all the memory.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "core/fail.h"
#include "io/descriptor.h"
#include "io/mesh/assimp_scene.h"
#include "io/mesh/formats.h"
#include "io/mesh/soup.h"
#include "io/mesh/words.h"

namespace svetlo::mesh {
namespace {

/// Sends or receives a value. `move(address, bytes)` writes or reads them.
template <class Move, class T>
void transfer(const Move& move, T& value) {
  const auto each = [&](auto&... members) { (transfer(move, members), ...); };
  if constexpr (std::is_trivially_copyable_v<T>) {
    move(&value, sizeof(T));
  } else if constexpr (requires { value.data(); }) {
    size_t size = value.size();
    transfer(move, size);
    if constexpr (requires { value.resize(size); }) value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      move(value.data(), value.size() * sizeof(value[0]));
    } else {
      for (auto& element : value) transfer(move, element);
    }
  } else if constexpr (std::is_same_v<T, TextureMap>) {
    each(value.file, value.options);
  } else if constexpr (std::is_same_v<T, ClassicMaterial>) {
    each(value.name, value.factors, value.maps);
  } else if constexpr (std::is_same_v<T, AssimpScene::Mesh>) {
    each(value.positions, value.normals, value.uvs, value.colors, value.face_sizes, value.corners, value.material);
  } else if constexpr (std::is_same_v<T, AssimpScene::Node>) {
    each(value.name, value.world_from_node, value.meshes);
  } else if constexpr (std::is_same_v<T, AssimpScene::Texture>) {
    each(value.name, value.bytes);
  } else {
    each(value.meshes, value.nodes, value.materials, value.textures, value.warnings, value.up, value.error);
  }
}

/// Far more than any sound file needs: the arrays of an FBX file are compressed.
void limit_child(size_t file_bytes) {
  size_t held_pages = 0;
  std::ifstream("/proc/self/statm") >> held_pages;
  const auto limit = [](auto resource, rlim_t most) {
    const rlimit both{most, most};
    setrlimit(resource, &both);  // it fails only where the limit is lower already
  };
  limit(RLIMIT_AS, held_pages * sysconf(_SC_PAGESIZE) + (size_t{2} << 30) + 500 * file_bytes);
  limit(RLIMIT_CPU, 20 + file_bytes / 100'000);
  limit(RLIMIT_CORE, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/// Touching the heap 4 kB at a time would take longer than the parsing.
void put_heap_on_huge_pages(size_t file_bytes) {
  const size_t bytes = std::min(100 * file_bytes, size_t{1} << 30);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  std::vector<std::byte> heap;
  heap.reserve(bytes);
  advise_huge_pages(heap.data(), bytes);
}

/// The first byte stays 0 until all the rest is written.
[[noreturn]] void run_child(Bytes file, std::string_view extension, int answer) try {
  limit_child(file.size());
  put_heap_on_huge_pages(file.size());
  AssimpScene scene = import_with_assimp(file, extension);
  FILE* stream = fdopen(answer, "w");
  fputc(0, stream);
  transfer([&](const void* from, size_t bytes) { bytes == 0 || fwrite(from, bytes, 1, stream); }, scene);
  _exit(fflush(stream) == 0 && ferror(stream) == 0 && pwrite(answer, "\1", 1, 0) == 1 ? 0 : 1);
} catch (...) {
  _exit(1);
}

AssimpScene import_apart(Bytes file, std::string_view extension) try {
  load_assimp();
  const Descriptor answer(memfd_create("svetlo-import", MFD_CLOEXEC));
  const pid_t child = checked(fork());
  if (child == 0) run_child(file, extension, answer.get());
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }

  const std::unique_ptr<FILE, int (*)(FILE*)> stream(fdopen(checked(dup(answer.get())), "r"), fclose);
  if (!stream) throw std::bad_alloc();
  const auto reject = [] {
    fail(ErrorKind::kBadInput, "it is damaged: Assimp crashed on it, or ran out of time or memory");
  };
  if (fseek(stream.get(), 0, SEEK_SET) != 0 || fgetc(stream.get()) != 1) reject();
  AssimpScene scene;
  transfer(
      [&](void* to, size_t bytes) {
        if (bytes > 0 && fread(to, bytes, 1, stream.get()) != 1) reject();
      },
      scene);
  if (!scene.error.empty()) fail(ErrorKind::kBadInput, "{}", scene.error);
  return scene;
} catch (const std::system_error& error) {
  fail(ErrorKind::kLimit, "cannot start a process for Assimp: {}", error.code().message());
}

void check(bool is_sound, std::string_view fault) {
  if (!is_sound) fail(ErrorKind::kBadInput, "{}", fault);
}

Soup make_soup(AssimpScene::Mesh mesh, const dvec3& origin) {
  const size_t count = mesh.positions.size();
  check(std::ranges::all_of(mesh.corners, [&](uint32_t vertex) { return vertex < count; }),
        "a face refers to a vertex that is not there");
  Soup soup{origin,
            {.positions = std::move(mesh.positions),
             .normals = std::move(mesh.normals),
             .uvs = std::move(mesh.uvs),
             .colors = std::move(mesh.colors)}};
  for (vec3& position : soup.vertices.positions) position -= vec3(origin);
  std::vector<vec4>& colors = soup.vertices.colors;
  // Modellers leave a layer of black that nobody painted, and use alpha for their own ends.
  if (std::ranges::all_of(colors, [](const vec4& color) { return vec3(color) == vec3(0); })) colors.clear();
  for (vec4& color : colors) color = {is_finite(color) ? glm::clamp(vec3(color), 0.0F, 1.0F) : vec3(0), 1};
  soup.elements.runs.push_back({.material = mesh.material, .smoothing = kFaceted});
  if (std::ranges::all_of(mesh.face_sizes, [](uint32_t size) { return size == 3; })) {
    soup.elements.triangles = std::move(mesh.corners);
    return soup;
  }
  const uint32_t* corners = mesh.corners.data();
  for (const uint32_t size : mesh.face_sizes) {
    soup.elements.add_face(size, [&](size_t i) { return corners[i]; });
    corners += size;
  }
  return soup;
}

std::vector<Material> make_materials(const AssimpScene& scene, Reading& file) {
  MaterialMaker maker(file.assets, file.model);
  for (const AssimpScene::Texture& texture : scene.textures) {
    Block block = allocate_block(texture.bytes.size());
    std::ranges::copy(bytes_of(texture.bytes), block.get());
    maker.embed(texture.name, {std::move(block), texture.bytes.size()});
  }
  std::vector<Material> materials;
  materials.reserve(scene.materials.size());
  for (const ClassicMaterial& material : scene.materials) materials.push_back(maker.make(material));
  return materials;
}

dvec3 nearest_axis(const dvec3& direction) {
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(direction[axis]) > glm::length(direction) * 0.9) return dmat3(direction[axis] < 0 ? -1 : 1)[axis];
  }
  return Model().up;
}

void read_with_assimp(Reading& file, std::string_view extension) {
  AssimpScene scene = import_apart(file.bytes.span(), extension);
  Model& model = file.model;
  model.warnings = std::move(scene.warnings);
  file.declared_up = nearest_axis(scene.up);
  ModelBuilder builder(model, make_materials(scene, file), file.pool);

  std::vector<Box> boxes(scene.meshes.size());
  for (size_t index = 0; index < boxes.size(); ++index) {
    check(scene.meshes[index].material < scene.materials.size(), "a mesh refers to a material that is not there");
    for (const vec3& position : scene.meshes[index].positions) {
      if (is_finite(position)) boxes[index].add(position);
    }
  }
  DBox bounds;
  std::vector<uint32_t> uses(scene.meshes.size());
  std::map<std::vector<uint32_t>, std::optional<std::pair<uint32_t, dvec3>>> made;  // a mesh and its origin
  for (AssimpScene::Node& node : scene.nodes) {
    for (int column = 0; column < 4; ++column) {
      check(is_finite(node.world_from_node[column]), fmt::format("the transform of '{}' is not finite", node.name));
      node.world_from_node[column].w = column == 3 ? 1 : 0;
    }
    const bool is_new = made.try_emplace(node.meshes).second;
    for (const uint32_t index : node.meshes) {
      check(index < scene.meshes.size(), "a node refers to a mesh that is not there");
      bounds.add(transform_box(node.world_from_node, boxes[index]));
      uses[index] += is_new ? 1 : 0;
    }
  }

  for (const AssimpScene::Node& node : scene.nodes) {
    const std::string& name = node.name.empty() || node.name.starts_with('<') ? file.name : node.name;
    auto& placed = made[node.meshes];
    if (!placed) {
      const std::vector<vec3>& points = scene.meshes[node.meshes.at(0)].positions;
      placed = {model.meshes.size(), choose_origin(points.size(), [&](size_t i) { return points[i]; })};
      const double scale = std::cbrt(std::abs(glm::determinant(node.world_from_node)));
      const double size = scale > 0 && !bounds.empty() ? glm::length(bounds.extent()) / scale : 0;
      Mesh& mesh = model.meshes.emplace_back(Mesh{name});
      for (const uint32_t index : node.meshes) {
        AssimpScene::Mesh source = --uses[index] == 0 ? std::move(scene.meshes[index]) : scene.meshes[index];
        auto objects = builder.make_primitives(make_soup(std::move(source), placed->second), size);
        std::ranges::move(objects[0], std::back_inserter(mesh.primitives));
      }
    }
    if (model.meshes[placed->first].primitives.empty()) continue;
    dmat4 world_from_mesh = node.world_from_node;
    world_from_mesh[3] = node.world_from_node * dvec4(placed->second, 1);
    model.instances.push_back({.name = name, .mesh = placed->first, .world_from_mesh = world_from_mesh});
  }
}

}  // namespace

void read_collada(Reading& file) {
  file.bytes = unmarked(file.bytes);
  read_with_assimp(file, ".dae");
}
void read_fbx(Reading& file) { read_with_assimp(file, ".fbx"); }

}  // namespace svetlo::mesh
