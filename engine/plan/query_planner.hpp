#pragma once

#include "base/diagnostics.hpp"
#include "plan/graph_builder.hpp"
#include "plan/module_scope.hpp"

namespace weir::plan {

/// What a query gives, before it is written anywhere.
struct QueryResult {
  struct Branch {
    /// The last node of one SELECT.
    NodeId node;
    /// For each column, the node's output. A UNION ALL BY NAME may have none.
    std::vector<std::optional<std::size_t>> outputs;
  };

  std::vector<ast::Name> columns;
  std::vector<Branch> branches;
};

/// Adds the nodes of one statement's query.
class QueryPlanner {
 public:
  QueryPlanner(GraphBuilder& graph, const ModuleScope& scope, const ConstantEvaluator& evaluator,
               Diagnostics& warnings, Step step)
      : graph_(graph), scope_(scope), evaluator_(evaluator), warnings_(warnings), step_(std::move(step)) {}

  QueryResult plan(const ast::Query& query);

  /// The schema that all the branches widen to.
  Schema common_schema(const QueryResult& result);

  /// Writes the result's column `columns[i]` to column i of the confluence. `name` is for diagnostics.
  void connect(const QueryResult& result, NodeId confluence,
               const std::vector<std::optional<std::size_t>>& columns, const std::string& name);

 private:
  QueryResult plan(const ast::Query::Branch& branch);
  NodeId plan(const ast::Select& select);
  Edge plan(const ast::Source& source);
  Node plan(const ast::AsOfJoin& join, const Edge& left, FromColumns& columns);
  Node plan(const ast::UnnestJoin& join, const Edge& left, FromColumns& columns);
  NodeId add_join(Node join, FromColumns& columns, const Location& where);
  /// Adds the node, and an Unnest after it if its outputs need one.
  NodeId add_last(Node node, const Location& where);
  Field common_field(const QueryResult& result, std::size_t column);

  GraphBuilder& graph_;
  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
  Diagnostics& warnings_;
  Step step_;
};

/// Throws for a name that occurs twice.
void check_distinct_names(const QueryResult& result);

}  // namespace weir::plan
