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
  Edge plan(const ast::Source& source);
  NodeId add(Node node) { return graph_.add(std::move(node), step_); }

  /// The schema that all the branches widen to.
  Schema common_schema(const QueryResult& result);

  /// Writes the result's column `columns[i]` to column i of the confluence. `name` is for diagnostics.
  void connect(const QueryResult& result, NodeId confluence,
               const std::vector<std::optional<std::size_t>>& columns, const std::string& name);

 private:
  QueryResult plan(const ast::Query::Branch& branch);
  NodeId plan(const ast::Select& select);
  NodeId plan(const ast::Select& select, const TableView& table);
  Node plan(const ast::TableJoin& join, const Edge& left, FromColumns& columns);
  Node plan(const ast::AsOfJoin& join, const Edge& left, FromColumns& columns);
  Node plan(const ast::UnnestJoin& join, const Edge& left, FromColumns& columns);
  NodeId add_join(Node join, FromColumns& columns, const Location& where);
  /// Adds the node, and an Unnest after it if its outputs need one.
  NodeId add_last(Node node, const Location& where);
  NodeId add_stages(std::vector<Node> stages, Edge rows, const Location& where);
  const TableView* table_in(const ast::Source& source) const;
  bool is_query_over_table(const ast::Source& source) const;
  Field common_field(const QueryResult& result, std::size_t column);

  GraphBuilder& graph_;
  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
  Diagnostics& warnings_;
  Step step_;
};

/// For each of `columns`, which are the result's, the branch's value among `outputs`. That is null for no
/// column, and NULL for a column that only other branches have.
std::vector<Expr> values_for(const QueryResult::Branch& branch, const std::vector<Expr>& outputs,
                             const std::vector<std::optional<std::size_t>>& columns);

/// Throws for a name that occurs twice.
void check_distinct_names(const QueryResult& result);

}  // namespace weir::plan
