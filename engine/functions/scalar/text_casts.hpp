// The casts from and to text that are C++ functions, since their other side is not a plain type.
#pragma once

#include "functions/catalog.hpp"

namespace weir {

enum class TextCast { ToDate, ToTime, ToJson, ToTupleOrList, FromTupleOrList };

/// If `is_try`, the function returns NULL for text that it cannot read. Otherwise that is a row error.
const Overload& overload_of(TextCast cast, bool is_try);

}  // namespace weir
