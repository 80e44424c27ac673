#include "passes/environment_light.h"

#include <algorithm>
#include <cmath>

namespace svetlo {
namespace {

// The finest patches. They are a little narrower than the sharpest lobe that is filtered.
constexpr Size kLeafGrid{256, 128};
// About two texels across each level's lobe.
constexpr std::array<int, kEnvironmentLevels> kLevelWidths{0, 320, 128, 64, 48, 32, 32, 48};

struct PatchSum {
  vec3 moment{0};  // of power about the origin
  vec3 power{0};
  float solid_angle = 0;

  void add(const PatchSum& other) {
    moment += other.moment;
    power += other.power;
    solid_angle += other.solid_angle;
  }
};

// Each source texel goes to the leaf that holds its centre; a source with fewer texels is cut finer first.
std::vector<PatchSum> sum_leaves(const EnvironmentMap& map) {
  const ivec2 cuts(divide_up(kLeafGrid.width, map.size.width), divide_up(kLeafGrid.height, map.size.height));
  const Size fine{map.size.width * cuts.x, map.size.height * cuts.y};
  const std::vector<vec2> columns = column_angles(fine.width);
  const std::vector<vec2> rows = row_angles(fine.height);
  std::vector<ivec2> source_and_leaf(fine.width);
  for (int x = 0; x < fine.width; ++x)
    source_and_leaf[x] = {x / cuts.x, static_cast<int>((x + 0.5) * kLeafGrid.width / fine.width)};

  std::vector<PatchSum> leaves(size_t{kLeafGrid.width} * kLeafGrid.height);
  for (int y = 0; y < fine.height; ++y) {
    const auto solid_angle = static_cast<float>(rows[y].y * (2 * kPi / fine.width) * (kPi / fine.height));
    const vec3* source = &map.radiance[static_cast<size_t>(y / cuts.y) * map.size.width];
    PatchSum* row = &leaves[static_cast<size_t>((y + 0.5) * kLeafGrid.height / fine.height) * kLeafGrid.width];
    for (int x = 0; x < fine.width; ++x) {
      const vec3 power = source[source_and_leaf[x].x] * solid_angle;
      // The small constant gives a black patch a centre.
      const float weight = power.r + power.g + power.b + 1e-12F * solid_angle;
      row[source_and_leaf[x].y].add({equirectangular_direction(columns[x], rows[y]) * weight, power, solid_angle});
    }
  }
  return leaves;
}

// Splits along the side that is longer on the sphere, so that patches stay square towards the poles.
PatchSum add_patch(std::span<const PatchSum> leaves, ivec2 corner, ivec2 cells, std::vector<SkyPatch>& patches) {
  constexpr float kCellAngle = kPi / kLeafGrid.height;
  const int from_pole = std::min({corner.y + cells.y, kLeafGrid.height - corner.y, kLeafGrid.height / 2});
  const float width = static_cast<float>(cells.x) * std::sin(static_cast<float>(from_pole) * kCellAngle);
  const size_t index = patches.size();
  patches.emplace_back();

  PatchSum sum;
  const bool is_leaf = cells.y == 1 && width <= 1;
  if (is_leaf) {
    for (const PatchSum& leaf : leaves.subspan(corner.y * kLeafGrid.width + corner.x, cells.x)) sum.add(leaf);
  } else {
    const bool cuts_width = width > static_cast<float>(cells.y);
    const ivec2 step = cuts_width ? ivec2(cells.x / 2, 0) : ivec2(0, cells.y / 2);
    sum = add_patch(leaves, corner, cells - step, patches);
    sum.add(add_patch(leaves, corner + step, cells - step, patches));
  }
  const dvec3 moment(sum.moment);
  patches[index] = {moment / std::max(glm::length(moment), 1e-300),
                    is_leaf ? 0 : std::max(width, static_cast<float>(cells.y)) * kCellAngle, sum.power, sum.solid_angle,
                    static_cast<uint>(patches.size())};
  return sum;
}

}  // namespace

EnvironmentLight::EnvironmentLight(std::shared_ptr<const EnvironmentSource> source, bool splits_suns, Device& device)
    : source_(std::move(source)),
      splits_suns_(splits_suns),
      buffers_(device),
      mean_radiance_(source_->uniform_radiance) {
  if (!source_->make_map) {
    data_ = {.scale = source_->uniform_radiance, .is_uniform = 1};
    return;
  }

  EnvironmentMap map = source_->make_map();
  size_t texel_count = 0;
  for (int level = 0; level < kEnvironmentLevels; ++level) {
    const Size size = level == 0 ? map.size : Size{kLevelWidths[level], kLevelWidths[level] / 2};
    data_.level_starts.values[level] = static_cast<int>(texel_count);
    data_.level_widths.values[level] = size.width;
    data_.level_heights.values[level] = size.height;
    texel_count += static_cast<size_t>(size.width + 2) * size.height;
  }
  // The room for a second level 0 is never touched unless there are suns.
  const size_t map_texels = data_.level_starts.values[1];
  texels_ = RawArray<vec3>(texel_count + (splits_suns ? map_texels : 0) + 1);
  store_level(0, map.radiance);
  if (splits_suns) suns_ = take_suns(map);
  if (!suns_.empty()) {
    data_.level_starts.values[0] = static_cast<int>(std::exchange(texel_count, texel_count + map_texels));
    store_level(0, map.radiance);
  }

  std::vector<SkyPatch> patches;
  patches.reserve(size_t{2} * kLeafGrid.width * kLeafGrid.height);
  const PatchSum whole = add_patch(sum_leaves(map), {0, 0}, {kLeafGrid.width, kLeafGrid.height}, patches);
  mean_radiance_ = whole.power / whole.solid_angle;
  for (const MapSun& sun : suns_) mean_radiance_ += sun.irradiance / whole.solid_angle;
  BufferSet temporary(device);
  const Buffer<SkyPatch> tree = temporary.add(patches);
  for (int level = 1; level < kEnvironmentLevels; ++level) {
    const ivec2 size(data_.level_widths.values[level], data_.level_heights.values[level]);
    Graph graph({size.x, size.y});
    ImageId radiance;
    PassBuilder pass = graph.add_pass("prefilter_environment");
    pass.run(PrefilterEnvironmentParams{tree, static_cast<uint>(patches.size()),
                                        static_cast<float>(level) / (kEnvironmentLevels - 1), size,
                                        pass.create(radiance, 3)});
    std::vector<vec3> rows(static_cast<size_t>(size.x) * size.y);
    device.read_back(graph, radiance, rows.data());
    store_level(level, rows);
  }
  data_.texels = buffers_.add(std::span(texels_.data(), texel_count + 1));
  data_.scale = vec3(1);
}

void EnvironmentLight::store_level(int level, std::span<const vec3> rows) {
  const size_t width = data_.level_widths.values[level];
  vec3* texel = &texels_[data_.level_starts.values[level]];
  for (; !rows.empty(); rows = rows.subspan(width)) {
    *texel = rows[width - 1];
    texel = std::copy_n(rows.begin(), width, texel + 1);
    *texel++ = rows[0];
  }
}

EnvironmentData EnvironmentLight::data(double intensity, double rotation_degrees) const {
  EnvironmentData result = data_;
  result.scale *= static_cast<float>(intensity);
  result.turns = static_cast<float>(glm::fract(rotation_degrees / 360));
  return result;
}

EnvironmentData EnvironmentLight::background(double intensity, double rotation_degrees) const {
  EnvironmentData result = data(intensity, rotation_degrees);
  result.level_starts.values[0] = 0;
  return result;
}

std::vector<LightData> EnvironmentLight::suns(double intensity, double rotation_degrees) const {
  const double cosine = std::cos(glm::radians(rotation_degrees));
  const double sine = std::sin(glm::radians(rotation_degrees));
  std::vector<LightData> lights;
  for (const MapSun& sun : suns_) {
    const dvec3& d = sun.direction;
    lights.push_back({.kind = kLightSun,
                      .backwards = {d.x * cosine + d.z * sine, d.y, d.z * cosine - d.x * sine},
                      .radius = static_cast<float>(sun.radius),
                      .intensity = sun.irradiance * static_cast<float>(intensity)});
  }
  return lights;
}

SkyOdds EnvironmentLight::odds(double intensity) {
  if (data_.is_uniform != 0 || intensity == 0) return {};
  if (!odds_) {
    const Size size{data_.level_widths.values[0], data_.level_heights.values[0]};
    odds_ = build_sky_odds(size, [&](int y) { return &texels_[static_cast<size_t>(size.width + 2) * y + 1]; });
    cells_ = buffers_.add(odds_->cells);
  }
  return {cells_, odds_->levels, static_cast<float>(odds_->irradiance * intensity)};
}

}  // namespace svetlo
