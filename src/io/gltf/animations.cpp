#include "io/gltf/animations.h"

#include <algorithm>

#include "io/gltf/accessor.h"
#include "io/gltf/channel_targets.h"

namespace svetlo::gltf {
namespace {

// Channels may share a sampler, so a small file can ask for more than any machine holds.
constexpr size_t kMaxKeyNumbers = size_t{1} << 28;

/// The accessor's `max` is required, and spares reading the keys; without it, the last key is the latest.
double last_key_time(const Document& document, const Json& input) {
  if (const Json max = input.follow(document["accessors"])["max"]) return max.at(0).number();
  const Accessor times(document, input, kScalar);
  return times.count() == 0 ? 0 : times.read<float>({times.count() - 1, 1}).front();
}

Interpolation read_interpolation(const Json& field) {
  const std::string_view name = field.text_or("LINEAR");
  if (name == "STEP") return Interpolation::kStep;
  if (name == "LINEAR") return Interpolation::kLinear;
  if (name == "CUBICSPLINE") return Interpolation::kCubic;
  field.reject("must be STEP, LINEAR or CUBICSPLINE, not {}", name);
}

std::vector<float> read_times(const Document& document, const Json& field) {
  const Accessor accessor(document, field, kScalar);
  std::vector<float> times = accessor.read<float>({0, accessor.count()});
  if (times.empty()) field.reject("has no keys");
  if (const auto late = std::ranges::is_sorted_until(times); late != times.end())
    field.reject("times must increase, but {} follows {}", *late, *std::prev(late));
  return times;
}

template <class Element>
std::vector<float> read_flat(const Accessor& accessor) {
  const std::vector<Element> elements = accessor.read<Element>({0, accessor.count()});
  const auto* first = reinterpret_cast<const float*>(elements.data());
  return {first, first + elements.size() * sizeof(Element) / sizeof(float)};
}

Track read_track(const Document& document, const Json& sampler, const ChannelTarget& target) {
  Track track{.interpolation = read_interpolation(sampler["interpolation"]),
              .is_rotation = target.kind == ChannelTarget::Kind::kRotation,
              .times = read_times(document, sampler["input"])};
  if (target.kind == ChannelTarget::Kind::kFlag && track.interpolation != Interpolation::kStep)
    sampler["interpolation"].reject("must be STEP for a node's visibility");

  const bool is_list = target.kind == ChannelTarget::Kind::kWeights;
  const int components = is_list ? 1 : static_cast<int>(target.width);
  const Accessor output(document, sampler["output"], {components, components});
  const size_t expected =
      track.times.size() * (is_list ? target.width : 1) * (track.interpolation == Interpolation::kCubic ? 3 : 1);
  if (output.count() != expected)
    sampler["output"].reject("has {} elements, but its {} keys need {}", output.count(), track.times.size(), expected);
  constexpr std::array kReaders{read_flat<float>, read_flat<vec2>, read_flat<vec3>, read_flat<vec4>};
  track.keys = kReaders.at(components - 1)(output);
  return track;
}

}  // namespace

void read_animations(const Document& document, const SceneNodes& scene, Model& model, Rig& rig) {
  ChannelTargets targets(document, scene, model, rig);
  size_t numbers = 0;
  for (const Json& animation : document["animations"].items()) {
    Take take{.clip = model.clips.size()};
    for (const Json& sampler : animation["samplers"].items())
      take.seconds = std::max(take.seconds, last_key_time(document, sampler["input"]));
    for (const Json& channel : animation["channels"].items()) {
      const Json sampler = channel["sampler"].follow(animation["samplers"]);
      const ChannelTarget target = targets.find(channel["target"]);
      if (target.firsts.empty()) continue;
      Track track = read_track(document, sampler, target);
      numbers += (track.times.size() + track.keys.size()) * target.firsts.size();
      if (numbers > kMaxKeyNumbers)
        fail(ErrorKind::kLimit, "{}: the keys hold more than {} numbers", document["animations"].location(),
             kMaxKeyNumbers);
      for (const uint32_t first : target.firsts) {
        track.values = {first, target.width};
        take.tracks.push_back(track);
      }
    }
    model.clips.push_back({std::string(animation["name"].text_or("")), take.seconds});
    rig.takes.push_back(std::move(take));
  }
}

}  // namespace svetlo::gltf
