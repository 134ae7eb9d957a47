#pragma once

#include "connectors/common/file_choice.hpp"
#include "tools/infer/type_guess.hpp"

namespace weir::tools {

/// Adds the columns of a file and all their values to `row`. Turns the header off in `text` if there is none.
void survey(FileReader& file, const std::string& name, FileFormat format, TextSettings& text, TypeGuess& row);

}  // namespace weir::tools
