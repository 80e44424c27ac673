#pragma once

#include "io/model_file.h"
#include "support.h"

namespace svetlo {

using testing::SizeIs;

/// A triangle's corner, in the file's coordinates.
struct Corner {
  dvec3 position;
  vec3 normal;
  vec2 uv;
  vec4 color;
  bool operator==(const Corner&) const = default;
};

inline void append_corners(const Primitive& primitive, const dmat4& transform, std::vector<Corner>& corners) {
  const auto value = [](const auto& values, uint32_t vertex) {
    return values.empty() ? typename std::decay_t<decltype(values)>::value_type(0) : values.at(vertex);
  };
  for (const uint32_t i : primitive.indices) {
    corners.push_back({transform_point(transform, primitive.positions.at(i)), value(primitive.normals, i),
                       value(primitive.uvs[0], i), value(primitive.colors, i)});
  }
}

inline std::vector<Corner> corners_of(const Model& model) {
  std::vector<Corner> corners;
  for (const Instance& instance : model.instances) {
    for (const Primitive& primitive : model.meshes.at(instance.mesh).primitives) {
      EXPECT_LT(primitive.material, model.materials.size());
      append_corners(primitive, instance.world_from_mesh, corners);
    }
  }
  return corners;
}

inline dvec3 area_at(std::span<const Corner> corners, size_t i) {
  return glm::cross(corners[i + 1].position - corners[i].position, corners[i + 2].position - corners[i].position) / 2.0;
}

inline double area_of(std::span<const Corner> corners) {
  double area = 0;
  for (size_t i = 0; i < corners.size(); i += 3) area += glm::length(area_at(corners, i));
  return area;
}

inline std::vector<std::string> names_of(const Model& model) {
  std::vector<std::string> names;
  names.reserve(model.instances.size());
  for (const Instance& instance : model.instances) names.push_back(instance.name);
  return names;
}

class MeshTest : public FolderTest {
 protected:
  Model read(const std::string& name, std::string_view contents) {
    return read_model(put(name, contents), options, pool);
  }
  std::vector<Corner> corners(const std::string& name, std::string_view contents) {
    return corners_of(read(name, contents));
  }
  void expect_refusal(const std::string& name, std::string_view contents, std::string_view words) {
    expect_error([&] { read(name, contents); }, ErrorKind::kBadInput, words);
  }
  void expect_robust(const std::string& name, const std::string& contents, int rounds = 400) {
    expect_survives_mutation(contents, rounds, [&](const std::string& mutant) {
      for (const Corner& corner : corners(name, mutant)) {
        EXPECT_TRUE(std::isfinite(glm::length(corner.position) + glm::length(corner.normal) +
                                  glm::length(dvec2(corner.uv)) + glm::length(corner.color)));
      }
    });
  }

  LoadOptions options;
  ThreadPool pool{3};
};

}  // namespace svetlo
