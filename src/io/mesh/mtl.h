#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "io/mesh/formats.h"

namespace svetlo::mesh {

/// One material for each of `names`, from the files that an OBJ file's `mtllib` lines list.
std::vector<Material> read_materials(std::span<const std::string_view> libraries,
                                     std::span<const std::string_view> names, Reading& file);

}  // namespace svetlo::mesh
