// The first pass of `weir infer`, which feeds every value of a file to the guesses of its columns' types.
#pragma once

#include "connectors/formats/text_settings.hpp"
#include "tools/infer/type_guess.hpp"

namespace weir::tools {

/// The lines of a file that are not rows of its table.
struct OtherLines {
  /// Footers and totals, in order.
  std::vector<std::uint64_t> footers;
  /// Where another section starts, if none was chosen, and how to choose one.
  std::optional<std::uint64_t> next_section;
  std::string section_hint;
};

/// Adds the file's columns and all their values to `row`. Clears `has_header` in `text` if the file has no
/// header.
OtherLines scan_file(ByteReader& file, const std::string& name, TextKind format, TextSettings& text,
                     TypeGuess& row);

}  // namespace weir::tools
