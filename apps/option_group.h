#pragma once

#include <CLI/App.hpp>

#include "svetlo/job.h"

namespace svetlo::cli {

using Text = const std::string&;

// Values reach the library as text, so that it alone decides what they mean.
class Group {
 public:
  Group(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  CLI::Option* add(Text name, Text form, Text help, const std::function<void(Text)>& apply) {
    return command_.add_option_function<std::string>(name, apply, help)
        ->type_name(form)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group(title_);
  }

  template <class Target, class Value>
  CLI::Option* add(Text name, Text form, Text help, Target& target,
                   Value (*parse)(std::string_view, std::string_view)) {
    return add(name, form, help, [&target, name, parse](Text text) { target = parse(text, name); });
  }

  template <class Target>
  CLI::Option* add_plain(Text name, Text form, Text help, Target& target) {
    return command_.add_option(name, target, help)
        ->type_name(form)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group(title_);
  }

  CLI::Option* add_repeated(Text name, Text form, Text help, const std::function<void(Text)>& apply) {
    return command_.add_option(name, help)
        ->each(apply)
        ->type_name(form)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->group(title_);
  }

  void add_flag(Text name, Text help, bool& target) { command_.add_flag(name, target, help)->group(title_); }

  // Bound directly, the optional would become false when neither form is given.
  void add_flag(Text names, Text help, std::optional<bool>& target) {
    command_.add_flag_function(
                names, [&target](int64_t sign) { target = sign > 0; }, help)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group(title_);
  }

 private:
  CLI::App& command_;
  std::string title_;
};

void add_input_options(CLI::App& command, LoadOptions& loading);
void add_camera_options(CLI::App& command, CameraOptions& view);

}  // namespace svetlo::cli
