#include "plan/typing.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {
namespace {

using Arguments = std::vector<Expr>;
using Syntax = ast::Expression;

// Widens all the values to one type, and gives it. `what` fits "... have no common type".
Type unify(const std::vector<Expr*>& values, std::string_view what) {
  Type type = Type::Null;
  Expr first_typed;
  for (const Expr* value : values) {
    const auto common = common_type(type, (*value)->type);
    if (!common) {
      const bool blames_first = first_typed->kind == Expression::Kind::Literal;
      fail_at((*value)->where,
              fmt::format("{} have no common type: {} and {}", what, type.name(), (*value)->type.name()),
              blames_first ? conversion_hint(first_typed, (*value)->type) : conversion_hint(*value, type));
    }
    if (type == Type::Null) first_typed = *value;
    type = *common;
  }
  for (Expr* value : values) *value = widened(*value, type);
  return type;
}

Expr compared(const Location& where, Function function, Expr a, Expr b) {
  unify({&a, &b}, "the values compared");
  return call(where, function, Type::Bool, {a, b});
}

Expr is_null(const Expr& value) { return call(value->where, Function::IsNull, Type::Bool, {value}); }

template <Function kComparison>
Expr comparison(const Syntax& syntax, Arguments& arguments) {
  return compared(syntax.where, kComparison, arguments[0], arguments[1]);
}

template <Function kConnective>
Expr connective(const Syntax& syntax, Arguments& arguments) {
  for (Expr& argument : arguments)
    argument = as_condition(argument, kConnective == Function::And ? "AND" : "OR");
  return call(syntax.where, kConnective, Type::Bool, arguments);
}

template <Function kChoice>
Expr one_of_arguments(const Syntax& syntax, Arguments& arguments) {
  if (arguments.empty()) fail_at(syntax.where, fmt::format("{} needs an argument", syntax.name));
  std::vector<Expr*> values;
  for (Expr& argument : arguments) values.push_back(&argument);
  const Type type = unify(values, "the arguments of " + syntax.name);
  return call(syntax.where, kChoice, type, arguments);
}

Expr null_test(const Syntax& syntax, Arguments& arguments) {
  return call(syntax.where, Function::IsNull, Type::Bool, arguments);
}

Expr not_distinct(const Syntax& syntax, Arguments& arguments) {
  const Expr equal = comparison<Function::Equal>(syntax, arguments);
  const Expr both_null =
      call(syntax.where, Function::And, Type::Bool, {is_null(arguments[0]), is_null(arguments[1])});
  return call(syntax.where, Function::Coalesce, Type::Bool, {equal, both_null});
}

Expr between(const Syntax& syntax, Arguments& arguments) {
  return call(syntax.where, Function::And, Type::Bool,
              {compared(syntax.where, Function::GreaterEqual, arguments[0], arguments[1]),
               compared(syntax.where, Function::LessEqual, arguments[0], arguments[2])});
}

Expr in_list(const Syntax& syntax, Arguments& arguments) {
  Arguments tests;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    tests.push_back(compared(syntax.where, Function::Equal, arguments[0], arguments[i]));
  }
  return call(syntax.where, Function::Or, Type::Bool, std::move(tests));
}

Expr null_if(const Syntax& syntax, Arguments& arguments) {
  if (arguments.size() != 2) fail_at(syntax.where, "nullif takes two arguments");
  const Type type = arguments[0]->type;
  return call(
      syntax.where, Function::Case, type,
      {comparison<Function::Equal>(syntax, arguments), literal(syntax.where, type, {}), arguments[0]});
}

Expr case_of(const Syntax& syntax, Arguments& parts) {
  Expr subject;
  if (syntax.kind == Syntax::Kind::CaseOf) {
    subject = parts.front();
    parts.erase(parts.begin());
  }
  std::vector<Expr*> results;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    parts[i] = subject ? compared(parts[i]->where, Function::Equal, subject, parts[i])
                       : as_condition(parts[i], "WHEN");
    results.push_back(&parts[i + 1]);
  }
  results.push_back(&parts.back());
  const Type type = unify(results, "the results of CASE");
  return call(syntax.where, Function::Case, type, parts);
}

Expr cast(const Syntax& syntax, const Expr& value) {
  if (!can_cast(value->type, syntax.type)) {
    fail_at(syntax.where, fmt::format("cannot cast {} to {}", value->type.name(), syntax.type.name()),
            conversion_hint(value, syntax.type));
  }
  if (value->type == syntax.type) return value;
  return call(syntax.where, syntax.kind == Syntax::Kind::Cast ? Function::Cast : Function::TryCast,
              syntax.type, {value});
}

// The forms whose types no list of signatures can give.
const std::map<std::string, Expr (*)(const Syntax&, Arguments&)>& generic_forms() {
  static const std::map<std::string, Expr (*)(const Syntax&, Arguments&)> forms{
      {"=", comparison<Function::Equal>},
      {"<>", comparison<Function::NotEqual>},
      {"<", comparison<Function::Less>},
      {"<=", comparison<Function::LessEqual>},
      {">", comparison<Function::Greater>},
      {">=", comparison<Function::GreaterEqual>},
      {"and", connective<Function::And>},
      {"or", connective<Function::Or>},
      {"is null", null_test},
      {"is not distinct from", not_distinct},
      {"between", between},
      {"in", in_list},
      {"coalesce", one_of_arguments<Function::Coalesce>},
      {"least", one_of_arguments<Function::Least>},
      {"greatest", one_of_arguments<Function::Greatest>},
      {"nullif", null_if},
  };
  return forms;
}

std::vector<std::string> scalar_function_names() {
  std::vector<std::string> names{"coalesce", "nullif", "least", "greatest"};
  for (const Signature& signature : signatures()) {
    const std::string name(signature.name);
    const bool is_operator = name == "not" || name.size() <= 2;
    if (!is_operator && std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

std::string type_list(const std::vector<Type>& types) {
  std::vector<std::string> names;
  for (const Type type : types) names.push_back(type.name());
  return fmt::format("({})", joined(names));
}

Expr by_signature(const Syntax& syntax, Arguments& arguments) {
  std::vector<Type> types;
  for (const Expr& argument : arguments) types.push_back(argument->type);
  const Signature* signature = find_signature(syntax.name, types);
  if (signature == nullptr) {
    std::vector<std::string> forms;
    for (const Signature& other : signatures()) {
      if (other.name == syntax.name) forms.push_back(type_list(other.parameters));
    }
    fail_at(syntax.where, fmt::format("'{}' does not take {}", syntax.name, type_list(types)),
            "it takes " + joined(forms));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = widened(arguments[i], signature->parameters[i]);
  if (signature->function == Function::Identity) return arguments[0];
  return call(syntax.where, signature->function, signature->result, arguments);
}

}  // namespace

Expr typed(const Syntax& syntax, std::vector<Expr> arguments) {
  switch (syntax.kind) {
    case Syntax::Kind::Case:
    case Syntax::Kind::CaseOf: return case_of(syntax, arguments);
    case Syntax::Kind::Cast:
    case Syntax::Kind::TryCast: return cast(syntax, arguments[0]);
    default: {
      const auto form = generic_forms().find(syntax.name);
      return form == generic_forms().end() ? by_signature(syntax, arguments)
                                           : form->second(syntax, arguments);
    }
  }
}

void check_function_name(const Syntax& syntax) {
  std::vector<std::string> names = scalar_function_names();
  if (std::ranges::find(names, syntax.name) != names.end()) return;
  if (syntax.name == "tumble") fail_at(syntax.where, "TUMBLE stands only in GROUP BY, as an item of its own");
  std::ranges::copy(aggregate_names(), std::back_inserter(names));
  names.emplace_back("row_number");
  const auto near = near_miss(syntax.name, names);
  fail_at(syntax.where, fmt::format("the function '{}' is unknown, or not supported yet", syntax.name),
          near ? fmt::format("did you mean '{}'?", *near) : "the functions are " + joined(names));
}

Expr as_condition(const Expr& expression, std::string_view use) {
  if (widens_to(expression->type, Type::Bool)) return widened(expression, Type::Bool);
  fail_at(expression->where, fmt::format("{} needs a bool, but this is {}", use, expression->type.name()));
}

std::string conversion_hint(const Expr& value, Type wanted) {
  if (wanted == Type::Timestamp && value->kind == Expression::Kind::Literal) {
    return "a timestamp is written like TIMESTAMP '2024-01-02 14:30:00'";
  }
  if (wanted == Type::Interval && value->kind == Expression::Kind::Literal)
    return "an interval is written like 10 SECONDS";
  if (wanted == Type::Interval && value->type.is_number()) return "multiply by a unit: x * 1 SECOND";
  if (value->type == Type::Interval && wanted.is_number()) return "divide by a unit: x / 1 SECOND";
  return can_cast(value->type, wanted) ? fmt::format("convert it with CAST(... AS {})", wanted.name()) : "";
}

}  // namespace weir::plan
