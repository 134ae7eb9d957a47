#include "plan/expression.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/hash.hpp"
#include "base/memory/budget.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "weir/detail/extensions.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;

// Aliases that build on each other can double an expression's size with every one.
constexpr std::size_t kMaxExpressionParts = 500'000;
constexpr std::size_t kMaxExpressionDepth = 1200;

void add_value(Fingerprint& hash, const Value& value) {
  std::visit(Overloaded{[](std::monostate) {}, [&](const std::string& text) { hash.add(text); },
                        [&](DecimalValue decimal) {
                          hash.add(low_half(decimal.units)).add(high_half(decimal.units));
                        },
                        [&](const TupleValue& tuple) {
                          for (const Value& member : tuple.members)
                            add_value(hash.add(member.index()), member);
                        },
                        [&](auto number) { hash.add(std::bit_cast<std::uint64_t>(number)); }},
             value);
}

std::uint64_t expression_fingerprint(const Expression& expression) {
  Fingerprint hash;
  hash.add(static_cast<std::uint64_t>(expression.kind)).add(expression.type.name()).add(expression.index);
  hash.add(static_cast<std::uint64_t>(expression.function))
      .add(static_cast<std::uint64_t>(expression.aggregate));
  add_value(hash, expression.value);
  if (expression.native) hash.add(expression.native->name);
  for (const Expr& argument : expression.arguments) hash.add(argument->fingerprint);
  return hash.value();
}

}  // namespace

Expr make(Expression expression) {
  Budget::check();
  expression.size = expression.depth = 1;
  expression.kinds_within = 1U << static_cast<unsigned>(expression.kind);
  for (const Expr& argument : expression.arguments) {
    expression.size += argument->size;
    expression.depth = std::max(expression.depth, argument->depth + 1);
    expression.kinds_within |= argument->kinds_within;
  }
  if (expression.size > kMaxExpressionParts || expression.depth > kMaxExpressionDepth) {
    fail_at(expression.where,
            fmt::format("this expression is too large with its aliases written out: the limits are {} parts "
                        "and {} levels",
                        with_thousands(kMaxExpressionParts), with_thousands(kMaxExpressionDepth)),
            "compute a part of it in a subquery");
  }
  check_size(expression.type, expression.where);
  expression.fingerprint = expression_fingerprint(expression);
  return std::make_shared<const Expression>(std::move(expression));
}

Expr literal(const Location& where, Type type, Value value) {
  return make({.type = std::move(type), .where = where, .value = std::move(value)});
}

Expr call(const Location& where, Function function, Type result, std::vector<Expr> arguments) {
  return make({.kind = Kind::Call,
               .type = std::move(result),
               .where = where,
               .arguments = std::move(arguments),
               .function = function});
}

Expr supplied(const Location& where, Kind kind, std::size_t index, const Field& field) {
  const TimeKind time_kind = field.lineage ? field.lineage->time_kind : TimeKind::Instant;
  return make({.kind = kind,
               .type = field.type,
               .where = where,
               .index = index,
               .may_be_null = !field.not_null,
               .time_kind = field.type == Type::Timestamp ? time_kind : TimeKind::Unknown,
               .declared_at = field.where});
}

std::vector<Expr> columns_of(const Schema& schema, const Location& where, Kind side, bool is_nullable) {
  std::vector<Expr> columns;
  for (Field field : schema) {
    field.not_null &= !is_nullable;
    columns.push_back(supplied(where, side, columns.size(), field));
  }
  return columns;
}

std::optional<std::size_t> part_read(const Expr& value, Kind side, const Schema& columns) {
  if (value->kind == side) return count_parts(columns, value->index);
  if (!value->is_call(Function::Member)) return std::nullopt;
  const Expr& tuple = value->arguments.front();
  const auto part = part_read(tuple, side, columns);
  return part ? std::optional(*part + 1 + count_parts(tuple->type.members(), value->index)) : std::nullopt;
}

bool same(const Expr& a, const Expr& b) {
  if (a == b) return true;
  return a->fingerprint == b->fingerprint && a->kind == b->kind && a->type == b->type &&
         a->index == b->index && a->function == b->function && a->aggregate == b->aggregate &&
         a->native == b->native && a->order == b->order && a->value == b->value &&
         std::ranges::equal(a->arguments, b->arguments, same);
}

std::size_t intern(std::vector<Expr>& list, const Expr& expression) {
  const auto found = std::ranges::find_if(list, [&](const Expr& listed) { return same(listed, expression); });
  const auto index = static_cast<std::size_t>(found - list.begin());
  if (index == list.size()) list.push_back(expression);
  return index;
}

Expr find_part(const Expr& expression, Kind kind) {
  if (expression->kind == kind) return expression;
  for (const Expr& argument : expression->arguments) {
    if (argument->contains(kind)) return find_part(argument, kind);
  }
  return nullptr;
}

bool calls(const Expr& expression, Function function) {
  return expression->is_call(function) ||
         std::ranges::any_of(expression->arguments, [&](const Expr& part) { return calls(part, function); });
}

Expr rewritten(const Expr& expression, const std::function<Expr(const Expr&)>& replacement) {
  std::unordered_map<Expr, Expr> done;
  const std::function<Expr(const Expr&)> rewrite = [&](const Expr& part) {
    Expr& result = done[part];
    if (!result) result = replacement(part);
    if (result) return result;
    Expression copy = *part;
    for (Expr& argument : copy.arguments) argument = rewrite(argument);
    if (copy.arguments == part->arguments) return result = part;
    return result = make(std::move(copy));
  };
  return rewrite(expression);
}

Value constant_value(const Expr& expression, std::string_view what, const ConstantEvaluator& evaluator) {
  if (calls(expression, Function::Now))
    fail_at(expression->where, fmt::format("{} must be a constant, and now() is not", what));
  if (!expression->is_made_of_literals() || depends_on_step(expression))
    fail_at(expression->where, fmt::format("{} must be a constant", what));
  return expression->kind == Kind::Literal ? expression->value : evaluator(expression);
}

}  // namespace weir::plan
