#include "formats/csv/formula_guard.hpp"

namespace weir {

bool needs_formula_guard(std::string_view text) {
  // Text that has only these characters after its sign, like `@ES#` or `-1.5`, cannot call a function.
  constexpr std::string_view kHarmless = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz.#_%";
  const std::size_t start = text.find_first_not_of(kFormulaGuard);
  if (start == std::string_view::npos) return false;
  switch (text[start]) {
    case '=':
    case '\t':
    case '\r':
    case '\n': return true;
    case '+':
    case '-':
    case '@': return text.find_first_not_of(kHarmless, start + 1) != std::string_view::npos;
    default: return false;
  }
}

}  // namespace weir
