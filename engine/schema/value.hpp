#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/int128.hpp"

namespace weir {

struct TupleValue;

/// One value that owns its bytes, for literals, defaults and saved state; rows in motion hold none.
/// Its type is known from elsewhere. A decimal is an Int128 of its smallest unit, a blob or a packed list is
/// a string, and bools and times are integers.
using Value = std::variant<std::monostate, std::int64_t, Int128, double, std::string, TupleValue>;

struct TupleValue {
  std::vector<Value> members;

  bool operator==(const TupleValue& other) const;
};

inline bool TupleValue::operator==(const TupleValue& other) const { return members == other.members; }

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

}  // namespace weir
