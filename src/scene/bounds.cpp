#include "scene/bounds.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "scene/pose.h"
#include "scene/transforms.h"

namespace svetlo {
namespace {

// Triangles that follow each other in a file are near each other, so a run's box rules out most runs.
constexpr size_t kRunIndices = size_t{3} * 128;

// A clip is looked at until about this many vertices have been posed, within these numbers of moments.
constexpr size_t kPosedVertices = 4'000'000;
constexpr size_t kVerticesPerInstance = 16;
constexpr size_t kFewestMoments = 9;
constexpr size_t kMostMoments = 257;

using MeshKey = std::pair<uint32_t, std::optional<uint32_t>>;  // a mesh and its deformation

struct Run {
  const vec3* positions;
  std::span<const uint32_t> indices;
  Box box;
};

struct MeshRuns {
  std::vector<std::vector<vec3>> deformed;  // for each primitive
  std::vector<Run> runs;
  Box box;
};

void deform_all(const Primitive& primitive, const Deformation& deformation, ThreadPool& pool,
                std::vector<vec3>& positions) {
  positions.resize(primitive.positions.size());
  pool.for_ranges(positions.size(), VertexRun::kLength, [&](size_t begin, size_t end) {
    VertexRun run;
    deform_positions(primitive, deformation, {static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin)}, run);
    std::copy_n(run.positions.begin(), end - begin, &positions[begin]);
  });
}

void split_into_runs(const Mesh& mesh, const Deformation* deformation, ThreadPool& pool, MeshRuns& result) {
  result.runs.clear();
  result.deformed.resize(deformation != nullptr ? mesh.primitives.size() : 0);
  for (size_t index = 0; index < mesh.primitives.size(); ++index) {
    const Primitive& primitive = mesh.primitives[index];
    if (deformation != nullptr) deform_all(primitive, *deformation, pool, result.deformed[index]);
    for (size_t first = 0; first < primitive.indices.size(); first += kRunIndices) {
      result.runs.push_back(
          {(deformation != nullptr ? result.deformed[index] : primitive.positions).data(),
           std::span(primitive.indices).subspan(first, std::min(kRunIndices, primitive.indices.size() - first))});
    }
  }
  pool.for_ranges(result.runs.size(), 256, [&](size_t begin, size_t end) {
    for (Run& run : std::span(result.runs).subspan(begin, end - begin)) {
      for (const uint32_t index : run.indices) run.box.add(run.positions[index]);
    }
  });
  result.box = {};
  for (const Run& run : result.runs) result.box.add(run.box);
}

double support(const Box& box, const dvec3& direction) {
  return glm::dot(direction, dvec3(glm::mix(box.min, box.max, glm::greaterThan(direction, dvec3(0)))));
}

// Positive from behind. Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle", 1983.
double solid_angle(const dmat3& corners) {
  double cosine = 1;
  for (int i = 0; i < 3; ++i) cosine += glm::dot(corners[i], corners[(i + 1) % 3]);
  return 2 * std::atan2(glm::determinant(corners), cosine);
}

// Widens planes to enclose a pose at one time after another.
class Enclosure {
 public:
  Enclosure(const Model& model, std::optional<size_t> clip, std::span<const dvec3> directions, ThreadPool& pool)
      : pose_(model, clip), directions_(directions), pool_(pool), reach_(directions.size(), -kInfinity) {
    std::map<MeshKey, uint32_t> places;
    for (uint32_t index = 0; index < model.instances.size(); ++index) {
      if (model.instances[index].is_endless) continue;
      const PosedInstance& instance = pose_.instances()[index];
      const auto [entry, is_new] =
          places.try_emplace({model.instances[index].mesh, instance.deformation}, keys_.size());
      if (is_new) keys_.push_back(entry->first);
      if (is_new && instance.deformation && pose_.varies(*instance.deformation)) bending_.push_back(entry->second);
      (instance.moves ? moving_ : still_).push_back({index, entry->second});
    }
    meshes_.resize(keys_.size());
  }

  std::vector<double> find() && {
    pool_.for_each(meshes_.size(), [&](size_t index) { split(index); });
    enclose(still_);
    enclose(moving_);
    if (moving_.empty()) return std::move(reach_);
    for (const double time : choose_moments()) {
      pose_.seek(time);
      pool_.for_each(bending_.size(), [&](size_t index) { split(bending_[index]); });
      enclose(moving_);
    }
    return std::move(reach_);
  }

 private:
  struct Use {
    uint32_t instance;
    uint32_t mesh;
  };

  void split(size_t index) {
    const auto& [mesh, deformation] = keys_[index];
    split_into_runs(pose_.model().meshes[mesh], deformation ? &pose_.deformations()[*deformation] : nullptr, pool_,
                    meshes_[index]);
  }

  // The keys, where extremes usually lie, and even steps between them.
  [[nodiscard]] std::vector<double> choose_moments() const {
    size_t vertices = kVerticesPerInstance * moving_.size();
    for (const uint32_t mesh : bending_) {
      for (const std::vector<vec3>& positions : meshes_[mesh].deformed) vertices += positions.size();
    }
    const size_t count = std::clamp(kPosedVertices / vertices, kFewestMoments, kMostMoments);
    const std::vector<float> keys = pose_.key_times();
    std::vector<double> moments(keys.begin(), keys.size() <= count ? keys.end() : keys.begin());
    const size_t steps = std::max(count - moments.size(), kFewestMoments) - 1;
    for (size_t step = 0; step <= steps; ++step)
      moments.push_back(
          std::lerp(double{keys.front()}, double{keys.back()}, static_cast<double>(step) / static_cast<double>(steps)));
    std::ranges::sort(moments);
    moments.erase(std::unique(moments.begin(), moments.end()), moments.end());
    return moments;
  }

  void enclose(std::span<const Use> uses) {
    pool_.for_each(directions_.size(), [&](size_t index) {
      double best = reach_[index];
      for (const Use& use : uses) {
        const PosedInstance& instance = pose_.instances()[use.instance];
        const MeshRuns& mesh = meshes_[use.mesh];
        const dvec4 plane = dvec4(directions_[index], 0) * instance.world_from_mesh;
        const dvec3 direction(plane);
        if (!instance.is_visible || mesh.box.empty() || support(mesh.box, direction) + plane.w <= best) continue;
        for (const Run& run : mesh.runs) {
          if (support(run.box, direction) + plane.w <= best) continue;
          for (const uint32_t vertex : run.indices)
            best = std::max(best, glm::dot(direction, dvec3(run.positions[vertex])) + plane.w);
        }
      }
      reach_[index] = best;
    });
  }

  Pose pose_;
  std::span<const dvec3> directions_;
  ThreadPool& pool_;
  std::vector<double> reach_;
  std::vector<MeshKey> keys_;
  std::vector<MeshRuns> meshes_;
  std::vector<uint32_t> bending_;
  std::vector<Use> still_;
  std::vector<Use> moving_;
};

}  // namespace

std::vector<double> model_support(const Model& model, std::span<const dvec3> directions, ThreadPool& pool,
                                  std::optional<size_t> clip) {
  return Enclosure(model, clip, directions, pool).find();
}

DBox model_bounds(const Model& model, ThreadPool& pool, std::optional<size_t> clip) {
  const std::array<dvec3, 6> axes{{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const std::vector<double> reach = model_support(model, axes, pool, clip);
  return {0.0 - dvec3(reach[0], reach[1], reach[2]), {reach[3], reach[4], reach[5]}};  // negation would give -0
}

// The winding number of Jacobson et al., "Robust Inside-Outside Segmentation", 2013, which holes do not upset.
bool is_solid_at(const Model& model, const dvec3& point, ThreadPool& pool) {
  const Pose pose(model);
  std::map<MeshKey, MeshRuns> meshes;
  double angle = 0;
  for (size_t index = 0; index < model.instances.size(); ++index) {
    const PosedInstance& instance = pose.instances()[index];
    if (!instance.is_visible || model.instances[index].is_endless) continue;
    const auto [entry, is_new] = meshes.try_emplace({model.instances[index].mesh, instance.deformation});
    if (is_new) {
      split_into_runs(model.meshes[entry->first.first],
                      instance.deformation ? &pose.deformations()[*instance.deformation] : nullptr, pool,
                      entry->second);
    }
    // What is far away for its size counts for little, and for nothing if it is closed.
    const DBox box = transform_box(instance.world_from_mesh, entry->second.box);
    if (box.empty() || glm::distance(box.centre(), point) > 2 * glm::length(box.extent())) continue;
    const double winding = glm::determinant(instance.world_from_mesh) < 0 ? -1 : 1;
    for (const Run& run : entry->second.runs) {
      const auto towards = [&](size_t corner) {
        return direction_of(transform_point(instance.world_from_mesh, run.positions[run.indices[corner]]) - point)
            .value_or(dvec3(0));
      };
      for (size_t i = 0; i < run.indices.size(); i += 3)
        angle += winding * solid_angle({towards(i), towards(i + 1), towards(i + 2)});
    }
  }
  return angle > 2 * kPi;
}

}  // namespace svetlo
