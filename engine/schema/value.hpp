#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace weir {

/// One value that owns its bytes, for literals, defaults and saved state; rows in motion hold none.
/// Its type is known from elsewhere: all but doubles and strings are held as integers.
using Value = std::variant<std::monostate, std::int64_t, double, std::string>;

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

}  // namespace weir
