#include <fmt/format.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>

#include "option_group.h"
#include "progress_bar.h"
#include "render_options.h"
#include "svetlo/compare.h"
#include "svetlo/error.h"
#include "svetlo/reports.h"

namespace svetlo::cli {
namespace {

constexpr int kPicturesDiffer = 8;

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0) {
    throw Error(ErrorKind::kCannotWrite, "cannot write to standard output");
  }
}

void warn(std::string_view warning) { fmt::print(stderr, "svetlo: warning: {}\n", printable(warning)); }

Interrupt interrupt;

// The handler is reset when it runs, so a second Ctrl-C ends the program at once.
void catch_interrupt() {
  struct sigaction action{};
  // A shell makes its background jobs ignore Ctrl-C.
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  action.sa_handler = [](int signal) {
    interrupt.is_requested = true;
    if (!interrupt.is_heeded) std::raise(signal);
  };
  sigaction(SIGINT, &action, nullptr);
}

void check_needs_no_file(const LoadOptions& loading) {
  if (loading.scene || loading.variant || loading.model_up)
    throw Error(ErrorKind::kUsage, "--scene, --variant and --model-up need a file: name one after the command");
}

void render(const RenderOptions& options) {
  if (!options.job.scene) check_needs_no_file(options.job.loading);
  JobStats stats;
  {
    ProgressBar bar;
    catch_interrupt();
    stats = run_job(options.job, {warn, [&](double done, size_t total) { bar.show(done, total); }, &interrupt});
  }
  if (stats.frames.empty()) {
    fmt::print(stderr, "every picture is there already\n");
  } else if (const double stops = stats.frames.back().exposure; stats.exposure_is_automatic && stops != 0) {
    fmt::print(stderr, "automatic exposure: {:+.1f} stops\n", stops);
  }
  if (!stats.files.empty()) {
    fmt::print(stderr, "wrote {}{}\n", printable(stats.files[0].string()),
               stats.files.size() > 1 ? fmt::format(" and {} more", stats.files.size() - 1) : "");
  }
  if (options.prints_stats) print(to_json(stats));
  if (!interrupt.is_requested) return;
  fmt::print(stderr, "interrupted: frame {} has at most {} samples\n", stats.frame_numbers.back(),
             stats.frames.back().samples);
  std::raise(SIGINT);  // so that a script that runs this stops too
}

void describe(const std::optional<std::string>& path, const LoadOptions& loading, bool as_json) {
  if (!path) check_needs_no_file(loading);
  const Scene scene = path ? Scene::load(*path, 0, loading) : Scene::built_in();
  for (const std::string& warning : scene.warnings()) warn(warning);
  print(as_json ? to_json(scene.info()) : to_text(scene.info()));
}

struct CompareArguments {
  std::string reference;
  std::string test;
  CompareOptions options;
};

void add_compare_options(CLI::App& command, CompareArguments& arguments) {
  CompareOptions& options = arguments.options;
  command.add_option("reference", arguments.reference, "the right picture: .png, .jpg, .webp, .exr, .hdr or .npz")
      ->required();
  command.add_option("test", arguments.test, "the picture to judge")->required();
  command
      .add_option_function<std::string>(
          "--max-error", [&](Text text) { options.max_error = parse_number(text, "--max-error"); },
          "exit with status 8 if mean FLIP, from 0 to 1, is above this")
      ->type_name("E");
  command
      .add_option_function<std::string>(
          "-o,--output", [&](Text path) { options.heat_map = path; }, "a .png that shows where they differ")
      ->type_name("HEATMAP");
}

int compare_files(const CompareArguments& arguments, bool as_json) {
  const Comparison comparison = compare(arguments.reference, arguments.test, arguments.options);
  for (const std::string& warning : comparison.warnings) warn(warning);
  print(as_json ? to_json(comparison) : to_text(comparison));
  for (const std::string& failure : comparison.failures) fmt::print(stderr, "svetlo: {}\n", printable(failure));
  return comparison.passed() ? 0 : kPicturesDiffer;
}

int run(int argc, char** argv) {
  CLI::App app("Svetlo renders 3D scenes on a CPU or with Vulkan, with no display.", "svetlo");
  app.set_version_flag("--version", "svetlo " SVETLO_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(36);

  RenderOptions options;
  CLI::App* render_command = app.add_subcommand("render", "Render a scene to pictures or arrays");
  add_render_options(*render_command, options);

  std::optional<std::string> path;
  bool as_json = false;
  CLI::App* info_command = app.add_subcommand("info", "Say what a scene holds");
  info_command->add_option("SCENE", path, "a model or a .toml scene file; default: the built-in scene");
  LoadOptions loading;
  add_input_options(*info_command, loading);
  CLI::App* settings_command = app.add_subcommand("settings", "List what --set takes");
  CLI::App* devices_command = app.add_subcommand("devices", "List what --device takes, and what each can do");
  CompareArguments compared;
  CLI::App* compare_command = app.add_subcommand("compare", "Measure how far a picture is from a reference");
  add_compare_options(*compare_command, compared);
  for (CLI::App* command : {info_command, settings_command, devices_command, compare_command}) {
    command->add_flag("--json", as_json, "print JSON");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(ErrorKind::kUsage);
  }

  if (render_command->parsed()) {
    render(options);
  } else if (info_command->parsed()) {
    describe(path, loading, as_json);
  } else if (compare_command->parsed()) {
    return compare_files(compared, as_json);
  } else if (devices_command->parsed()) {
    const DeviceList list = list_devices();
    print(as_json ? to_json(list) : to_text(list));
  } else if (settings_command->parsed()) {
    print(as_json ? to_json(setting_table()) : to_text(setting_table()));
  } else {
    std::fputs(app.help().c_str(), stderr);
    return static_cast<int>(ErrorKind::kUsage);
  }
  return 0;
}

int report(ErrorKind kind, std::string_view message) {
  std::fputs(("svetlo: " + printable(message) + "\n").c_str(), stderr);
  return static_cast<int>(kind);
}

}  // namespace
}  // namespace svetlo::cli

int main(int argc, char** argv) {
  using svetlo::ErrorKind;
  try {
    return svetlo::cli::run(argc, argv);
  } catch (const svetlo::Error& error) {
    return svetlo::cli::report(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return svetlo::cli::report(ErrorKind::kLimit, "out of memory");
  } catch (const std::exception& error) {
    return svetlo::cli::report(ErrorKind::kInternal, error.what());
  }
}
