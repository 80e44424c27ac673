#include "option_group.h"

namespace svetlo::cli {

void add_input_options(CLI::App& command, LoadOptions& loading) {
  Group group(command, "Input");
  group.add_flag("--strict", "a missing or damaged texture or material file is an error", loading.strict);
  group.add("--asset-root", "DIR", "a model may read files under this folder, as well as under its own",
            [&](Text path) { loading.asset_root = path; });
  group.add("--model-up", "AXIS", "x, y or z, with a sign if need be; default: as the file or its format has it",
            loading.model_up, parse_axis);
  group.add_plain("--scene", "NAME_OR_INDEX", "one of a glTF file's scenes", loading.scene);
  group.add_plain("--variant", "NAME_OR_INDEX", "one of a glTF file's material variants", loading.variant);
}

}  // namespace svetlo::cli
