#include "svetlo/reports.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/axis.h"
#include "io/json_string.h"

namespace svetlo {
namespace {

bool is_control(char letter) { return static_cast<unsigned char>(letter) < 0x20 || letter == 0x7F; }

// `format(item, index)` gives each item's text.
template <class Items, class Format>
std::string join(const Items& items, std::string_view separator, Format format) {
  std::string result;
  size_t index = 0;
  for (const auto& item : items) {
    if (index > 0) result += separator;
    result += format(item, index++);
  }
  return result;
}

template <class Items, class Format>
std::string json_array(const Items& items, Format format) {
  return items.empty() ? "[]" : fmt::format("[\n    {}\n  ]", join(items, ",\n    ", format));
}

std::string json_ids(const std::vector<std::string>& names, std::span<const uint32_t> labels = {}) {
  return json_array(names, [&](const std::string& name, size_t index) {
    return fmt::format(R"({{"id": {}, "name": {}{}}})", index + 1, json_string(name),
                       labels.empty() ? "" : fmt::format(R"(, "label": {})", labels[index]));
  });
}

std::string json_choice(const std::string& name, size_t index) {
  return fmt::format(R"({{"index": {}, "name": {}}})", index, json_string(name));
}

std::string json_frame(const FrameStats& frame, size_t number) {
  const std::string passes = join(frame.passes, ", ", [](const auto& pass, size_t) {
    return fmt::format("{}: {:.3f}", json_string(pass.first), pass.second);
  });
  return fmt::format(
      R"({{"frame": {}, "ms": {:.3f}, "passes": {{{}}}, "samples": {}, "rays": {}, "triangles": {}, "exposure": {:.6g}}})",
      number, frame.ms, passes, frame.samples, frame.rays, frame.triangles, frame.exposure);
}

bool is_orthographic(const Camera& camera) { return camera.projection == Camera::Projection::kOrthographic; }

std::string json_camera(const Camera& camera, size_t index) {
  return fmt::format(R"({{"index": {}, "name": {}, "eye": {}, "forward": {}, "up": {}, "{}": {}}})", index,
                     json_string(camera.name), camera.eye, camera.forward, camera.up,
                     is_orthographic(camera) ? "ortho" : "fov", camera.extent);
}

std::string text_point(const Vector& point) { return fmt::format("{:.7g}", fmt::join(point, ",")); }

template <class Items, class Format>
std::string text_list(std::string_view title, const Items& items, size_t first_number, Format format) {
  return fmt::format("{:<11}{}\n", title, items.size()) + join(items, "", [&](const auto& item, size_t index) {
           return fmt::format("  {:>7}  {}\n", first_number + index, format(item));
         });
}

std::string_view name_of(DeviceInfo::Kind kind) {
  return std::array{"cpu", "gpu", "integrated gpu", "software"}.at(static_cast<size_t>(kind));
}

std::string json_device(const DeviceInfo& d, size_t /*index*/) {
  return fmt::format(R"({{"name": {}, "kind": {}, "description": {}, "driver": {}, "uuid": {}, "memory_bytes": {}, )"
                     R"("traces_rays": {}, "obstacle": {}}})",
                     json_string(d.name), json_string(name_of(d.kind)), json_string(d.description),
                     json_string(d.driver), json_string(d.uuid), d.memory_bytes, d.traces_rays,
                     json_string(d.obstacle));
}

std::string text_device(const DeviceInfo& d, size_t /*index*/) {
  std::string text = fmt::format("{:<12}{}\n", d.name, printable(d.description));
  const auto add = [&](const std::string& line) { text += fmt::format("{:<12}{}\n", "", printable(line)); };
  if (d.kind == DeviceInfo::Kind::kCpu) return text;
  if (!d.uuid.empty())
    add(fmt::format("{}, {} MB, {}, UUID {}", name_of(d.kind), d.memory_bytes >> 20, d.driver, d.uuid));
  add(!d.obstacle.empty() ? "cannot be used: " + d.obstacle
      : d.traces_rays
          ? "renders everything"
          : "traces no rays: renders labels, and the hybrid pipeline with shadows, gi, reflections and ao all off");
  return text;
}

std::string text_name(const std::string& name) { return name.empty() ? "(no name)" : printable(name); }

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  const bool is_text = is_utf8(text);
  for (const char letter : text)
    result += is_control(letter) || (!is_text && static_cast<unsigned char>(letter) > 0x7F)
                  ? fmt::format("\\x{:02x}", letter)
                  : std::string(1, letter);
  return result;
}

std::string to_json(const JobStats& stats) {
  return fmt::format(
      "{{\n  \"device\": {},\n  \"threads\": {},\n  \"load_ms\": {:.3f},\n  \"peak_bytes\": {},\n  \"frames\": "
      "{}\n}}\n",
      json_string(stats.device), stats.threads, stats.load_ms, stats.peak_bytes,
      json_array(stats.frames, [&](const FrameStats& frame, size_t index) {
        return json_frame(frame, stats.frame_numbers.at(index));
      }));
}

std::string to_json(const SceneInfo& info) {
  const std::vector<std::pair<const char*, std::string>> fields{
      {"triangles", fmt::to_string(info.triangles)},
      {"distinct_triangles", fmt::to_string(info.distinct_triangles)},
      {"vertices", fmt::to_string(info.vertices)},
      {"meshes", fmt::to_string(info.meshes)},
      {"textures", fmt::to_string(info.textures)},
      {"lights", fmt::to_string(info.lights)},
      {"bounds", info.bounds ? fmt::format(R"({{"min": {}, "max": {}}})", info.bounds->min, info.bounds->max) : "null"},
      {"up", json_string(axis_name(to_glm(info.up)))},
      {"scenes", json_array(info.scenes, json_choice)},
      {"variants", json_array(info.variants, json_choice)},
      {"cameras", json_array(info.cameras, json_camera)},
      {"clips", json_array(info.clips,
                           [](const SceneInfo::Clip& clip, size_t index) {
                             return fmt::format(R"({{"index": {}, "name": {}, "seconds": {}}})", index,
                                                json_string(clip.name), clip.seconds);
                           })},
      {"instances", json_ids(info.instances, info.labels)},
      {"materials", json_ids(info.materials)},
  };
  return fmt::format("{{\n  {}\n}}\n", join(fields, ",\n  ", [](const auto& field, size_t) {
                       return fmt::format("\"{}\": {}", field.first, field.second);
                     }));
}

std::string to_json(const DeviceList& list) {
  return fmt::format("{{\n  \"devices\": {},\n  \"vulkan_obstacle\": {}\n}}\n", json_array(list.devices, json_device),
                     json_string(list.vulkan_obstacle));
}

std::string to_text(const DeviceList& list) {
  return join(list.devices, "", text_device) +
         (list.vulkan_obstacle.empty() ? "" : fmt::format("{:<12}{}\n", "vulkan", list.vulkan_obstacle));
}

std::string to_json(std::span<const SettingInfo> settings) {
  return fmt::format("[\n  {}\n]\n", join(settings, ",\n  ", [](const SettingInfo& s, size_t) {
                       return fmt::format(R"({{"key": {}, "type": {}, "default": {}, "range": {}, "meaning": {}}})",
                                          json_string(s.key), json_string(s.type), json_string(s.default_value),
                                          json_string(s.range), json_string(s.meaning));
                     }));
}

std::string to_text(const SceneInfo& info) {
  std::string text =
      fmt::format("triangles  {} ({} distinct)\nvertices   {}\nmeshes     {}\ntextures   {}\nlights     {}\n",
                  info.triangles, info.distinct_triangles, info.vertices, info.meshes, info.textures, info.lights);
  if (info.bounds)
    text += fmt::format("bounds     {} to {}\n", text_point(info.bounds->min), text_point(info.bounds->max));
  text += fmt::format("up         {}\n", axis_name(to_glm(info.up)));
  text += text_list("scenes", info.scenes, 0, text_name) + text_list("variants", info.variants, 0, text_name);
  text += text_list("cameras", info.cameras, 0, [](const Camera& camera) {
    return fmt::format("{}: at {}, {} {:.4g}", text_name(camera.name), text_point(camera.eye),
                       is_orthographic(camera) ? "ortho" : "fov", camera.extent);
  });
  text += text_list("clips", info.clips, 0, [](const SceneInfo::Clip& clip) {
    return fmt::format("{}: {:.4g} s", text_name(clip.name), clip.seconds);
  });
  text += text_list("instances", info.instances, 1, [&](const std::string& name) {
    const uint32_t label = info.labels[&name - info.instances.data()];
    return text_name(name) + (label == 0 ? "" : fmt::format(": label {}", label));
  });
  return text + text_list("materials", info.materials, 1, text_name);
}

std::string to_text(std::span<const SettingInfo> settings) {
  return join(settings, "", [](const SettingInfo& s, size_t) {
    return fmt::format("{} = {}  ({}: {})\n    {}\n", s.key, s.default_value, s.type, s.range, s.meaning);
  });
}

}  // namespace svetlo
