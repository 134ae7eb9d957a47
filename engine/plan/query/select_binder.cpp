#include "plan/query/select_binder.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/aggregate_typing.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/group_window.hpp"
#include "plan/expressions/sql_functions.hpp"
#include "plan/expressions/typing.hpp"
#include "plan/query/window_functions.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;
using Syntax = ast::Expression;

void forbid(const Expr& expression, std::initializer_list<Kind> kinds, std::string_view place) {
  for (const Kind kind : kinds) {
    if (!expression->contains(kind)) continue;
    const Location& where = find_part(expression, kind)->where;
    const bool in_filter = place == "WHERE" || place == "HAVING";
    if (kind == Kind::Unnest)
      fail_at(where, fmt::format("unnest cannot stand in {}", place),
              "put it in FROM: FROM S, UNNEST(list) AS x");
    if (kind == Kind::Aggregate) {
      fail_at(where, fmt::format("an aggregate cannot stand in {}", place),
              in_filter ? "use HAVING" : "use a subquery");
    }
    if (kind == Kind::WindowAggregate) {
      fail_at(where, fmt::format("a window function cannot stand in {}", place),
              in_filter ? "use QUALIFY" : "use a subquery");
    }
    fail_at(where, fmt::format("a window's bounds cannot stand in {}", place), in_filter ? "use HAVING" : "");
  }
}

class SelectBinder final : public ExpressionBinder {
 public:
  SelectBinder(const FromColumns& columns, const ModuleScope& scope, const ConstantEvaluator& evaluator,
               const FromColumns* outer = nullptr)
      : ExpressionBinder(scope, evaluator), columns_(columns), outer_(outer) {}

  BoundSelect bind_clauses(const ast::Select& select, const std::vector<Expr>& table_key) {
    table_key_ = table_key;
    for (const ast::NamedWindow& named : select.windows) window_functions_.declare(named);
    for (const Syntax& item : select.group_by) bind_window(item);
    for (const auto& item : select.items) bind_item(item);
    if (bound_.outputs.empty()) fail_at(select.where, "this SELECT has no columns left");
    if (select.filter) bound_.filter = as_condition(bind_on_rows(*select.filter, "WHERE"), "WHERE");
    if (select.groups_by_all) group_by_outputs();
    for (const Syntax& item : select.group_by) bind_key(item);
    if (select.having) bind_having(*select.having);
    if (select.qualify) bound_.qualify = as_condition(bind(*select.qualify), "QUALIFY");
    if (select.qualify) forbid(bound_.qualify, {Kind::Unnest}, "QUALIFY");
    if (select.qualify && window_functions_.frames().empty()) {
      fail_at(select.qualify->where, "QUALIFY filters on window functions, and this SELECT has none",
              "use WHERE");
    }
    bound_.is_grouped =
        bound_.is_grouped || !select.group_by.empty() || select.groups_by_all || select.having;
    bound_.is_distinct = select.is_distinct;
    if (select.order_and_limit) bind_top_n(*select.order_and_limit);
    bound_.frames = window_functions_.frames();
    return std::move(bound_);
  }

  // Binds an expression over single rows, before any grouping.
  Expr bind_on_rows(const Syntax& syntax, std::string_view place, bool may_read_bounds = false) {
    const bool outer = std::exchange(is_on_rows_, true);
    Expr bound = bind(syntax);
    is_on_rows_ = outer;
    forbid(bound, {Kind::Aggregate, Kind::WindowAggregate, Kind::Unnest}, place);
    if (!may_read_bounds) forbid(bound, {Kind::WindowStart, Kind::WindowEnd}, place);
    return bound;
  }

 private:
  void bind_item(const std::variant<ast::Star, ast::Output>& item) {
    if (const auto* star = std::get_if<ast::Star>(&item)) {
      std::ranges::move(columns_.expand(*star), std::back_inserter(bound_.outputs));
      return;
    }
    const auto& [syntax, alias] = std::get<ast::Output>(item);
    const bool is_column = syntax.kind == Syntax::Kind::Column || syntax.kind == Syntax::Kind::Member;
    const std::string name = alias ? alias->text : is_column ? syntax.name : std::string(syntax.where.text());
    bound_.outputs.push_back({name, bind(syntax)});
    if (alias) aliases_[name] = bound_.outputs.back().value;
  }

  // A module may define its own functions called session and hop, which then take precedence.
  bool is_window(const Syntax& item) const {
    return is_group_window(item) && (item.name == "tumble" || find_sql_function(item) == nullptr);
  }

  void bind_window(const Syntax& item) {
    if (!is_window(item)) return;
    if (bound_.window) fail_at(item.where, "GROUP BY takes one window");
    GroupWindow window = group_window(item, *this);
    if (window.kind == GroupWindow::Kind::Count) window.is_full = bind_is_full(item.arguments.front());
    bound_.window = std::move(window);
  }

  Expr bind_is_full(const Syntax& count) {
    const Syntax& number = count.arguments.front();
    const bool is_of_rows = count.arguments.size() == 1;
    const Syntax total{.where = count.where, .name = is_of_rows ? "count" : "sum"};
    AggregateUse use{total, *find_aggregate(total.name)};
    if (!is_of_rows) use.arguments = {bind_on_rows(count.arguments.back(), "a window")};
    const Expr wanted =
        is_of_rows ? as_type(bind_constant(number), Type::Long, "ROWS") : bind_constant(number);
    const Expr is_positive =
        compared(number.where, Function::Greater, wanted, literal(number.where, Type::Int, std::int64_t{0}));
    if (constant_value(is_positive, "a window's size", evaluator()) != Value(std::int64_t{1}))
      fail_at(number.where, "a window's size must be more than zero");
    // NOT (total < wanted), unlike >=, lets a NaN close the window instead of keeping it open for ever.
    const Expr is_short = compared(count.where, Function::Less, typed_aggregate(use, evaluator()), wanted);
    return call(count.where, Function::Not, Type::Bool, {is_short});
  }

  void group_by_outputs() {
    for (const auto& [name, value] : bound_.outputs) {
      const auto contains = [&](Kind kind) { return value->contains(kind); };
      if (value->contains(Kind::Input) &&
          std::ranges::none_of(std::array{Kind::Aggregate, Kind::WindowAggregate, Kind::WindowStart,
                                          Kind::WindowEnd, Kind::Unnest},
                               contains))
        intern(bound_.keys, value);
    }
  }

  // Running results cannot be sorted or counted off, so ORDER BY and LIMIT make each group give only its
  // last.
  void bind_top_n(const ast::OrderAndLimit& syntax) {
    TopN top_n{syntax.where, syntax.order};
    const std::optional<GroupWindow>& window = bound_.window;
    if (window && !window->is_shared() && !window->is_by_completion()) {
      fail_at(syntax.where, "ORDER BY and LIMIT apply within a window, and each of these has one group",
              "to apply them to all the results, select from this query as a subquery");
    }
    top_n.scope = !table_key_.empty()             ? TopN::Scope::Table
                  : window && window->is_shared() ? TopN::Scope::Window
                                                  : TopN::Scope::Stream;
    std::vector<NamedExpr> keys;
    for (const Syntax& key : syntax.keys) keys.push_back({std::string(key.where.text()), sort_key(key)});
    std::ranges::move(keys, std::back_inserter(bound_.outputs));
    if (syntax.limit) top_n.limit = amount(*syntax.limit, Type::Long, 0, "LIMIT");
    if (syntax.offset) top_n.offset = amount(*syntax.offset, Type::Long, 0, "OFFSET");

    bound_.top_n = std::move(top_n);
  }

  Expr sort_key(const Syntax& key) {
    if (key.kind == Syntax::Kind::Literal && key.type.is_integer()) return output_at(key);
    if (key.kind == Syntax::Kind::Literal)
      fail_at(key.where, "ORDER BY a constant sorts nothing",
              "a column's name stands in double quotes, or in none");
    const auto output = std::ranges::find(bound_.outputs, key.name, &NamedExpr::name);
    if (key.kind == Syntax::Kind::Column && key.qualifier.empty() && output != bound_.outputs.end())
      return output->value;
    return bind_on_groups(key);
  }

  void bind_key(const Syntax& item) {
    if (is_window(item)) return;
    const bool is_position = item.kind == Syntax::Kind::Literal && item.type.is_integer();
    const Expr key = is_position ? output_at(item) : bind(item);
    if (key->kind == Kind::WindowStart || key->kind == Kind::WindowEnd) return;
    forbid(key, {Kind::Aggregate, Kind::WindowAggregate, Kind::WindowStart, Kind::WindowEnd, Kind::Unnest},
           "GROUP BY");
    intern(bound_.keys, key);
  }

  Expr output_at(const Syntax& position) const {
    const std::int64_t number = std::get<std::int64_t>(position.value);
    if (number >= 1 && number <= std::ssize(bound_.outputs)) return bound_.outputs[number - 1].value;
    fail_at(position.where,
            fmt::format("there is no column {}: the SELECT has {}", number, bound_.outputs.size()));
  }

  Expr bind_on_groups(const Syntax& syntax) {
    is_on_groups_ = bound_.is_grouped || !bound_.keys.empty() || bound_.window;
    Expr bound = bind(syntax);
    is_on_groups_ = false;
    return bound;
  }

  void bind_having(const Syntax& syntax) {
    bound_.is_grouped = true;
    bound_.having = as_condition(bind_on_groups(syntax), "HAVING");
    forbid(bound_.having, {Kind::WindowAggregate, Kind::Unnest}, "HAVING");
  }

  Expr window_bound(const Syntax& syntax) const {
    const bool is_start = syntax.name == "window_start";
    if (!bound_.window || bound_.window->is_by_completion() || !syntax.qualifier.empty() ||
        (!is_start && syntax.name != "window_end"))
      return nullptr;
    const bool always_has_time = bound_.window->kind != GroupWindow::Kind::Count;
    return supplied(syntax.where, is_start ? Kind::WindowStart : Kind::WindowEnd, 0,
                    {"", Type::Timestamp, always_has_time});
  }

  Expr bind_special_form(const Syntax& syntax) override {
    const Expr answer = syntax.query ? columns_.answer_to(*syntax.query) : nullptr;
    if (!answer) return nullptr;
    Expression placed = *answer;
    placed.where = syntax.where;
    return make(std::move(placed));
  }

  // A column takes precedence over an alias of the same name. In HAVING and in a grouped ORDER BY, it does so
  // only if it is a grouping key or is inside an aggregate.
  Expr column(const Syntax& syntax) override {
    Expr bound = window_bound(syntax);
    if (bound && !is_on_rows_) return bound;
    Expr input = columns_.find(syntax);
    if (!input && outer_ != nullptr) input = outer_->find(syntax);
    const auto alias = syntax.qualifier.empty() || !input ? aliases_.find(head_of(syntax)) : aliases_.end();
    if (input && alias == aliases_.end()) return input;
    const auto is_input = [&](const Expr& key) { return same(key, input); };
    if (input && (!is_on_groups_ || is_on_rows_ || std::ranges::any_of(bound_.keys, is_input))) return input;
    if (alias != aliases_.end()) return follow_path(alias->second, syntax, 1);
    if (!syntax.qualifier.empty()) columns_.fail_unknown_source(syntax.qualifier, syntax.where);
    if (bound) return bound;
    fail_at(syntax.where, fmt::format("unknown column '{}'", syntax.name), hint_for(syntax));
  }

  std::string hint_for(const Syntax& unknown) const {
    if (unknown.name == "window_start" || unknown.name == "window_end")
      return "it comes with GROUP BY TUMBLE(...)";
    std::vector<std::string> names = columns_.names();
    for (const auto& [alias, value] : aliases_) names.push_back(alias);
    if (bound_.window) names.insert(names.end(), {"window_start", "window_end"});
    if (unknown.where.text().starts_with('"') && !near_miss(unknown.name, names))
      return "text stands in single quotes";
    return suggestion(unknown.name, names);
  }

  Expr aggregate(const Syntax& syntax) override {
    AggregateUse use{syntax, *find_aggregate(syntax.name)};
    check_shape(syntax, use.function);
    // Only in a TUMBLE by time is a row's window known on arrival, so only there may an argument read the
    // window's bounds.
    const bool is_tumbling = bound_.window && bound_.window->kind == GroupWindow::Kind::Tumble;
    std::vector<Expr> parts;
    for (const Syntax& part : syntax.arguments)
      parts.push_back(syntax.over ? bind_in_window(part)
                                  : bind_on_rows(part, "another aggregate", is_tumbling));
    use.take_parts(std::move(parts));
    if (syntax.over || use.function.form == AggregateFunction::Form::NextId)
      return window_functions_.typed_call(std::move(use));
    use.table_key = table_key_;
    bound_.is_grouped = true;
    return typed_aggregate(std::move(use), evaluator());
  }

  Expr bind_in_window(const Syntax& syntax) {
    if (is_in_window_) fail_at(syntax.where, "window functions cannot be nested", "use a subquery");
    is_in_window_ = true;
    Expr bound = bind(syntax);
    is_in_window_ = false;
    forbid(bound, {Kind::WindowAggregate, Kind::Unnest}, "another window function");
    return bound;
  }

  const FromColumns& columns_;
  const FromColumns* outer_;
  WindowFunctions window_functions_{*this, evaluator(),
                                    [this](const Syntax& key) { return bind_in_window(key); }};
  std::map<std::string, Expr> aliases_;
  std::vector<Expr> table_key_;
  BoundSelect bound_;
  bool is_on_rows_ = false;
  bool is_on_groups_ = false;
  bool is_in_window_ = false;
};

}  // namespace

BoundSelect bind_select(const ast::Select& select, const FromColumns& columns, const ModuleScope& scope,
                        const ConstantEvaluator& evaluator, const std::vector<Expr>& table_key) {
  return SelectBinder(columns, scope, evaluator).bind_clauses(select, table_key);
}

Expr bind_on_rows(const ast::Expression& syntax, std::string_view place, const FromColumns& columns,
                  const ModuleScope& scope, const ConstantEvaluator& evaluator, const FromColumns* outer) {
  return SelectBinder(columns, scope, evaluator, outer).bind_on_rows(syntax, place);
}

}  // namespace weir::plan
