#pragma once

#include "base/diagnostics.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/graph_builder.hpp"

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
               Diagnostics& warnings, StatementInfo step)
      : graph_(graph), scope_(scope), evaluator_(evaluator), warnings_(warnings), step_(std::move(step)) {}

  QueryResult plan(const ast::Query& query);
  Edge plan(const ast::Source& source);
  NodeId add(Node node);

  /// The schema that all the branches widen to.
  Schema common_schema(const QueryResult& result);

  /// Writes the result's column `columns[i]` to column i of the confluence. `name` is for diagnostics.
  void connect(const QueryResult& result, NodeId union_node,
               const std::vector<std::optional<std::size_t>>& columns, const std::string& name);

 private:
  /// An EXPIRE AFTER, while its query is planned.
  struct Expiry {
    Nanos length;
    Location where;
    bool is_used = false;
  };

  // query_planner.cpp
  QueryResult plan_branches(const ast::Query& query);
  QueryResult plan(const ast::Query::Branch& branch);
  NodeId plan(const ast::Select& select);
  NodeId plan(const ast::Select& select, const TableView& table);
  /// Adds the node, and an Unnest after it if its outputs need one.
  NodeId add_last(Node node, const Location& where);
  NodeId add_stages(std::vector<Node> stages, Edge rows, const Location& where);
  ExpressionBinder constants() const { return {scope_, evaluator_}; }

  // from_planner.cpp
  Edge plan_subquery(const ast::Query& query, const std::vector<ast::Name>& names = {});
  Edge plan(const ast::Delay& delay, const Location& where);
  /// Whatever `plan` adds is ordered as a statement of its own.
  Edge apart(const std::function<Edge()>& plan);
  Node plan(const ast::Join& join, const Edge& left, FromColumns& columns);
  Node plan(const ast::UnnestJoin& join, const Edge& left, FromColumns& columns);
  Expr bind_condition(const ast::Join& join, const Schema& right, const std::vector<Expr>& values,
                      FromColumns& columns);
  NodeId add_join(Node join, FromColumns& columns, const Location& where);
  const Edge* named_rows_in(const ast::Source& source) const;
  const TableView* table_in(const ast::Source& source) const;
  /// Whether the rows come from a query over a table, within this statement.
  bool is_over_table(NodeId rows) const;

  Field common_field(const QueryResult& result, std::size_t column);

  GraphBuilder& graph_;
  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
  Diagnostics& warnings_;
  StatementInfo step_;
  NodeId first_node_ = graph_.plan().nodes.size();
  /// What WITH has declared.
  std::map<std::string, Edge> named_rows_;
  std::optional<Expiry> expiry_;
};

/// For each of `columns`, which are the result's, the branch's value among `outputs`. That is null for no
/// column, and NULL for a column that only other branches have.
std::vector<Expr> values_for(const QueryResult::Branch& branch, const std::vector<Expr>& outputs,
                             const std::vector<std::optional<std::size_t>>& columns);

/// Throws for a name that occurs twice.
void check_distinct_names(const QueryResult& result);

}  // namespace weir::plan
