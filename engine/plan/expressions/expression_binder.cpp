#include "plan/expressions/expression_binder.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"
#include "plan/expressions/casts.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/months.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/schema_resolver.hpp"
#include "plan/expressions/sql_functions.hpp"
#include "plan/expressions/typing.hpp"
#include "syntax/literal_parser.hpp"

namespace weir::plan {
namespace {

using Syntax = ast::Expression;

bool may_call(const NativeOverloads* overloads, const Syntax& call) {
  return overloads != nullptr && !call.over && !call.has_filter && call.order.empty() &&
         std::ranges::any_of(*overloads, [&](const auto& function) {
           return function->parameters.size() == call.arguments.size();
         });
}

Expr bind_literal(const Syntax& syntax) {
  Expression result{.type = syntax.type, .where = syntax.where, .value = syntax.value};
  if (syntax.type == Type::Timestamp) result.time_kind = TimeKind::Instant;
  if (syntax.name == syntax::kWallTimeLiteral) result.time_kind = TimeKind::WallTime;
  const auto digits = DecimalText::parse(syntax.name);
  if (const auto type = digits ? digits->own_type() : std::nullopt)
    result.exact = literal(syntax.where, *type, DecimalValue{*digits->units(*type)});
  return make(std::move(result));
}

}  // namespace

Expr ExpressionBinder::bind(const Syntax& syntax) {
  if (Expr own = expansion_ == nullptr ? bind_special_form(syntax) : nullptr) return own;
  if (syntax.query)
    fail_at(syntax.where,
            "IN and EXISTS take a subquery only in the columns or the WHERE of a SELECT from a stream");
  switch (syntax.kind) {
    case Syntax::Kind::Literal: return bind_literal(syntax);
    case Syntax::Kind::Column: return expansion_ != nullptr ? argument(syntax) : column(syntax);
    case Syntax::Kind::Parameter: {
      const Expr& value = scope().parameter({syntax.name, syntax.where});
      return literal(syntax.where, value->type, value->value);
    }
    case Syntax::Kind::Call: return bind_call(syntax);
    case Syntax::Kind::Cast:
    case Syntax::Kind::TryCast: return bind_cast(syntax);
    default: {
      Expr shifted = bind_with_months(syntax, [this](const Syntax& operand) { return bind(operand); });
      return shifted ? shifted : typed(syntax, bind_arguments(syntax));
    }
  }
}

// A schema takes precedence over `date`, `time` and `json`.
Expr ExpressionBinder::bind_cast(const Syntax& syntax) {
  const Expr value = bind(syntax.arguments[0]);
  const ast::TypeForm& target = *syntax.cast_to;
  if (is_cast_only_type(target) && !scope().schemas().contains(target.name))
    return cast_to_cast_only_type(syntax, value);
  return cast(syntax, value, SchemaResolver(scope(), evaluator_).type_of(target));
}

std::vector<Expr> ExpressionBinder::bind_arguments(const Syntax& syntax) {
  std::vector<Expr> arguments;
  for (const Syntax& given : syntax.arguments) arguments.push_back(bind(given));
  return arguments;
}

const SqlFunction* ExpressionBinder::find_sql_function(const Syntax& call) const {
  return scope().find_function(
      call.name, expansion_ != nullptr ? expansion_->function.earlier_functions : module_.function_count());
}

// A module's own function takes precedence, and then the Registry's, so that adding a built-in function
// breaks no module.
Expr ExpressionBinder::bind_call(const Syntax& syntax) {
  const SqlFunction* own = find_sql_function(syntax);
  const NativeOverloads* native = scope().find_native_function(syntax.name);
  const bool is_aggregate = find_aggregate(syntax.name) != nullptr;
  if (own == nullptr && is_aggregate && !may_call(native, syntax)) return aggregate(syntax);
  if (own == nullptr) check_function_name(syntax, scope());
  for (const auto& [is_there, clause] : {std::pair{!syntax.order.empty(), "ORDER BY"},
                                         {syntax.over != nullptr, "OVER"},
                                         {syntax.has_filter, "FILTER"},
                                         {syntax.is_distinct, "DISTINCT"},
                                         {syntax.ignores_nulls, "IGNORE NULLS"}}) {
    if (is_there)
      fail_at(syntax.where, fmt::format("{} is not an aggregate, and takes no {}", syntax.name, clause));
  }
  if (own != nullptr) return expand(*own, syntax);
  const auto bind_operand = [this](const Syntax& operand) { return bind(operand); };
  if (Expr monthly = native == nullptr ? bind_with_months(syntax, bind_operand) : nullptr) return monthly;
  std::vector<Expr> arguments = bind_arguments(syntax);
  const bool has_built_in = !is_aggregate && is_built_in(syntax.name);
  Expr call = native != nullptr ? native_call(syntax, *native, arguments, has_built_in) : nullptr;
  return call ? call : typed(syntax, std::move(arguments));
}

Expr ExpressionBinder::expand(const SqlFunction& function, const Syntax& call) {
  const std::size_t wanted = function.syntax.parameters.size();
  if (call.arguments.size() != wanted) {
    fail_at(call.where,
            fmt::format("{} takes {}, but is given {}", call.name, counted(wanted, "argument"),
                        call.arguments.size()),
            "it is declared at " + function.name.where.file_and_line());
  }
  const Expansion expansion{function, bind_arguments(call)};
  const Expansion* outer = std::exchange(expansion_, &expansion);
  try {
    Expression body = *bind(function.syntax.body);
    expansion_ = outer;
    body.where = call.where;
    return make(std::move(body));
  } catch (const DiagnosticError& error) {
    expansion_ = outer;
    if (outer != nullptr) throw;
    throw DiagnosticError(
        fmt::format("{}\n  in the call of {} at {}", error.what(), call.name, call.where.file_and_line()));
  }
}

Expr ExpressionBinder::argument(const Syntax& column) const {
  const std::vector<ast::Name>& parameters = expansion_->function.syntax.parameters;
  const auto found = std::ranges::find(parameters, head_of(column), &ast::Name::text);
  return follow_path(expansion_->arguments[found - parameters.begin()], column, 1);
}

Expr ExpressionBinder::bind_constant(const Syntax& syntax) const {
  ExpressionBinder plain(module_, evaluator_);
  plain.expansion_ = expansion_;
  return plain.bind(syntax);
}

Value ExpressionBinder::constant(const Syntax& syntax, const Type& type, std::string_view what) const {
  const std::size_t given_reads = module_.given().reads;
  const Expr bound = bind_constant(syntax);
  if (module_.given().reads != given_reads) ++module_.given().constants;
  return constant_value(as_type(bound, type, what), what, evaluator_);
}

std::int64_t ExpressionBinder::amount(const Syntax& syntax, const Type& type, std::int64_t minimum,
                                      std::string_view what) const {
  const Value value = constant(syntax, type, what);
  if (!is_null(value) && std::get<std::int64_t>(value) >= minimum) return std::get<std::int64_t>(value);
  fail_at(syntax.where, fmt::format("{} must be {}", what, minimum == 0 ? "zero or more" : "more than zero"));
}

Expr ExpressionBinder::column(const Syntax& syntax) {
  const std::vector<std::string> parameters = module_.parameter_names();
  const bool is_parameter = std::ranges::find(parameters, syntax.name) != parameters.end();
  fail_at(syntax.where, fmt::format("a constant is needed here, but '{}' is a name", syntax.name),
          is_parameter ? fmt::format("the parameter is written ${}", syntax.name)
                       : "text stands in single quotes");
}

Expr ExpressionBinder::aggregate(const Syntax& syntax) {
  fail_at(syntax.where, fmt::format("{} is an aggregate, and cannot stand here", syntax.name));
}

Expr follow_path(Expr value, const Syntax& column, std::size_t used) {
  for (std::size_t part = used; part <= column.qualifier.size(); ++part)
    value = member_called(value, part < column.qualifier.size() ? column.qualifier[part] : column.name,
                          column.where);
  return value;
}

}  // namespace weir::plan
