#include "passes/environment_suns.h"

#include <algorithm>
#include <numeric>

#include "scene/environments.h"

namespace svetlo {
namespace {

// Each costs a shadow ray for every pixel.
constexpr size_t kMaxSuns = 3;
constexpr double kMinShareOfLight = 0.08;
// The probes resolve the shadows of anything wider, or less bright than this over the sky round it.
constexpr double kReach = glm::radians(5.0);
constexpr double kMinContrast = 30;

class SunFinder {
 public:
  explicit SunFinder(EnvironmentMap& map)
      : map_(map),
        columns_(column_angles(map.size.width)),
        rows_(row_angles(map.size.height)),
        texel_angle_(kPi / map.size.height),
        reach_(std::max(kReach, 1.5 * texel_angle_)) {
    for (int y = 0; y < map.size.height; ++y) {
      const std::span texels = row(y);
      power_ += luminance(std::reduce(texels.begin(), texels.end(), vec3(0))) * solid_angle(y);
    }
  }

  std::optional<MapSun> take_brightest() {
    const auto peak =
        std::ranges::max_element(map_.radiance, {}, [](const vec3& texel) { return texel.r + texel.g + texel.b; });
    const auto place = static_cast<int>(peak - map_.radiance.begin());
    const ivec2 centre(place % map_.size.width, place / map_.size.width);

    dvec3 rim(0);
    double rim_angle = 0;
    for_each_within(centre, 1.5 * reach_, [&](const vec3& texel, const dvec3& direction, double angle) {
      if (glm::dot(direction, direction_of(centre)) >= std::cos(reach_)) return;
      rim += dvec3(texel) * angle;
      rim_angle += angle;
    });
    const vec3 level = rim / std::max(rim_angle, 1e-300);
    if (rim_angle == 0 || luminance(*peak) <= kMinContrast * luminance(level)) return std::nullopt;

    dvec3 irradiance(0);
    dvec3 moment(0);
    for_each_within(centre, reach_, [&](const vec3& texel, const dvec3& direction, double angle) {
      const vec3 excess = glm::max(texel - level, 0.0F);
      irradiance += dvec3(excess) * angle;
      moment += direction * (luminance(excess) * angle);
    });
    const double power = luminance(vec3(irradiance));
    if (power <= kMinShareOfLight * power_) return std::nullopt;
    // A disk as bright as the peak, since a faint halo does little to a shadow's edge. Lookups blur it by a texel.
    const double squared_radius = power / (kPi * luminance(*peak)) + texel_angle_ * texel_angle_ / 4;
    for_each_within(centre, reach_, [&](vec3& texel, const dvec3&, double) { texel = glm::min(texel, level); });
    return MapSun{glm::normalize(moment), irradiance, std::sqrt(squared_radius)};
  }

 private:
  [[nodiscard]] std::span<vec3> row(int y) const {
    return std::span(map_.radiance).subspan(static_cast<size_t>(y) * map_.size.width, map_.size.width);
  }
  [[nodiscard]] double solid_angle(int y) const { return rows_[y].y * (2 * kPi / map_.size.width) * texel_angle_; }
  [[nodiscard]] dvec3 direction_of(ivec2 texel) const {
    return glm::normalize(dvec3(equirectangular_direction(columns_[texel.x], rows_[texel.y])));
  }

  void for_each_within(ivec2 centre, double radius, const auto& visit) const {
    const int span = static_cast<int>(radius / texel_angle_) + 1;
    const dvec3 axis = direction_of(centre);
    const auto least = static_cast<float>(std::cos(radius));
    for (int y = std::max(centre.y - span, 0); y <= std::min(centre.y + span, map_.size.height - 1); ++y) {
      for (int x = 0; x < map_.size.width; ++x) {
        if (glm::dot(equirectangular_direction(columns_[x], rows_[y]), vec3(axis)) >= least)
          visit(row(y)[x], direction_of({x, y}), solid_angle(y));
      }
    }
  }

  EnvironmentMap& map_;
  std::vector<vec2> columns_;
  std::vector<vec2> rows_;
  double texel_angle_;
  double reach_;
  double power_ = 0;
};

}  // namespace

std::vector<MapSun> take_suns(EnvironmentMap& map) {
  // In a coarser map, a texel is a soft light.
  constexpr int kMinRows = 32;
  std::vector<MapSun> suns;
  if (std::min(map.size.width / 2, map.size.height) < kMinRows) return suns;
  SunFinder finder(map);
  while (suns.size() < kMaxSuns) {
    const std::optional<MapSun> sun = finder.take_brightest();
    if (!sun) break;
    suns.push_back(*sun);
  }
  return suns;
}

}  // namespace svetlo
