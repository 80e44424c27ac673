// The readers of the mesh formats. docs/mesh-formats.md says what each reads.
#pragma once

#include <optional>
#include <string>

#include "core/thread_pool.h"
#include "io/assets.h"
#include "io/bytes.h"
#include "scene/model.h"

namespace svetlo::mesh {

struct Reading {
  SharedBytes bytes;
  std::string name;  // the file's stem, for what the file leaves unnamed
  const Assets& assets;
  ThreadPool& pool;
  Model model;
  std::optional<dvec3> declared_up;
};

void read_3mf(Reading& file);
void read_obj(Reading& file);
void read_off(Reading& file);
void read_ply(Reading& file);
void read_stl(Reading& file);

// Through Assimp.

void read_collada(Reading& file);
void read_fbx(Reading& file);

/// Whether a file that starts so is exactly as long as its count of triangles says.
bool is_binary_stl(Bytes start, size_t file_size);

}  // namespace svetlo::mesh
