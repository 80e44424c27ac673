#pragma once

#include "io/gltf/document.h"
#include "io/gltf/warnings.h"

namespace svetlo::gltf {

bool is_required(const Document& document, std::string_view extension);

/// Refuses a required extension that we do not honour, and warns of an optional one that would change the picture.
void check_extensions(const Document& document, Warnings& warnings);

}  // namespace svetlo::gltf
