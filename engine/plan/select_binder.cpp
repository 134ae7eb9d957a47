#include "plan/select_binder.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/conversions.hpp"
#include "plan/nested_typing.hpp"
#include "plan/sql_functions.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;
using Syntax = ast::Expression;

bool is_call_of(const Syntax& syntax, std::string_view name) {
  return syntax.kind == Syntax::Kind::Call && syntax.name == name;
}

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
  SelectBinder(const FromColumns& columns, const ModuleScope& scope, const ConstantEvaluator& evaluator)
      : ExpressionBinder(scope, evaluator), columns_(columns) {}

  BoundSelect bind_clauses(const ast::Select& select, const std::vector<Expr>& table_key) {
    table_key_ = table_key;
    for (const ast::NamedWindow& named : select.windows) declare_window(named);
    for (const Syntax& item : select.group_by) bind_width(item);
    for (const auto& item : select.items) bind_item(item);
    if (bound_.outputs.empty()) fail_at(select.where, "this SELECT has no columns left");
    if (select.filter) bound_.filter = as_condition(bind_on_rows(*select.filter, "WHERE"), "WHERE");
    for (const Syntax& item : select.group_by) bind_key(item);
    if (select.having) bind_having(*select.having);
    if (select.qualify) bound_.qualify = as_condition(bind(*select.qualify), "QUALIFY");
    if (select.qualify) forbid(bound_.qualify, {Kind::Unnest}, "QUALIFY");
    if (select.qualify && bound_.frames.empty()) {
      fail_at(select.qualify->where, "QUALIFY filters on window functions, and this SELECT has none",
              "use WHERE");
    }
    bound_.is_grouped = bound_.is_grouped || !select.group_by.empty() || select.having;
    return std::move(bound_);
  }

  // An expression that sees single rows, before any grouping.
  Expr bind_on_rows(const Syntax& syntax, std::string_view place) {
    const bool outer = std::exchange(is_on_rows_, true);
    Expr bound = bind(syntax);
    is_on_rows_ = outer;
    forbid(bound, {Kind::Aggregate, Kind::WindowAggregate, Kind::WindowStart, Kind::WindowEnd, Kind::Unnest},
           place);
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

  void bind_width(const Syntax& item) {
    if (is_call_of(item, "hop") || is_call_of(item, "session"))
      fail_unsupported(item.where, "a HOP or SESSION window");
    if (!is_call_of(item, "tumble")) return;
    if (bound_.width) fail_at(item.where, "GROUP BY takes one window");
    if (item.arguments.empty() || item.over) fail_at(item.where, "write a window as TUMBLE(1 MINUTE)");
    if (item.arguments.size() > 1)
      fail_unsupported(item.arguments[1].where, "TUMBLE with a zone or an offset");
    bound_.width = amount(item.arguments[0], Type::Interval, 1, "a window's width");
    bound_.width_at = item.where;
  }

  void bind_key(const Syntax& item) {
    if (is_call_of(item, "tumble")) return;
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

  void bind_having(const Syntax& syntax) {
    is_in_having_ = true;
    bound_.having = as_condition(bind(syntax), "HAVING");
    is_in_having_ = false;
    forbid(bound_.having, {Kind::WindowAggregate, Kind::Unnest}, "HAVING");
  }

  std::int64_t amount(const Syntax& syntax, const Type& type, std::int64_t least,
                      std::string_view what) const {
    const Value value = constant(syntax, type, what);
    if (!is_null(value) && std::get<std::int64_t>(value) >= least) return std::get<std::int64_t>(value);
    fail_at(syntax.where, fmt::format("{} must be {}", what, least == 0 ? "zero or more" : "more than zero"));
  }

  Expr window_bound(const Syntax& syntax) const {
    const bool is_start = syntax.name == "window_start";
    if (!bound_.width || !syntax.qualifier.empty() || (!is_start && syntax.name != "window_end"))
      return nullptr;
    return supplied(syntax.where, is_start ? Kind::WindowStart : Kind::WindowEnd, 0,
                    {"", Type::Timestamp, true});
  }

  // A column goes before an alias, but in HAVING only if it is grouped.
  Expr column(const Syntax& syntax) override {
    Expr bound = window_bound(syntax);
    if (bound && !is_on_rows_) return bound;
    Expr input = columns_.find(syntax);
    const auto alias = syntax.qualifier.empty() || !input ? aliases_.find(head_of(syntax)) : aliases_.end();
    if (input && alias == aliases_.end()) return input;
    const auto is_input = [&](const Expr& key) { return same(key, input); };
    if (input && (!is_in_having_ || is_on_rows_ || std::ranges::any_of(bound_.keys, is_input))) return input;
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
    if (bound_.width) names.insert(names.end(), {"window_start", "window_end"});
    if (unknown.where.text().starts_with('"') && !near_miss(unknown.name, names))
      return "text stands in single quotes";
    return suggestion(unknown.name, names);
  }

  // The first or last of the tuples that have the sort keys, then the table's key to break ties, and the
  // value.
  Expr end_of_table(const Syntax& syntax, AggregateKind kind) {
    if (syntax.order.empty())
      fail_at(syntax.where, "a table's rows have no order",
              fmt::format("write {}(x ORDER BY y)", syntax.name));
    if (syntax.arguments.size() != 1 + syntax.order.size())
      fail_at(syntax.where, fmt::format("{} takes one argument", syntax.name));
    std::vector<Expr> members;
    for (const Syntax& argument : syntax.arguments)
      members.push_back(bind_on_rows(argument, "another aggregate"));
    std::ranges::rotate(members, members.begin() + 1);
    members.insert(members.end() - 1, table_key_.begin(), table_key_.end());
    Schema fields;
    for (const Expr& member : members) fields.push_back({"", member->type});
    const Type type = Type::tuple(std::move(fields));
    Expression chosen{.kind = Kind::Aggregate,
                      .type = type,
                      .where = syntax.where,
                      .arguments = {call(syntax.where, Function::MakeTuple, type, members)},
                      .aggregate = kind,
                      .order = syntax.order};
    chosen.order.resize(members.size() - 1);
    bound_.is_grouped = true;
    return member_at(make(std::move(chosen)), members.size() - 1, syntax.where);
  }

  Expr aggregate(const Syntax& syntax) override {
    const auto kind = find_aggregate(syntax.name);
    if (!table_key_.empty() && !syntax.over && (kind == AggregateKind::First || kind == AggregateKind::Last))
      return end_of_table(syntax, *kind);
    if (!syntax.order.empty())
      fail_unsupported(syntax.where, "ORDER BY in an aggregate other than first or last over a table");
    Expression result{.kind = syntax.over ? Kind::WindowAggregate : Kind::Aggregate,
                      .type = Type::Long,
                      .where = syntax.where};
    if (syntax.name == "row_number") {
      if (!syntax.over || !syntax.arguments.empty()) fail_at(syntax.where, "write row_number() OVER (...)");
      result.aggregate = AggregateKind::Count;
    } else {
      result.aggregate = *kind;
      if (result.aggregate != AggregateKind::Count || !syntax.arguments.empty())
        bind_argument(syntax, result);
    }
    if (syntax.over) {
      ast::Window window = resolved(*syntax.over);
      if (syntax.name == "row_number") window.extent = ast::Window::Extent::Unbounded;
      result.index = frame_of(window);
    } else {
      bound_.is_grouped = true;
    }
    if (result.type != Type::Tuple) return make(std::move(result));
    return aggregate_of_tuple(result.aggregate, result.arguments.front(), syntax.where,
                              [&](const Expr& argument) {
                                Expression part = result;
                                part.type = argument->type;
                                part.arguments = {argument};
                                return make(std::move(part));
                              });
  }

  void bind_argument(const Syntax& syntax, Expression& aggregate) {
    if (syntax.arguments.size() != 1)
      fail_at(syntax.where, fmt::format("{} takes one argument", syntax.name));
    Expr argument = syntax.over ? bind_in_window(syntax.arguments[0])
                                : bind_on_rows(syntax.arguments[0], "another aggregate");
    if (argument->type == Type::Null) argument = widened(argument, Type::Int);
    const auto type = aggregate_result(aggregate.aggregate, argument->type);
    if (!type) fail_at(syntax.where, fmt::format("{} does not take {}", syntax.name, argument->type.name()));
    aggregate.type = *type;
    aggregate.arguments = {argument};
  }

  Expr bind_in_window(const Syntax& syntax) {
    if (is_in_window_) fail_at(syntax.where, "window functions cannot be nested", "use a subquery");
    is_in_window_ = true;
    Expr bound = bind(syntax);
    is_in_window_ = false;
    forbid(bound, {Kind::WindowAggregate, Kind::Unnest}, "another window function");
    return bound;
  }

  void declare_window(const ast::NamedWindow& named) {
    if (windows_.contains(named.name.text)) {
      fail_at(named.name.where, fmt::format("there is already a window called '{}'", named.name.text));
    }
    windows_.emplace(named.name.text, resolved(named.window));
  }

  // The window with what it takes from the one that it names.
  ast::Window resolved(const ast::Window& window) const {
    if (!window.base) return window;
    const auto found = windows_.find(window.base->text);
    if (found == windows_.end()) {
      std::vector<std::string> names;
      for (const auto& [name, other] : windows_) names.push_back(name);
      fail_at(window.base->where, fmt::format("unknown window '{}'", window.base->text),
              suggestion(window.base->text, names));
    }
    ast::Window merged = found->second;
    if (!window.partition.empty() || (window.order && merged.order) || (window.extent && merged.extent)) {
      fail_at(window.where,
              fmt::format("a window can only add an order or a frame that '{}' lacks", window.base->text));
    }
    if (window.order) merged.order = window.order;
    if (window.extent)
      std::tie(merged.extent, merged.preceding, merged.where) =
          std::tie(window.extent, window.preceding, window.where);
    return merged;
  }

  std::size_t frame_of(const ast::Window& window) {
    using Extent = ast::Window::Extent;
    Frame frame{window.extent.value_or(Extent::Unbounded), 0, {}, {}, {}, window.where};
    if (frame.extent != Extent::Unbounded) {
      const bool by_rows = frame.extent == Extent::Rows;
      frame.preceding =
          amount(*window.preceding, by_rows ? Type::Long : Type::Interval, 0, by_rows ? "ROWS" : "RANGE");
    }
    for (const Syntax& key : window.partition) intern(frame.keys, bind_in_window(key));
    const Expr order = window.order ? bind_in_window(*window.order) : nullptr;
    const auto found = std::ranges::find_if(bound_.frames, [&](const Frame& other) {
      return other.extent == frame.extent && other.preceding == frame.preceding &&
             std::ranges::equal(other.keys, frame.keys, same);
    });
    const auto index = static_cast<std::size_t>(found - bound_.frames.begin());
    if (index == bound_.frames.size()) bound_.frames.push_back(std::move(frame));
    if (order) intern(bound_.frames[index].orders, order);
    return index;
  }

  const FromColumns& columns_;
  std::map<std::string, ast::Window> windows_;
  std::map<std::string, Expr> aliases_;
  std::vector<Expr> table_key_;
  BoundSelect bound_;
  bool is_on_rows_ = false;
  bool is_in_having_ = false;
  bool is_in_window_ = false;
};

}  // namespace

BoundSelect bind_select(const ast::Select& select, const FromColumns& columns, const ModuleScope& scope,
                        const ConstantEvaluator& evaluator, const std::vector<Expr>& table_key) {
  return SelectBinder(columns, scope, evaluator).bind_clauses(select, table_key);
}

Expr bind_on_rows(const ast::Expression& syntax, std::string_view place, const FromColumns& columns,
                  const ModuleScope& scope, const ConstantEvaluator& evaluator) {
  return SelectBinder(columns, scope, evaluator).bind_on_rows(syntax, place);
}

}  // namespace weir::plan
