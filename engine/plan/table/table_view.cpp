#include "plan/table/table_view.hpp"

#include <algorithm>

#include "plan/expressions/nested_typing.hpp"
#include "schema/changes.hpp"

namespace weir::plan {
namespace {

/// Walks a view's columns in order, descending into captures, and finds the table's column for each.
class ColumnWalk {
 public:
  ColumnWalk(const TableView& view, const Plan& plan)
      : table_(plan.tables[view.table]), firsts_(first_parts(table_.schema)), pick_(view.picks.begin()) {}

  Expr read(const Field& field, Expression::Kind side, bool is_nullable, const Location& where) {
    const auto column_at = [&](std::size_t index) {
      Field stored = table_.schema[index];
      stored.not_null &= !is_nullable;
      return supplied(where, side, index, stored);
    };
    if (!field.type.is_capture()) return column_at(take(field));
    ++pick_;
    std::vector<Expr> members;
    for (const Field& member : field.type.members())
      members.push_back(read(member, side, is_nullable, where));
    Expr capture = call(where, Function::MakeTuple, field.type, std::move(members));
    if (!is_nullable) return capture;
    const Expr has_no_row = call(where, Function::IsNull, Type::Bool, {column_at(table_.key.front())});
    return call(where, Function::Case, field.type, {has_no_row, literal(where, field.type, {}), capture});
  }

  void write(const Field& field, const Expr& value, std::vector<Expr>& row) {
    if (!field.type.is_capture()) {
      row[take(field)] = value;
      return;
    }
    ++pick_;
    for (std::size_t i = 0; i < field.type.members().size(); ++i)
      write(field.type.members()[i], value ? member_at(value, i, value->where) : nullptr, row);
  }

 private:
  std::size_t take(const Field& field) {
    const std::size_t index = std::ranges::lower_bound(firsts_, *pick_) - firsts_.begin();
    pick_ += static_cast<std::ptrdiff_t>(field.type.parts());
    return index;
  }

  const Table& table_;
  std::vector<std::size_t> firsts_;
  std::vector<std::size_t>::const_iterator pick_;
};

}  // namespace

std::vector<Expr> TableView::columns(const Plan& plan, Expression::Kind side, const Location& where,
                                     bool is_nullable) const {
  ColumnWalk walk(*this, plan);
  std::vector<Expr> all;
  for (const Field& field : schema) all.push_back(walk.read(field, side, is_nullable, where));
  return all;
}

std::vector<Expr> TableView::table_values(const Plan& plan, const std::vector<Expr>& values) const {
  ColumnWalk walk(*this, plan);
  std::vector<Expr> row(plan.tables[table].schema.size());
  for (std::size_t i = 0; i < schema.size(); ++i) walk.write(schema[i], values[i], row);
  return row;
}

Edge TableView::changes(const Plan& plan) const {
  const NodeId all = plan.streams[plan.tables[table].changes].node;
  Edge edge{all, changes_schema(schema), {kChangeType, kStoreName, kTableName, kChangedKey}};
  for (const ChangeColumn side : {kOldRow, kNewRow}) {
    const std::size_t tuple = count_parts(plan.nodes[all].schema, side);
    edge.picks.push_back(tuple);
    for (const std::size_t pick : picks) edge.picks.push_back(pick == kGrouping ? pick : tuple + 1 + pick);
  }
  return edge;
}

}  // namespace weir::plan
