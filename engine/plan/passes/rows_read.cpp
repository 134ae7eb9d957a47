#include "plan/passes/rows_read.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/diagnostics.hpp"
#include "base/int128.hpp"

namespace weir::plan {
namespace {

/// The values that a column may have. nullopt means any value.
using Candidates = std::optional<std::vector<Value>>;

bool is_input_column(const Expr& value, std::size_t column) {
  return value->kind == Expression::Kind::Input && value->index == column;
}

/// Returns the only value of type `own` that can equal `constant` after it is widened to the type `compared`.
Candidates narrowed_to(const Type& own, const Type& compared, const Value& constant) {
  if (is_null(constant)) return std::vector<Value>();
  if (const auto* decimal = std::get_if<DecimalValue>(&constant)) {
    const int shift = compared.scale() - (own == Type::Decimal ? own.scale() : 0);
    if (shift < 0) return std::nullopt;
    const Int128 units = decimal->units / kPowersOfTen[shift];
    return std::vector{own == Type::Decimal ? Value(DecimalValue{units}) : Value(low_half(units))};
  }
  if (compared == Type::Double && own != Type::Double) {
    // From 2^53 on, several integers widen to the same double.
    const double real = std::get<double>(constant);
    if (own.is_integer() && std::abs(real) < 0x1p53)
      return std::vector{Value(static_cast<std::int64_t>(real))};
    return std::nullopt;
  }
  if (own.is_nested() && own.name() != compared.name()) return std::nullopt;
  return std::vector<Value>(1, constant);
}

Candidates equal_to(const Expr& stored, const Expr& sought, std::size_t column,
                    const ConstantEvaluator& evaluator) {
  const bool is_widened = stored->is_call(Function::Fit) || stored->is_call(Function::Saturate);
  const Expr& own = is_widened ? stored->arguments.front() : stored;
  if (!is_input_column(own, column) || calls(sought, Function::Native)) return std::nullopt;
  try {
    return narrowed_to(own->type, sought->type, constant_value(sought, "a key", evaluator));
  } catch (const DiagnosticError&) {
    // The value is not a constant, or it fails to evaluate, which the query will then report for a row.
    return std::nullopt;
  }
}

/// Returns the values that the column may have in a row that meets the condition.
Candidates allowed_by(const Expr& condition, std::size_t column, const ConstantEvaluator& evaluator) {
  const std::vector<Expr>& parts = condition->arguments;
  if (condition->is_call(Function::Equal)) {
    Candidates values = equal_to(parts[0], parts[1], column, evaluator);
    return values ? values : equal_to(parts[1], parts[0], column, evaluator);
  }
  if (condition->is_call(Function::And)) {
    Candidates fewest;
    for (const Expr& part : parts) {
      Candidates values = allowed_by(part, column, evaluator);
      if (values && (!fewest || values->size() < fewest->size())) fewest = std::move(values);
    }
    return fewest;
  }
  if (!condition->is_call(Function::Or)) return std::nullopt;
  std::vector<Value> all;
  for (const Expr& part : parts) {
    const Candidates values = allowed_by(part, column, evaluator);
    if (!values) return std::nullopt;
    all.insert(all.end(), values->begin(), values->end());
  }
  return all;
}

RowsRead rows_that_meet(const Expr& condition, const Table& table, const ConstantEvaluator& evaluator) {
  constexpr std::size_t kMaxKeys = 10'000;
  std::vector<std::vector<Value>> keys(1);
  for (const std::size_t column : table.key) {
    const Candidates values = condition ? allowed_by(condition, column, evaluator) : std::nullopt;
    if (!values || keys.size() * values->size() > kMaxKeys) return {.first = RowsRead::kAll};
    for (const std::vector<Value>& prefix : std::exchange(keys, {})) {
      for (const Value& value : *values) keys.emplace_back(prefix).push_back(value);
    }
  }
  return {std::move(keys)};
}

/// Returns how many of the table's first rows a SELECT needs, if it has a LIMIT and no WHERE, and is in key
/// order.
std::optional<std::size_t> rows_within_limit(const Plan& plan, NodeId select, const Table& table) {
  const auto reader = std::ranges::find_if(plan.nodes, [&](const Node& node) {
    return node.is<TopN>() && node.as<TopN>()->scope == TopN::Scope::Table &&
           node.inputs.front().from == select && node.statement_number == plan.nodes[select].statement_number;
  });
  if (reader == plan.nodes.end() || plan.nodes[select].condition) return std::nullopt;
  const TopN& top_n = *reader->as<TopN>();
  const auto sorted_by = std::span(plan.nodes[select].outputs).last(top_n.order.size());
  for (std::size_t i = 0; i < std::min(sorted_by.size(), table.key.size()); ++i) {
    if (top_n.order[i].is_descending || !is_input_column(sorted_by[i], table.key[i])) return std::nullopt;
  }
  if (!top_n.limit) return std::nullopt;
  return static_cast<std::size_t>(*top_n.limit) + static_cast<std::size_t>(top_n.offset);
}

RowsRead rows_read_by(const Plan& plan, NodeId id, TableId table, const ConstantEvaluator& evaluator) {
  const Node& node = plan.nodes[id];
  return node.match(
      [&](const TableJoin& join) {
        return join.lookup.table == table ? RowsRead{.first = RowsRead::kAll} : RowsRead{};
      },
      [&](const TableGroups& groups) {
        return groups.table == table ? rows_that_meet(groups.group.filter, plan.tables[table], evaluator)
                                     : RowsRead{};
      },
      [&](const TableRows& rows) {
        if (rows.table != table) return RowsRead{};
        if (const auto count = rows_within_limit(plan, id, plan.tables[table]))
          return RowsRead{.first = *count};
        return rows_that_meet(node.condition, plan.tables[table], evaluator);
      },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin,
               Delay, DelayIntake, Ticks, RowPattern, Unnest, TableInsert, TableUpdate, TableContents,
               TableChanges, NativeInstance, NativeOutput>) { return RowsRead{}; });
}

}  // namespace

RowsRead rows_read(const Plan& plan, TableId table, const ConstantEvaluator& evaluator) {
  RowsRead all;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    RowsRead own = rows_read_by(plan, id, table, evaluator);
    all.first = std::max(all.first, own.first);
    std::ranges::move(own.keys, std::back_inserter(all.keys));
  }
  return all;
}

}  // namespace weir::plan
