#include "plan/expression_binder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "plan/typing.hpp"

namespace weir::plan {
namespace {

using Syntax = ast::Expression;

bool reads_clock(const Expr& expression) {
  return expression->is_call(Function::Now) || std::ranges::any_of(expression->arguments, reads_clock);
}

}  // namespace

Expr ExpressionBinder::bind(const Syntax& syntax) {
  switch (syntax.kind) {
    case Syntax::Kind::Literal: return literal(syntax.where, syntax.type, syntax.value);
    case Syntax::Kind::Column: return column(syntax);
    case Syntax::Kind::Parameter: {
      const Expr& value = scope_.parameter({syntax.name, syntax.where});
      return literal(syntax.where, value->type, value->value);
    }
    case Syntax::Kind::Call:
      if (find_aggregate(syntax.name) || syntax.name == "row_number") return aggregate(syntax);
      check_function_name(syntax);
      if (syntax.over)
        fail_at(syntax.where, fmt::format("{} is not an aggregate, and takes no OVER", syntax.name));
      break;
    default: break;
  }
  std::vector<Expr> arguments;
  for (const Syntax& argument : syntax.arguments) arguments.push_back(bind(argument));
  return typed(syntax, std::move(arguments));
}

Value ExpressionBinder::constant(const Syntax& syntax, Type type, std::string_view what) const {
  const Expr value = as_type(ExpressionBinder(scope_, evaluator_).bind(syntax), type, what);
  if (reads_clock(value)) fail_at(syntax.where, fmt::format("{} must be a constant, and now() is not", what));
  return value->kind == Expression::Kind::Literal ? value->value : evaluator_(value);
}

Expr ExpressionBinder::column(const Syntax& syntax) {
  const std::vector<std::string> parameters = scope_.parameter_names();
  const bool is_parameter = std::ranges::find(parameters, syntax.name) != parameters.end();
  fail_at(syntax.where, fmt::format("a constant is needed here, but '{}' is a name", syntax.name),
          is_parameter ? fmt::format("the parameter is written ${}", syntax.name)
                       : "text stands in single quotes");
}

Expr ExpressionBinder::aggregate(const Syntax& syntax) {
  fail_at(syntax.where, fmt::format("{} is an aggregate, and cannot stand here", syntax.name));
}

Expr as_type(const Expr& value, Type type, std::string_view what) {
  if (widens_to(value->type, type)) return widened(value, type);
  fail_at(value->where, fmt::format("{} must be {}, but this is {}", what, type.name(), value->type.name()),
          conversion_hint(value, type));
}

}  // namespace weir::plan
