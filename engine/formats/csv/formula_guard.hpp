// The apostrophe that keeps a spreadsheet from running a CSV cell as a formula.
#pragma once

#include <string_view>

namespace weir {

constexpr char kFormulaGuard = '\'';

/// Whether a spreadsheet may run the text, once any apostrophes at its start are gone. Text that already
/// looks guarded thus gets one more apostrophe, and a reader can always take one off.
bool needs_formula_guard(std::string_view text);

inline std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with(kFormulaGuard) && needs_formula_guard(cell) ? cell.substr(1) : cell;
}

}  // namespace weir
