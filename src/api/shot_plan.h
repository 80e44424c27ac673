// What a shot needs, and the choices that it leaves to the renderer.
#pragma once

#include <optional>
#include <string_view>

#include "geometry/geometry.h"
#include "graph/bvh_options.h"
#include "passes/materials.h"
#include "svetlo/renderer.h"

namespace svetlo {

/// These throw an Error.
void check_range(double value, double low, double high, std::string_view what);
void check(const Shot& shot);

bool wants(const Shot& shot, Aov aov);
bool wants_light(const Shot& shot);
bool traces_paths(const Shot& shot);
/// Whether its light is rendered through a pinhole and then bent, because something in it is rasterised.
bool is_warped(const Shot& shot);

/// Whether the suns in an environment become lights of their own.
bool splits_suns(const Settings& settings);
bool bounces_light(const Settings& settings);
/// A smaller picture that covers the same view with square pixels.
Size scale_size(Size size, double scale);

MaterialDetail choose_detail(const Shot& shot);
int choose_samples(const Shot& shot, uint64_t placed_triangles);
int choose_matte_samples(const Shot& shot, uint64_t placed_triangles);
/// Nothing if the shot traces no ray.
std::optional<BvhOptions> choose_bvh(const Shot& shot, const Model& model);

}  // namespace svetlo
