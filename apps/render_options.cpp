#include "render_options.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "option_group.h"
#include "svetlo/error.h"

namespace svetlo::cli {
namespace {

std::pair<std::string, std::string> split_at_equals(Text text, Text option, Text form) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw Error(ErrorKind::kUsage, option + ": '" + text + "' is not of the form " + form);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void add_output_options(CLI::App& command, RenderOptions& options) {
  Job& job = options.job;
  Group group(command, "Output");
  group.add_plain("-o,--output", "PATH",
                  ".png, .jpg, .webp, .exr, .npz, .flo, .mp4, .webm or .gif; may hold {name}, {aov}, {eye}, {frame}, "
                  "{frame:04} or ####",
                  job.output);
  group.add_flag("--no-output", "render every frame in full and write no picture", job.no_output);
  group.add("--size", "WxH", "default: 1024x1024, or the camera's own aspect or size", job.size, parse_size);
  std::string aovs;
  for (const AovInfo& info : all_aovs()) aovs.append(aovs.empty() ? "of " : ", ").append(info.name);
  group
      .add_repeated("--aov", "LIST", aovs + "; default: color, hdr for .exr, flow for .flo",
                    [&](Text name) { job.aovs.push_back(parse_aov(name)); })
      ->delimiter(',');
  group.add_repeated("--aov-output", "NAME=PATH", "writes this output too, to files of its own; repeatable",
                     [&](Text text) {
                       const auto [name, pattern] = split_at_equals(text, "--aov-output", "NAME=PATH");
                       job.aov_outputs.emplace_back(parse_aov(name), pattern);
                     });
  group.add_plain("--output-quality", "1-100", "of .jpg and .webp; default: 92; 100 makes WebP lossless",
                  job.output_quality);
  group.add("--depth-unit", "LENGTH",
            "one step of a .png of depth or distance, in scene units; default: 0.001, or 0.1 for BOP with a lone PLY",
            job.depth_unit, parse_number);
  group
      .add_repeated("--annotations", "coco,bop", "writes the objects' masks, boxes and poses beside the pictures",
                    [&](Text name) { job.annotations.push_back(parse_annotation_format(name, "--annotations")); })
      ->delimiter(',');
  group
      .add_repeated("--write-cameras", "nerf,colmap,bop", "writes the cameras beside the pictures",
                    [&](Text name) { job.camera_formats.push_back(parse_camera_format(name, "--write-cameras")); })
      ->delimiter(',');
  group.add_flag("--skip-existing", "leave finished files alone, and render what is missing", job.skip_existing);
  group.add("--stats", "PATH", "times and counts as JSON; - for standard output", [&](Text path) {
    options.prints_stats = path == "-";
    if (!options.prints_stats) job.stats_file = path;
  });
}

void add_time_options(CLI::App& command, TimeOptions& timing) {
  Group group(command, "Time (frame k is at time + k / fps)");
  group.add_plain("--animation", "NAME_OR_INDEX", "the clip that plays; default: none", timing.animation);
  group.add("--time", "SECONDS", "default: 0", timing.time, parse_number);
  group.add("--fps", "N", "default: 24", timing.fps, parse_number);
  group.add("--frames", "0-99x2,105", "from 0, inclusive; default: all, for a video or numbered pictures",
            timing.frames, parse_frames);
}

void add_light_options(CLI::App& command, StageOptions& stage) {
  Group group(command, "Light");
  group.add("--env", "NAME|R,G,B|FILE", "studio (default), sky, none, a radiance, or an equirectangular .hdr or .exr",
            [&](Text text) { stage.environment = Environment::parse(text); });
  group.add("--env-intensity", "K", "scales the environment", stage.environment_intensity, parse_number);
  group.add("--env-rotation", "DEG", "turns the environment about the up axis", stage.environment_rotation,
            parse_number);
  const auto sun = [&stage]() -> Sun& { return stage.sun ? *stage.sun : stage.sun.emplace(); };
  CLI::Option* direction = group.add("--sun", "X,Y,Z", "adds a sun in this direction",
                                     [=](Text text) { sun().direction = parse_vector(text, "--sun"); });
  group
      .add("--sun-intensity", "E", "irradiance on a facing surface; default: 5",
           [=](Text text) { sun().intensity = parse_number(text, "--sun-intensity"); })
      ->needs(direction);
  group
      .add("--sun-angle", "DEG", "diameter; default: 0.53",
           [=](Text text) { sun().angle = parse_number(text, "--sun-angle"); })
      ->needs(direction);
  group.add("--background", "env|transparent|#RRGGBB", "default: transparent under studio, else env",
            [&](Text text) { stage.background = Background::parse(text); });
  group.add_flag("--ground,!--no-ground", "an invisible floor that catches shadows", stage.ground);
}

void add_engine_options(CLI::App& command, Job& job) {
  Group group(command, "Rendering");
  group.add("--pipeline", "hybrid|whitted|path",
            "hybrid (default): rasterised, with traced effects; path: the ground truth",
            [&](Text text) { job.settings.emplace_back("pipeline", text); });
  group.add("--quality", "high|realtime", "high (default): each frame converges by itself; realtime: one pass a frame",
            [&](Text text) { job.settings.emplace_back("quality", text); });
  group.add_repeated("--set", "KEY=VALUE", "any of `svetlo settings`; repeatable",
                     [&](Text text) { job.settings.push_back(split_at_equals(text, "--set", "KEY=VALUE")); });
  group.add_plain("--device", "auto|cpu[:SET]|vulkan[:N]", "see `svetlo devices`; auto takes a GPU for a long job",
                  job.device);
  group.add_plain("--threads", "N", "default: all that affinity and the cgroup's quota allow", job.threads);
}

}  // namespace

void add_render_options(CLI::App& command, RenderOptions& options) {
  command.add_option_function<std::string>(
      "SCENE", [&](Text path) { options.job.scene = path; },
      "a model, or a .toml scene file; default: the built-in scene");
  add_input_options(command, options.job.loading);
  add_output_options(command, options);
  add_camera_options(command, options.job.view);
  add_time_options(command, options.job.timing);
  add_light_options(command, options.job.stage);
  add_engine_options(command, options.job);
}

}  // namespace svetlo::cli
