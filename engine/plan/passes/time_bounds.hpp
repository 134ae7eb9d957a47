// Follows the TimeBound of each timestamp column through a plan.
#pragma once

#include <map>

#include "plan/plan.hpp"

namespace weir::plan {

/// If `value` is a call of time_bucket or date_trunc on a timestamp, returns that timestamp. Otherwise null.
Expr bucketed_column(const Expr& value);

/// A column that does not derive from the rows' time has no bound.
using MaybeBound = std::optional<TimeBound>;

class TimeBounds {
 public:
  /// The bound of each part of a node's rows.
  using Parts = std::vector<MaybeBound>;

  /// The bounds of the external inputs that take their rows from another plan.
  using Given = std::map<NodeId, Parts>;

  TimeBounds(const Plan& plan, const ConstantEvaluator& evaluator, const Given& given = {});

  /// The nodes in the order in which to trace them: each after those that it reads, and a Delay after its
  /// intake unless the two are on a cycle.
  std::vector<NodeId> order() const;
  void trace(NodeId id);
  void trace_all() {
    for (const NodeId id : order()) trace(id);
  }

  const Parts& of_rows(NodeId id) const { return parts_[id]; }
  /// The bound of a value that the node computes from a row of one input as that arrives.
  MaybeBound on_arrival(const Node& node, const Expr& value, std::size_t input = 0) const;

 private:
  /// Returns the bound of the parts of an expression that an operator supplies, and nullopt for any other.
  using Leaf = std::function<MaybeBound(const Expr&)>;

  MaybeBound of_value(const Expr& value, const Leaf& leaf) const;
  std::optional<TimeBound::Step> end_of_bucket(const Expr& call) const;
  std::optional<Value> constant(const Expr& value) const;

  MaybeBound of_column(const Node& node, const Expr& value, std::size_t input = 0) const;
  MaybeBound of_group(const Node& node, const Group& group, const Expr& value) const;
  MaybeBound of_over(const Node& node, const Over& over, const Expr& value) const;
  MaybeBound on_completion(const Node& node, const Completion& completion, const std::vector<Expr>& keys,
                           const Expr& value) const;
  Leaf leaf_of_outputs(const Node& node) const;
  void add_parts(const Expr& value, const Leaf& leaf, Parts& parts) const;

  const Plan& plan_;
  const ConstantEvaluator& evaluator_;
  std::vector<Parts> parts_;
  std::map<std::size_t, NodeId> intakes_;
};

}  // namespace weir::plan
