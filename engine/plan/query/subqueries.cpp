// The part of QueryPlanner that plans IN and EXISTS over a table. Each becomes a join that marks its rows
// with the answer.
#include <fmt/core.h>

#include "plan/expressions/conversions.hpp"
#include "plan/expressions/typing.hpp"
#include "plan/query/query_planner.hpp"
#include "plan/query/select_binder.hpp"
#include "plan/table/table_lookup.hpp"

namespace weir::plan {
namespace {

// `is_filter` says that NULL and false have the same effect where the expression stands.
void add_subqueries(const ast::Expression& syntax, bool is_filter, std::vector<Subquery>& found) {
  for (const ast::Expression& argument : syntax.arguments)
    add_subqueries(argument, is_filter && (syntax.is_operator("and") || syntax.is_operator("or")), found);
  if (syntax.query) found.push_back({syntax, is_filter});
}

const ast::Select& plain_select_of(const ast::Expression& syntax) {
  const ast::Query& query = *syntax.query;
  const auto* select = std::get_if<ast::Select>(&query.branches.front().rows);
  if (select == nullptr || query.branches.size() > 1 || !query.with.empty() || query.expire_after ||
      !select->joins.empty() || !select->group_by.empty() || select->groups_by_all || select->having ||
      select->qualify || select->order_and_limit)
    fail_at(syntax.where, "a subquery in IN or EXISTS has only SELECT, FROM one table, and WHERE");
  return *select;
}

}  // namespace

std::vector<Subquery> subqueries_of(const ast::Select& select) {
  std::vector<Subquery> found;
  if (select.filter) add_subqueries(*select.filter, true, found);
  for (const auto& item : select.items) {
    if (const auto* output = std::get_if<ast::Output>(&item))
      add_subqueries(output->expression, false, found);
  }
  return found;
}

// IN is true if a row has the value. If none has, it is NULL if the value is, or if one of the table's is,
// unless the subquery has no rows. Each of those two cases takes a further join.
Edge QueryPlanner::plan(const Subquery& subquery, Edge rows, FromColumns& columns) {
  const ast::Expression& syntax = subquery.syntax;
  const Location& where = syntax.where;
  const ast::Select& select = plain_select_of(syntax);
  const TableView* const table = table_in(select.from);
  if (table == nullptr) {
    plan(select.from);
    fail_at(select.from.where, "IN and EXISTS look into a table, and this is a stream",
            "INSERT the stream into a table, or join it");
  }
  FromColumns own;
  own.add(select.from, table->schema,
          table->columns(graph_.plan(), Expression::Kind::RightInput, select.from.where));
  const auto bind = [&](const ast::Expression& part) {
    return bind_on_rows(part, "a subquery", own, scope_, evaluator_, &columns);
  };
  std::vector<Expr> selected;
  for (const auto& item : select.items) {
    if (const auto* output = std::get_if<ast::Output>(&item)) {
      selected.push_back(bind(output->expression));
    } else {
      for (const NamedExpr& column : own.expand(std::get<ast::Star>(item))) selected.push_back(column.value);
    }
  }
  const auto is_null = [&](const Expr& value) { return call(where, Function::IsNull, Type::Bool, {value}); };
  const auto truth = [&](Value value) { return literal(where, Type::Bool, std::move(value)); };
  // The outer columns keep their indexes through these joins, so what is bound stays valid.
  const Expr filter = select.filter ? as_condition(bind(*select.filter), "WHERE") : nullptr;
  const auto mark = [&](const Expr& test, const Value& if_found) {
    std::vector<Expr> parts{filter, test};
    std::erase(parts, nullptr);
    const Expr condition = parts.empty() ? nullptr : call(where, Function::And, Type::Bool, parts);
    const Table& stored = graph_.plan().tables[table->table];
    const Expr key = columns_of(stored.schema, where, Expression::Kind::RightInput, true)[stored.key.front()];
    const Expr earlier = columns.answer_to(*syntax.query);
    columns.add_answer(*syntax.query,
                       call(where, Function::Case, Type::Bool,
                            {is_null(key), earlier ? earlier : truth(std::int64_t{0}),
                             earlier ? call(where, Function::Or, Type::Bool, {earlier, truth(if_found)})
                                     : truth(if_found)}));
    TableJoin join{plan_lookup(graph_.plan(), table->table, condition), /*keeps_unmatched=*/true};
    join.takes_one_match = true;
    rows = graph_.edge_from(add_join({std::move(join), {rows}}, columns, where));
  };
  if (syntax.is_operator("exists")) {
    mark(nullptr, std::int64_t{1});
    return rows;
  }
  if (selected.size() != 1)
    fail_at(where, fmt::format("the subquery of IN must select one column, and has {}", selected.size()),
            "to match several columns, use EXISTS");
  const Expr sought = bind_on_rows(syntax.arguments.front(), "IN", columns, scope_, evaluator_);
  mark(compared(where, Function::Equal, selected.front(), sought), std::int64_t{1});
  if (subquery.is_filter) return rows;
  if (selected.front()->may_be_null)
    mark(compared(where, Function::Equal, is_null(selected.front()), truth(std::int64_t{1})), {});
  if (sought->may_be_null) mark(is_null(sought), {});
  return rows;
}

}  // namespace weir::plan
