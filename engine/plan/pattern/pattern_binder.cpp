#include "plan/pattern/pattern_binder.hpp"

#include <limits>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/aggregate_typing.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/sql_functions.hpp"
#include "plan/expressions/wall_times.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;
using Syntax = ast::Expression;
using Of = PatternRead::Of;

// The indexes of placeholder Inputs, which stand for something other than a column.
constexpr std::size_t kClassifier = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kMatchNumber = kClassifier - 1;
constexpr std::size_t kWholeRow = kClassifier - 2;

constexpr std::int64_t kMaxNavigationOffset = 1'000'000'000;
// The limit on the offset of last() in DEFINE, since each partial match must remember that many rows.
constexpr std::int64_t kMaxLastInCondition = 1000;

Expr of_variable(const Expr& value, const std::string& variable) {
  return rewritten(value, [&](const Expr& part) -> Expr {
    if (part->kind != Kind::Input) return nullptr;
    Expression named = *part;
    named.value = variable.empty() ? Value() : Value(variable);
    return make(std::move(named));
  });
}

std::string variable_of(const Expr& input) {
  return is_null(input->value) ? "" : std::get<std::string>(input->value);
}

Expr placeholder(const Location& where, std::size_t index, const Type& type,
                 const std::string& variable = "") {
  return of_variable(supplied(where, Kind::Input, index, {"", type}), variable);
}

bool is_call(const Syntax& syntax, std::string_view one, std::string_view other) {
  return syntax.kind == Syntax::Kind::Call && (syntax.name == one || syntax.name == other);
}

bool has_semantics(const Syntax& syntax) {
  return syntax.is_operator("running") || syntax.is_operator("final");
}

void expect_plain(const Syntax& call, std::size_t min_arguments, std::size_t max_arguments,
                  std::string_view arguments) {
  if (call.arguments.size() < min_arguments || call.arguments.size() > max_arguments || call.over ||
      call.has_filter || call.is_distinct || call.ignores_nulls || !call.order.empty())
    fail_at(call.where, fmt::format("in a pattern, write {}({})", call.name, arguments));
}

template <class Item>
std::size_t find_or_add(std::vector<Item>& items, const Item& item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (place == items.size()) items.push_back(item);
  return place;
}

}  // namespace

VariableNames::VariableNames(const std::vector<std::string>& variables,
                             const std::vector<ast::MatchRecognize::Subset>& subsets)
    : variables_(variables) {
  sets_[""] = Variables(variables.size(), true);
  for (std::size_t i = 0; i < variables.size(); ++i)
    (sets_[variables[i]] = Variables(variables.size()))[i] = true;
  for (const auto& [name, members] : subsets) {
    if (has(name.text))
      fail_at(name.where, fmt::format("there is already a variable called '{}'", name.text));
    Variables& set = sets_[name.text] = Variables(variables.size());
    for (const ast::Name& member : members) set[number_of(member)] = true;
  }
}

std::vector<std::string> VariableNames::names() const {
  std::vector<std::string> all;
  for (const auto& [name, set] : sets_) {
    if (!name.empty()) all.push_back(name);
  }
  return all;
}

const Variables& VariableNames::rows_of(const ast::Name& name) const {
  if (has(name.text)) return sets_.at(name.text);
  fail_at(name.where, fmt::format("the pattern has no variable '{}'", name.text),
          suggestion(name.text, names()));
}

std::size_t VariableNames::number_of(const ast::Name& variable) const {
  const auto found = std::ranges::find(variables_, variable.text);
  if (found != variables_.end()) return found - variables_.begin();
  fail_at(variable.where, fmt::format("'{}' does not stand in the PATTERN", variable.text),
          suggestion(variable.text, variables_));
}

PatternBinder::PatternBinder(RowPattern& pattern, PatternScope& scope, const VariableNames& variables,
                             const FromColumns& columns, const ModuleScope& module,
                             const ConstantEvaluator& evaluator)
    : ExpressionBinder(module, evaluator),
      pattern_(pattern),
      scope_(scope),
      variables_(variables),
      columns_(columns) {
  scope_.navigations = {{variables_.rows_of({})}};
}

Expr PatternBinder::bind_condition(const Syntax& syntax, std::size_t variable) {
  defined_ = variable;
  return resolved(as_condition(bind(syntax), "DEFINE"));
}

Expr PatternBinder::bind_special_form(const Syntax& syntax) {
  if (has_semantics(syntax)) return with_semantics(syntax);
  if (is_call(syntax, "prev", "next") || is_call(syntax, "first", "last")) return navigated(syntax, {});
  if (syntax.is_operator("rows of")) {
    const Syntax& variable = syntax.arguments.front();
    variables_.rows_of({variable.name, variable.where});
    return placeholder(syntax.where, kWholeRow, Type::Bool, variable.name);
  }
  if (!is_call(syntax, "classifier", "match_number")) return nullptr;
  if (syntax.name == "classifier") return classifier(syntax);
  expect_plain(syntax, 0, 0, "");
  return placeholder(syntax.where, kMatchNumber, Type::Long);
}

Expr PatternBinder::classifier(const Syntax& call) const {
  expect_plain(call, 0, 1, "[variable]");
  if (call.arguments.empty()) return placeholder(call.where, kClassifier, Type::String);
  const Syntax& variable = call.arguments.front();
  if (variable.kind != Syntax::Kind::Column || !variable.qualifier.empty())
    fail_at(variable.where, "classifier takes the name of a variable or a subset");
  variables_.rows_of({variable.name, variable.where});
  return placeholder(call.where, kClassifier, Type::String, variable.name);
}

Expr PatternBinder::column(const Syntax& syntax) {
  Syntax plain = syntax;
  std::string variable;
  if (!plain.qualifier.empty() && variables_.has(plain.qualifier.front())) {
    variable = plain.qualifier.front();
    plain.qualifier.erase(plain.qualifier.begin());
  }
  if (const Expr found = columns_.find(plain)) return of_variable(found, variable);
  if (variable.empty() && !plain.qualifier.empty())
    variables_.rows_of({plain.qualifier.front(), syntax.where});
  const std::string& name = head_of(plain);
  fail_at(syntax.where, fmt::format("unknown column '{}'", name), suggestion(name, columns_.names()));
}

bool PatternBinder::is_final(const Syntax& keyword) const {
  if (keyword.name != "final") return false;
  if (defined_) fail_at(keyword.where, "FINAL cannot stand in DEFINE, where the match is not yet complete");
  return pattern_.output != ast::MatchRecognize::Output::OneRow;
}

Expr PatternBinder::with_semantics(const Syntax& keyword) {
  const Syntax& call = keyword.arguments.front();
  if (is_call(call, "first", "last"))
    return navigated(call, {.variables = {}, .is_final = is_final(keyword)});
  if (find_aggregate(call.name) == nullptr)
    fail_at(keyword.where, "RUNNING and FINAL stand only before first, last or an aggregate");
  return aggregated(call, is_final(keyword) ? Semantics::Final : Semantics::Running);
}

Expr PatternBinder::navigated(const Syntax& call, Navigation navigation) {
  expect_plain(call, 1, 2, "value[, rows]");
  const bool is_physical = is_call(call, "prev", "next");
  const std::int64_t by_default = is_physical ? 1 : 0;
  const std::int64_t offset =
      call.arguments.size() == 1 ? by_default : amount(call.arguments[1], Type::Long, 0, "an offset");
  const std::int64_t max_offset =
      defined_ && call.name == "last" ? kMaxLastInCondition : kMaxNavigationOffset;
  if (offset > max_offset)
    fail_at(call.arguments[1].where,
            fmt::format("this offset can be at most {}", with_thousands(max_offset)));
  const Syntax& argument = call.arguments.front();
  if (is_physical) {
    navigation.physical = call.name == "prev" ? -offset : offset;
    const Syntax& inner = has_semantics(argument) ? argument.arguments.front() : argument;
    navigation.is_final = has_semantics(argument) && is_final(argument);
    if (is_call(inner, "first", "last")) return navigated(inner, navigation);
  } else {
    navigation.is_from_first = call.name == "first";
    navigation.logical = offset;
  }
  const Expr value = bind(argument);
  navigation.variables = rows_named_in({value}, call);
  if (!value->contains(Kind::Input) && !depends_on_step(value))
    fail_at(argument.where, fmt::format("{} needs a column, or classifier()", call.name));
  Expr on_its_row = on_row(value, navigation);
  if (value->kind == Kind::Input) return on_its_row;
  const Expr is_there = read_on(placeholder(call.where, kWholeRow, Type::Bool), navigation);
  return plan::call(call.where, Function::Case, value->type,
                    {is_there, on_its_row, literal(call.where, value->type, {})});
}

const Variables& PatternBinder::rows_named_in(const std::vector<Expr>& values, const Syntax& call) const {
  std::optional<std::string> name;
  for (const Expr& value : values) {
    rewritten(value, [&](const Expr& part) -> Expr {
      if (part->kind == Kind::Result)
        fail_at(
            part->where, fmt::format("this cannot stand inside {}", call.name),
            "first or last may stand alone inside prev or next; for anything else, take lag() in a subquery");
      if (part->kind != Kind::Input || part->index == kMatchNumber) return nullptr;
      if (name && *name != variable_of(part))
        fail_at(part->where,
                fmt::format("the columns inside {} must all have the same variable, or all have none",
                            call.name));
      name = variable_of(part);
      return part;
    });
  }
  return variables_.rows_of({name.value_or(""), call.where});
}

Expr PatternBinder::aggregate(const Syntax& syntax) { return aggregated(syntax, Semantics::Running); }

Expr PatternBinder::aggregated(const Syntax& call, Semantics semantics) {
  const bool is_final = semantics == Semantics::Final;
  AggregateUse use{call, *find_aggregate(call.name)};
  using Form = AggregateFunction::Form;
  if (call.over || use.function.form == Form::Lag || use.function.form == Form::Rank ||
      use.function.form == Form::NextId)
    fail_at(call.where, "a window function cannot stand in a pattern",
            "use prev(), or compute it in a subquery");
  check_shape(call, use.function);
  std::vector<Expr> parts;
  for (const Syntax& part : call.arguments) parts.push_back(bind(part));
  const Variables& variables = rows_named_in(parts, call);
  for (Expr& part : parts) part = on_row(part, Navigation(scope_.navigations.front()));
  use.take_parts(std::move(parts));

  const auto is_same = [&](const PatternTotals& other) {
    return other.variables == variables && other.is_final == is_final;
  };
  const auto source =
      static_cast<std::size_t>(std::ranges::find_if(scope_.totals, is_same) - scope_.totals.begin());
  if (source == scope_.totals.size()) scope_.totals.push_back({variables, is_final});
  calls_.resize(scope_.totals.size());
  return rewritten(typed_aggregate(std::move(use), evaluator()), [&](const Expr& part) -> Expr {
    if (part->kind != Kind::Aggregate) return nullptr;
    std::vector<Aggregate>& aggregates = scope_.totals[source].aggregates;
    const std::size_t index = intern(calls_[source], part);
    if (index == aggregates.size()) aggregates.push_back(Aggregate::of(part));
    return read({Of::Aggregate, source, index}, part);
  });
}

// Makes each column that is outside any navigation read its variable's latest row. In a condition, now() is
// the time of the row under test, so that the result does not depend on when the test runs.
Expr PatternBinder::resolved(const Expr& value) {
  return rewritten(value, [&](const Expr& part) -> Expr {
    if (defined_ && part->is_of_step()) return read_on(part, scope_.navigations.front());
    return part->kind == Kind::Input ? read_on(part, {variables_.rows_of({variable_of(part), part->where})})
                                     : nullptr;
  });
}

Expr PatternBinder::on_row(const Expr& value, const Navigation& navigation) {
  return rewritten(value, [&](const Expr& part) {
    return part->kind == Kind::Input || part->is_of_step() ? read_on(part, navigation) : nullptr;
  });
}

Expr PatternBinder::read_on(const Expr& part, Navigation navigation) {
  if (part->index == kMatchNumber) return read({Of::MatchNumber}, part);
  if (defined_ && navigation.variables[*defined_] && !navigation.is_from_first && navigation.logical == 0)
    navigation.variables = variables_.rows_of({});
  if (part->index != kClassifier) {
    const Expr held =
        part->index == kWholeRow ? literal(part->where, Type::Bool, std::int64_t{1}) : of_variable(part, "");
    return read({Of::Column, find_or_add(scope_.navigations, navigation), intern(pattern_.held, held)}, part);
  }
  if (defined_ && navigation.physical != 0) {
    // A later row has no variable yet.
    if (navigation.starts_at_current_row() && navigation.physical > 0)
      return literal(part->where, Type::String, {});
    if (!navigation.starts_at_current_row() || navigation.physical < -kMaxLastInCondition)
      fail_unsupported(part->where, "in DEFINE, this way to a classifier", "use last(classifier(), n)");
    navigation.logical = -std::exchange(navigation.physical, 0);
  }
  return read({Of::Classifier, find_or_add(scope_.navigations, navigation)}, part);
}

Expr PatternBinder::read(const PatternRead& read, const Expr& part) {
  const bool is_count =
      read.of == Of::MatchNumber || (read.of == Of::Aggregate && part->aggregate == AggregateKind::Count);
  return supplied(
      part->where, Kind::Result, find_or_add(scope_.reads, read),
      filled_with({part},
                  {.name = "", .type = part->type, .not_null = is_count, .where = part->declared_at}));
}

}  // namespace weir::plan
