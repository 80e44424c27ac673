#include "core/fail.h"
#include "core/parse.h"
#include "io/environment_file.h"
#include "scene/environments.h"
#include "svetlo/stage.h"

namespace svetlo {
namespace {

std::shared_ptr<const EnvironmentSource> share(EnvironmentSource source) {
  return std::make_shared<const EnvironmentSource>(std::move(source));
}

}  // namespace

Environment Environment::studio() {
  static const auto source = share({.make_map = make_studio, .is_studio = true});
  return Environment(source);
}

Environment Environment::sky() {
  static const auto source = share({.make_map = make_sky});
  return Environment(source);
}

Environment Environment::uniform(const Vector& radiance) {
  for (const double value : radiance) {
    if (!(value >= 0 && value <= 1e12))
      fail(ErrorKind::kUsage, "an environment's radiance must be from 0 to 1e12, not {}", value);
  }
  return Environment(share({.uniform_radiance = to_glm(radiance)}));
}

Environment Environment::from_file(const std::filesystem::path& path) {
  return Environment(share({.make_map = [path] { return read_environment(path); }, .file = path}));
}

Environment Environment::parse(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "studio") return studio();
  if (word == "sky") return sky();
  if (word == "none") return uniform({0, 0, 0});
  if (text.find_first_not_of("0123456789.,+-eE ") != std::string_view::npos) return from_file(text);
  const std::vector<double> rgb = parse_numbers(text, ',', "R,G,B", "environment");
  return uniform({rgb[0], rgb[1], rgb[2]});
}

Background Background::parse(std::string_view text) {
  if (lower_case(text) == "env") return {Kind::kEnvironment};
  if (lower_case(text) == "transparent") return {Kind::kTransparent};
  if (const auto color = parse_hex_color(text)) return {Kind::kColor, *color};
  fail(ErrorKind::kUsage, "the background cannot be '{}'; it takes env, transparent or #RRGGBB", text);
}

}  // namespace svetlo
