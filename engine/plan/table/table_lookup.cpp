#include "plan/table/table_lookup.hpp"

#include <algorithm>

#include "schema/widening.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;

struct Equality {
  Expr whole;
  Expr stored;
  Expr sought;
};

void add_conjuncts(const Expr& condition, std::vector<Expr>& parts) {
  if (!condition->is_call(Function::And)) return parts.push_back(condition);
  for (const Expr& part : condition->arguments) add_conjuncts(part, parts);
}

Expr conjunction(const std::vector<Expr>& parts) {
  if (parts.size() <= 1) return parts.empty() ? nullptr : parts.front();
  return call(parts.front()->where, Function::And, Type::Bool, parts);
}

// An index is updated while a row is written, when nothing may fail any more. So only expressions that cannot
// fail are indexed.
bool can_be_indexed(const Expr& value) {
  if (value->kind != Kind::Call) return value->kind == Kind::RightInput;
  const bool widens = value->function == Function::Fit && !value->type.contains(Type::List) &&
                      always_fits(value->arguments.front()->type, value->type);
  if (!widens && value->function != Function::Member && value->function != Function::Saturate &&
      value->function != Function::MakeTuple && value->function != Function::IsNull)
    return false;
  return value->contains(Kind::RightInput) &&
         std::ranges::all_of(std::span(value->arguments).first(widens ? 1 : value->arguments.size()),
                             can_be_indexed);
}

std::optional<Equality> as_equality(const Expr& part) {
  for (std::size_t side = 0; side < 2 && part->is_call(Function::Equal); ++side) {
    const Expr& other = part->arguments[1 - side];
    if (can_be_indexed(part->arguments[side]) && !other->contains(Kind::RightInput))
      return Equality{part, part->arguments[side], other};
  }
  return std::nullopt;
}

/// Returns an equality for each of the key's columns, in key order, or nullopt if a column has none.
std::optional<std::vector<Equality>> on_key(const std::vector<Equality>& equalities, const Table& table) {
  std::vector<Equality> chosen;
  for (const std::size_t column : table.key) {
    const auto found = std::ranges::find_if(equalities, [&](const Equality& equality) {
      return equality.stored->kind == Kind::RightInput && equality.stored->index == column;
    });
    if (found == equalities.end()) return std::nullopt;
    chosen.push_back(*found);
  }
  return chosen;
}

std::size_t index_on(std::vector<Equality>& equalities, Table& table) {
  std::ranges::stable_sort(equalities, {}, [](const Equality& equality) {
    return find_part(equality.stored, Kind::RightInput)->index;
  });
  std::vector<Expr> columns;
  for (const Equality& equality : equalities) columns.push_back(equality.stored);
  const auto found = std::ranges::find_if(
      table.indexes, [&](const auto& index) { return std::ranges::equal(index, columns, same); });
  const auto index = static_cast<std::size_t>(found - table.indexes.begin());
  if (index == table.indexes.size()) table.indexes.push_back(std::move(columns));
  return index;
}

}  // namespace

TableLookup plan_lookup(Plan& plan, TableId table, const Expr& condition) {
  std::vector<Expr> parts;
  if (condition) add_conjuncts(condition, parts);
  std::vector<Equality> equalities;
  std::vector<Expr> early;
  // AND short-circuits, so a conjunct that could fail may move ahead only of equalities that the lookup
  // decides.
  bool may_move = true;
  for (const Expr& part : parts) {
    if (auto equality = as_equality(part)) {
      equalities.push_back(std::move(*equality));
    } else if (may_move && !part->contains(Kind::RightInput)) {
      early.push_back(part);
    } else {
      may_move = false;
    }
  }

  TableLookup lookup{table, conjunction(early)};
  if (auto chosen = on_key(equalities, plan.tables[table])) {
    equalities = std::move(*chosen);
  } else if (!equalities.empty()) {
    lookup.index = index_on(equalities, plan.tables[table]);
  }
  for (const Equality& equality : equalities) lookup.values.push_back(equality.sought);
  std::erase_if(parts, [&](const Expr& part) {
    return std::ranges::count(early, part) != 0 ||
           std::ranges::count(equalities, part, &Equality::whole) != 0;
  });
  lookup.rest = conjunction(parts);
  return lookup;
}

}  // namespace weir::plan
