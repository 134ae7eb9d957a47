#include "schema/type.hpp"

#include <weir/detail/flat_row.hpp>

namespace weir {

std::string Type::name() const {
  switch (kind_) {
    case Null: return "NULL";
    case Bool: return "bool";
    case Int: return "int";
    case Long: return "long";
    case Double: return "double";
    case String: return "string";
    case Timestamp: return "timestamp";
    case Interval: return "interval";
  }
  __builtin_unreachable();
}

std::uint32_t Type::width() const {
  switch (kind_) {
    case Bool: return sizeof(bool);
    case Int: return sizeof(std::int32_t);
    case String: return sizeof(detail::Text);
    default: return sizeof(std::int64_t);
  }
}

bool widens_to(Type from, Type to) {
  if (from == to || from == Type::Null) return true;
  return from.is_integer() && (to == Type::Long || to == Type::Double);
}

std::optional<Type> common_type(Type a, Type b) {
  if (widens_to(a, b)) return b;
  if (widens_to(b, a)) return a;
  return std::nullopt;
}

}  // namespace weir
