// SQL's format() and printf().
#pragma once

#include "functions/declare_function.hpp"

namespace weir {

using FormattedValues = declaring::Rest<Operand::Form::AsTextOrNumber>;

// Both functions return NULL if any value is NULL.
std::optional<std::string_view> format_with_braces(CallSite& call, std::string_view format,
                                                   FormattedValues values);
std::optional<std::string_view> format_like_printf(CallSite& call, std::string_view format,
                                                   FormattedValues values);

}  // namespace weir
