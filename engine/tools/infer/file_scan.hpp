// The first pass of `weir infer`, which feeds every value of a file to the guesses of its columns' types.
#pragma once

#include "connectors/formats/text_settings.hpp"
#include "tools/infer/type_guess.hpp"

namespace weir::tools {

/// Adds the file's columns and all their values to `row`. Clears `has_header` in `text` if the file has no
/// header.
void scan_file(ByteReader& file, const std::string& name, TextKind format, TextSettings& text,
               TypeGuess& row);

}  // namespace weir::tools
