#include "plan/expressions/typing.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "functions/catalog.hpp"
#include "functions/scalar/json_path.hpp"
#include "functions/scalar/list_functions.hpp"
#include "plan/expressions/built_in_calls.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/group_window.hpp"
#include "plan/expressions/months.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/wall_times.hpp"
#include "schema/widening.hpp"

namespace weir::plan {
namespace {

using Arguments = std::vector<Expr>;
using Syntax = ast::Expression;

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

Expr negation(const Syntax& syntax, Arguments& arguments) {
  return call(syntax.where, Function::Not, Type::Bool, {as_condition(arguments[0], "NOT")});
}

// date_part('epoch', ...) becomes epoch(), as its result type differs from that of the other parts.
Expr date_part(const Syntax& syntax, Arguments& arguments) {
  const bool is_literal =
      (arguments.size() == 2 || arguments.size() == 3) && arguments[0]->kind == Expression::Kind::Literal;
  const auto* part = is_literal ? std::get_if<std::string>(&arguments[0]->value) : nullptr;
  if (part != nullptr && equal_ignoring_case(*part, "epoch"))
    return built_in_call(syntax.where, "epoch", {arguments[1]});
  return built_in_call(syntax.where, syntax.name, arguments);
}

Expr time_in_zone(const Syntax& syntax, Arguments& arguments) {
  if (arguments.size() != 2) fail_at(syntax.where, "timezone takes a zone and a timestamp");
  return at_time_zone(syntax.where, arguments[1], arguments[0]);
}

// A literal path with a wildcard makes the result a list.
Expr json_extraction(const Syntax& syntax, Arguments& arguments) {
  const std::string* path = arguments.size() == 2 ? literal_text(arguments[1]) : nullptr;
  bool is_list = false;
  try {
    is_list = path != nullptr && JsonValuePath(*path).has_wildcard();
  } catch (const Error& error) {
    fail_at(arguments[1]->where, error.what());
  }
  if (!is_list) return built_in_call(syntax.where, syntax.name, arguments);
  return built_in_call(syntax.where,
                       syntax.name == "json_extract" ? "json_extract_all" : "json_extract_all_strings",
                       arguments);
}

// The sum of decimals keeps their scale, which no overload can say.
Expr list_sum(const Syntax& syntax, Arguments& arguments) {
  const Type list = arguments.size() == 1 ? arguments[0]->type : Type();
  if (list != Type::List || list.element() != Type::Decimal)
    return built_in_call(syntax.where, syntax.name, arguments);
  return helper_call(syntax.where, syntax.name, sum_of_decimal_list(),
                     Type::decimal(kMaxDecimalDigits, list.element().scale()), arguments);
}

Expr misplaced_months(const Syntax& syntax, Arguments& /*arguments*/) { fail_misplaced_months(syntax.where); }

Expr misplaced_count(const Syntax& syntax, Arguments& /*arguments*/) {
  fail_at(syntax.where, "ROWS and OF stand only in GROUP BY TUMBLE(...)");
}

Expr unnest(const Syntax& syntax, Arguments& arguments) {
  if (arguments.size() != 1) fail_at(syntax.where, "unnest takes one argument");
  check_is_list(arguments[0], "unnest");
  if (arguments[0]->contains(Expression::Kind::Unnest))
    fail_at(syntax.where, "unnest cannot be nested",
            "use a subquery, or FROM S, UNNEST(a) AS x, UNNEST(x) AS y");
  return make({.kind = Expression::Kind::Unnest,
               .type = arguments[0]->type.element(),
               .where = syntax.where,
               .arguments = arguments});
}

// The operators and functions whose types cannot be described by a list of overloads.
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
      {"not", negation},
      {"date_part", date_part},
      {"datepart", date_part},
      {"timezone", time_in_zone},
      {"json_extract", json_extraction},
      {"json_extract_string", json_extraction},
      {"list_sum", list_sum},
      {"n months", misplaced_months},
      {"n rows", misplaced_count},
      {"n of", misplaced_count},
      {"unnest", unnest},
  };
  return forms;
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const FunctionFamily& family : catalog()) {
    for (const BuiltIn& function : family.functions)
      std::ranges::move(words_of(function.names), std::back_inserter(names));
  }
  for (const AggregateFunction& function : aggregate_functions())
    std::ranges::move(words_of(function.names), std::back_inserter(names));
  std::erase_if(names, [](const std::string& name) { return name.front() < 'a' || name.front() > 'z'; });
  return names;
}

std::string missing_function_hint(const std::string& function) {
  static const std::map<std::string, std::string> reasons{
      {"position", "write position(part IN text)"},
      {"extract", "write extract(hour FROM time)"},
      {"any", "write x IN list"},
      {"today", "take now()::date"},
      {"date", "write time::date"},
      {"list_filter", "a lambda is not supported; UNNEST the list"},
      {"list_transform", "a lambda is not supported; UNNEST the list"},
      {"to_months", "add (n) MONTHS to a timestamp"},
      {"to_years", "add (n) YEARS to a timestamp"},
      {"prev", "it stands only in MATCH_RECOGNIZE; elsewhere take lag()"},
      {"next", "it stands only in MATCH_RECOGNIZE"},
      {"classifier", "it stands only in MATCH_RECOGNIZE"},
      {"match_number", "it stands only in MATCH_RECOGNIZE"},
      {"random", "the same input must always give the same output"}};
  return reasons.contains(function) ? reasons.at(function) : "";
}

}  // namespace

Expr compared(const Location& where, Function function, Expr a, Expr b) {
  unify({&a, &b}, "the values compared");
  const auto saturated = [](const Expr& value) {
    const bool may_overflow = value->is_call(Function::Fit) && value->type == Type::Decimal &&
                              !always_fits(value->arguments[0]->type, value->type);
    return may_overflow ? call(value->where, Function::Saturate, value->type, {value->arguments[0]}) : value;
  };
  return call(where, function, Type::Bool, {saturated(a), saturated(b)});
}

Expr typed(const Syntax& syntax, std::vector<Expr> arguments) {
  switch (syntax.kind) {
    case Syntax::Kind::Case:
    case Syntax::Kind::CaseOf: return case_of(syntax, arguments);
    case Syntax::Kind::Tuple: return tuple_of(syntax.where, syntax.qualifier, std::move(arguments));
    case Syntax::Kind::List: return list_of(syntax.where, std::move(arguments));
    case Syntax::Kind::Member: return member_called(arguments[0], syntax.name, syntax.where);
    case Syntax::Kind::Element:
      if (arguments[0]->type == Type::String)
        return built_in_call(syntax.where, "list_extract", std::move(arguments));
      return element_of(syntax.where, arguments[0], arguments[1]);
    case Syntax::Kind::Slice:
      if (arguments[0]->type == Type::String)
        return built_in_call(syntax.where, "list_slice", std::move(arguments));
      return slice_of(syntax.where, arguments[0], arguments[1], arguments[2]);
    default: {
      const auto form = generic_forms().find(syntax.name);
      return form == generic_forms().end() ? built_in_call(syntax.where, syntax.name, std::move(arguments))
                                           : form->second(syntax, arguments);
    }
  }
}

bool is_built_in(const std::string& function) {
  return find_built_in(function) != nullptr || find_aggregate(function) != nullptr;
}

void check_function_name(const Syntax& syntax, const ModuleScope& scope) {
  if (is_built_in(syntax.name) || scope.find_native_function(syntax.name) != nullptr) return;
  if (scope.may_lack_import(syntax.name)) throw AlreadyReported();
  if (is_group_window(syntax))
    fail_at(syntax.where, "a window stands only in GROUP BY, as an item of its own");
  std::vector<std::string> names = built_in_names();
  std::ranges::move(scope.function_names(), std::back_inserter(names));
  const auto near = near_miss(syntax.name, names);
  std::string hint = scope.hidden_function_hint(syntax.name);
  if (hint.empty()) hint = missing_function_hint(syntax.name);
  if (hint.empty())
    hint = near ? fmt::format("did you mean '{}'?", *near) : "`weir functions` lists them all";
  fail_at(syntax.where, fmt::format("unknown function '{}'", syntax.name), hint);
}

}  // namespace weir::plan
