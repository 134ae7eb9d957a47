#include "plan/passes/shared_keys.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "schema/row_layout.hpp"

namespace weir::plan {

namespace {

using Kind = Expression::Kind;

bool is_threshold(const Expr& value) {
  const bool is_zero =
      value->kind == Kind::Literal && (value->value == Value(std::int64_t{0}) || value->value == Value(0.0));
  return value->is_made_of_literals() && !is_zero;
}

// Whether the condition picks out certain values, as `venue = 'X'` and `size > 1000` do, and `price > 0` does
// not. Few keys may pass it, and the records of all the others should not have room for the state behind it.
bool picks_values(const Expr& condition) {
  if (!condition || condition->kind != Kind::Call) return false;
  const std::vector<Expr>& arguments = condition->arguments;
  switch (condition->function) {
    case Function::And: return std::ranges::any_of(arguments, picks_values);
    case Function::Or: return std::ranges::all_of(arguments, picks_values);
    case Function::Equal: return std::ranges::any_of(arguments, &Expression::is_made_of_literals);
    case Function::Less:
    case Function::LessEqual:
    case Function::Greater:
    case Function::GreaterEqual: return std::ranges::any_of(arguments, is_threshold);
    default: return false;
  }
}

// A union-find over the parts of all the nodes.
class Lineages {
 public:
  explicit Lineages(const Plan& plan) : plan_(plan) {
    for (const Node& node : plan.nodes) {
      first_part_.push_back(parents_.size());
      parents_.resize(parents_.size() + count_parts(node.schema));
    }
    std::iota(parents_.begin(), parents_.end(), 0);
    for (NodeId id = 0; id < plan.nodes.size(); ++id) trace(id);
  }

  /// The lineage of a value that a node computes from one of its inputs, if that is a plain column.
  std::optional<std::size_t> of(const Node& node, const Expr& value, std::size_t input = 0) {
    const auto* group = node.as<Group>();
    if (group != nullptr && value->kind == Kind::Key) return of(node, group->keys[value->index]);
    const Edge& edge = node.inputs[input];
    const auto* over = node.as<Over>();
    const auto part = part_read(value, side_of(input), edge.schema);
    if (!part || edge.picks[*part] == kGrouping ||
        picks_values(group != nullptr  ? group->filter
                     : over != nullptr ? over->filter
                                       : nullptr))
      return std::nullopt;
    return root(first_part_[edge.from] + edge.picks[*part]);
  }

 private:
  std::size_t root(std::size_t part) {
    while (parents_[part] != part) part = parents_[part] = parents_[parents_[part]];
    return part;
  }

  void unite(std::optional<std::size_t> a, std::optional<std::size_t> b) {
    if (a && b) parents_[root(*a)] = root(*b);
  }

  void trace(NodeId id) {
    const Node& node = plan_.nodes[id];
    const auto trace_outputs = [&] {
      for (std::size_t i = 0, part = first_part_[id];
           i < node.outputs.size() && !picks_values(node.condition); part += node.schema[i++].type.parts())
        unite(part, of(node, node.outputs[i]));
    };
    node.match([&](AnyOf<Select, Over, TableJoin>) { trace_outputs(); },
               [&](const Group& group) {
                 if (!group.window) trace_outputs();
               },
               [&](const AsOfJoin& join) {
                 for (std::size_t i = 0; i < join.left_keys.size(); ++i)
                   unite(of(node, join.left_keys[i]), of(node, join.right_keys[i], 1));
                 trace_outputs();
               },
               [&](const Union&) {
                 for (const Edge& edge : node.inputs) {
                   for (std::size_t part = 0; part < edge.picks.size(); ++part) {
                     if (edge.picks[part] != kGrouping)
                       unite(first_part_[id] + part, first_part_[edge.from] + edge.picks[part]);
                   }
                 }
               },
               [](AnyOf<ExternalInput, ConstraintGuard, TopN, IntervalJoin, Delay, DelayIntake, Ticks,
                        RowPattern, Unnest, TableInsert, TableUpdate, TableContents, TableChanges, TableRows,
                        TableGroups, NativeInstance, NativeOutput>) {});
  }

  const Plan& plan_;
  std::vector<std::size_t> first_part_;
  std::vector<std::size_t> parents_;
};

}  // namespace

std::vector<std::vector<Expr>> key_sets_of(const Node& node) {
  using Sets = std::vector<std::vector<Expr>>;
  return node.match([](const Group& group) { return Sets{group.keys}; },
                    [](const TableGroups& query) { return Sets{query.group.keys}; },
                    [](const RowPattern& pattern) { return Sets{pattern.keys}; },
                    [](const AsOfJoin& join) { return join.pair_condition ? Sets() : Sets{join.right_keys}; },
                    [](const Over& over) {
                      Sets sets;
                      for (const Frame& frame : over.frames)
                        sets.push_back(frame.cross_section ? std::vector<Expr>() : frame.keys);
                      return sets;
                    },
                    [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, TopN, IntervalJoin, Delay,
                             DelayIntake, Ticks, Unnest, TableJoin, TableInsert, TableUpdate, TableContents,
                             TableChanges, TableRows, NativeInstance, NativeOutput>) { return Sets(); });
}

std::vector<std::vector<std::size_t>> find_shared_keys(const Plan& plan) {
  Lineages lineages(plan);
  std::map<std::vector<std::pair<std::size_t, std::string>>, std::size_t> known;
  std::vector<std::vector<std::size_t>> tables;
  std::size_t count = 0;
  for (const Node& node : plan.nodes) {
    tables.emplace_back();
    for (const std::vector<Expr>& keys : key_sets_of(node)) {
      std::vector<std::pair<std::size_t, std::string>> columns;
      for (const Expr& key : keys) {
        const auto lineage =
            node.follows_table() ? std::nullopt : lineages.of(node, key, node.is<AsOfJoin>() ? 1 : 0);
        if (lineage) columns.emplace_back(*lineage, key->type.name());
      }
      const bool is_traced = columns.size() == keys.size() && !node.follows_table();
      tables.back().push_back(is_traced ? known.try_emplace(columns, count).first->second : count);
      ++count;
    }
  }
  return tables;
}

}  // namespace weir::plan
