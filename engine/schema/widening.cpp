#include "schema/widening.hpp"

#include <algorithm>

namespace weir {
namespace {

bool has_names(const Type& nested) { return !nested.members().front().name.empty(); }

int whole_digits(const Type& number) { return number.precision() - number.scale(); }

std::optional<Type> common_nested(const Type& a, const Type& b) {
  if (a.is_capture() || b.is_capture()) return a == b ? std::optional(a) : std::nullopt;
  if (!has_names(a) && has_names(b)) return common_nested(b, a);
  Schema members;
  const bool match = members_match(b, a, [&](const Field& of_b, const Field& of_a) {
    const auto type = common_type(of_a.type, of_b.type);
    if (type) members.push_back({of_a.name, *type, of_a.not_null && of_b.not_null});
    return type.has_value();
  });
  return match ? std::optional(a.with_members(std::move(members))) : std::nullopt;
}

}  // namespace

std::optional<std::size_t> member_for(const Type& from, const Type& to, std::size_t index) {
  const std::string& name = to.members()[index].name;
  if (name.empty() || !has_names(from) || from.members()[index].name == name) return index;
  return find_field(from.members(), name);
}

bool members_match(const Type& from, const Type& to,
                   const std::function<bool(const Field&, const Field&)>& test) {
  if (from.kind() != to.kind() || from.members().size() != to.members().size()) return false;
  if ((from.is_capture() || to.is_capture()) && from != to) return false;
  for (std::size_t i = 0; i < to.members().size(); ++i) {
    const auto source = member_for(from, to, i);
    if (!source || !test(from.members()[*source], to.members()[i])) return false;
  }
  return true;
}

bool widens_to(const Type& from, const Type& to) {
  if (from == Type::Null) return true;
  if (from.is_nested())
    return members_match(from, to, [](const Field& a, const Field& b) { return widens_to(a.type, b.type); });
  if (from.is_exact_number() && (to == Type::Decimal || to == Type::Double)) return true;
  return from.kind() == to.kind() || (from == Type::Int && to == Type::Long);
}

bool always_fits(const Type& from, const Type& to) {
  if (from == Type::Null) return true;
  if (from.is_nested())
    return members_match(from, to, [](const Field& a, const Field& b) { return always_fits(a, b); });
  if (!widens_to(from, to)) return false;
  if (to == Type::Decimal) return from.scale() <= to.scale() && whole_digits(from) <= whole_digits(to);
  return to.limit() == 0 || (from.limit() != 0 && from.limit() <= to.limit());
}

bool always_fits(const Field& from, const Field& to) {
  return (from.not_null || !to.not_null) && always_fits(from.type, to.type);
}

std::optional<Type> common_type(const Type& a, const Type& b) {
  if (a == Type::Null || b == Type::Null) return a == Type::Null ? b : a;
  if (a.is_nested() && b.is_nested()) return common_nested(a, b);
  if (a.is_exact_number() && b.is_exact_number() && (a == Type::Decimal || b == Type::Decimal)) {
    const int scale = std::max(a.scale(), b.scale());
    const int precision = std::max(whole_digits(a), whole_digits(b)) + scale;
    return Type::decimal(std::min(precision, kMaxDecimalDigits), scale);
  }
  if (always_fits(a, b)) return b;
  if (always_fits(b, a)) return a;
  return std::nullopt;
}

bool can_cast(const Type& from, const Type& to) {
  if (widens_to(from, to)) return true;
  if (from.is_nested() || to.is_nested())
    return members_match(from, to, [](const Field& a, const Field& b) { return can_cast(a.type, b.type); });
  const auto is_numeric = [](const Type& type) { return type.is_number() || type == Type::Bool; };
  return from == Type::String || to == Type::String || (is_numeric(from) && is_numeric(to));
}

}  // namespace weir
