#include "option_group.h"

namespace svetlo::cli {

void add_input_options(CLI::App& /*command*/, LoadOptions& /*loading*/) {}

}  // namespace svetlo::cli
