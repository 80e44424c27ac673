#pragma once

#include "core/thread_pool.h"
#include "cpu/backend.h"
#include "graph/texture_recipe.h"

namespace svetlo {

/// The result's address is an array of Texture.
std::unique_ptr<Resource> build_textures(std::span<const TextureRecipe> recipes, const Backend& backend,
                                         ThreadPool& pool);

/// The result's address is an array of Mask.
std::unique_ptr<Resource> build_masks(std::span<const MaskRecipe> recipes, ThreadPool& pool);

}  // namespace svetlo
