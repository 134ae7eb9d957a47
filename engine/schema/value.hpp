// A dynamically typed SQL value, for use outside the per-row path.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/int128.hpp"

namespace weir {

struct DecimalValue {
  Int128 units = 0;

  bool operator==(const DecimalValue&) const = default;
};

struct TupleValue;

/// One value that owns its bytes, for literals, defaults and saved state. Rows in flight never hold one. It
/// does not record its SQL type: a blob or a packed list is a string, and bools and times are integers.
using Value = std::variant<std::monostate, std::int64_t, DecimalValue, double, std::string, TupleValue>;

struct TupleValue {
  std::vector<Value> members;

  bool operator==(const TupleValue& other) const;
};

inline bool TupleValue::operator==(const TupleValue& other) const { return members == other.members; }

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

}  // namespace weir
