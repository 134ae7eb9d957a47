#pragma once

#include "plan/graph_builder.hpp"
#include "plan/module_scope.hpp"

namespace weir::plan {

/// Adds the nodes of one statement's query.
class QueryPlanner {
 public:
  QueryPlanner(GraphBuilder& graph, const ModuleScope& scope, const ConstantEvaluator& evaluator, Step step)
      : graph_(graph), scope_(scope), evaluator_(evaluator), step_(std::move(step)) {}

  /// The last node of each branch. All have as many columns, and the first's names count.
  std::vector<NodeId> plan(const ast::Query& query);

  /// The schema that all the branches widen to.
  Schema common_schema(const std::vector<NodeId>& branches) const;

 private:
  NodeId plan(const ast::Select& select);
  Edge plan(const ast::Source& source);
  NodeId add_join(Node join, FromColumns& columns, const Location& where);

  GraphBuilder& graph_;
  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
  Step step_;
};

}  // namespace weir::plan
