#include "functions/signatures.hpp"

#include <algorithm>
#include <array>

#include "schema/widening.hpp"

namespace weir {
namespace {

using enum Type::Kind;

constexpr auto kAggregates = std::to_array<std::pair<std::string_view, AggregateKind>>({
    {"count", AggregateKind::Count},
    {"sum", AggregateKind::Sum},
    {"avg", AggregateKind::Average},
    {"min", AggregateKind::Min},
    {"max", AggregateKind::Max},
    {"first", AggregateKind::First},
    {"last", AggregateKind::Last},
});

std::vector<Signature> make_signatures() {
  using enum Function;
  std::vector<Signature> all;
  for (const Type::Kind number : {Int, Long, Double}) {
    all.insert(all.end(), {
                              {"+", {number, number}, number, Add},
                              {"-", {number, number}, number, Subtract},
                              {"*", {number, number}, number, Multiply},
                              {"//", {number, number}, number, Divide},
                              {"%", {number, number}, number, Remainder},
                              {"round", {number}, number, Round},
                              {"round", {number, Long}, number, Round},
                          });
  }
  for (const Type::Kind amount : {Int, Long, Double, Interval}) {
    all.insert(all.end(), {
                              {"-", {amount}, amount, Negate},
                              {"+", {amount}, amount, Identity},
                              {"abs", {amount}, amount, Abs},
                          });
  }
  all.push_back({"/", {Double, Double}, Double, Divide});
  for (const Type::Kind factor : {Long, Double}) {
    all.insert(all.end(), {
                              {"*", {Interval, factor}, Interval, Multiply},
                              {"*", {factor, Interval}, Interval, Multiply},
                              {"/", {Interval, factor}, Interval, Divide},
                          });
  }
  all.insert(all.end(), {
                            {"+", {Interval, Interval}, Interval, Add},
                            {"+", {Timestamp, Interval}, Timestamp, Add},
                            {"+", {Interval, Timestamp}, Timestamp, Add},
                            {"-", {Interval, Interval}, Interval, Subtract},
                            {"-", {Timestamp, Timestamp}, Interval, Subtract},
                            {"-", {Timestamp, Interval}, Timestamp, Subtract},
                            {"/", {Interval, Interval}, Double, Divide},
                            {"not", {Bool}, Bool, Not},
                            {"now", {}, Timestamp, Now},
                        });
  return all;
}

}  // namespace

std::span<const Signature> signatures() {
  static const std::vector<Signature> all = make_signatures();
  return all;
}

const Signature* find_signature(std::string_view name, const std::vector<Type>& arguments) {
  for (const Signature& signature : signatures()) {
    if (signature.name == name && std::ranges::equal(arguments, signature.parameters, widens_to))
      return &signature;
  }
  return nullptr;
}

std::optional<AggregateKind> find_aggregate(std::string_view name) {
  for (const auto& [spelling, kind] : kAggregates) {
    if (spelling == name) return kind;
  }
  return std::nullopt;
}

std::vector<std::string> aggregate_names() {
  std::vector<std::string> names;
  for (const auto& [spelling, kind] : kAggregates) names.emplace_back(spelling);
  return names;
}

std::optional<Type> aggregate_result(AggregateKind kind, const Type& argument) {
  switch (kind) {
    case AggregateKind::Count: return Long;
    case AggregateKind::Sum:
      if (argument.is_integer() || argument == Bool) return Long;
      if (argument == Decimal) return Type::decimal(kMostDecimalDigits, argument.scale());
      return argument == Double || argument == Interval ? std::optional(argument) : std::nullopt;
    case AggregateKind::Average:
      if (argument.is_number()) return Double;
      return argument == Timestamp || argument == Interval ? std::optional(argument) : std::nullopt;
    default: return argument;
  }
}

bool can_cast(const Type& from, const Type& to) {
  if (widens_to(from, to)) return true;
  if (from.is_nested() || to.is_nested())
    return members_match(from, to, [](const Field& a, const Field& b) { return can_cast(a.type, b.type); });
  const auto is_numeric = [](const Type& type) { return type.is_number() || type == Bool; };
  return from == String || to == String || (is_numeric(from) && is_numeric(to));
}

}  // namespace weir
