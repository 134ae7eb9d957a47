// Turns a query (WITH, UNION ALL, SELECT and FROM) into plan nodes.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/graph_builder.hpp"

namespace weir::plan {

/// A query's result, before it is connected to a stream or a table.
struct QueryResult {
  struct Branch {
    /// The last node of one SELECT.
    NodeId node;
    /// For each column of the result, the index of the node's output. In a UNION ALL BY NAME, a branch may
    /// lack a column.
    std::vector<std::optional<std::size_t>> outputs;
  };

  std::vector<ast::Name> columns;
  std::vector<Branch> branches;
};

/// An IN or an EXISTS that has a subquery.
struct Subquery {
  const ast::Expression& syntax;
  /// Whether it only filters rows, so that it need not tell NULL from false.
  bool is_filter;
};

/// Returns those in the SELECT's WHERE and columns.
std::vector<Subquery> subqueries_of(const ast::Select& select);

/// Adds the nodes of one statement's query.
class QueryPlanner {
 public:
  QueryPlanner(GraphBuilder& graph, const ModuleScope& scope, const ConstantEvaluator& evaluator,
               Diagnostics& warnings, StatementInfo statement)
      : graph_(graph),
        scope_(scope),
        evaluator_(evaluator),
        warnings_(warnings),
        statement_(std::move(statement)) {}

  QueryResult plan(const ast::Query& query);
  Edge plan(const ast::Source& source);
  NodeId add(Node node);

  /// The schema that all the branches widen to.
  Schema common_schema(const QueryResult& result);

  /// Writes the result's column `columns[i]` to column i of `union_node`. `name` is for diagnostics.
  void connect(const QueryResult& result, NodeId union_node,
               const std::vector<std::optional<std::size_t>>& columns, const std::string& name);

 private:
  /// The EXPIRE AFTER of the query that is being planned.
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
  /// Makes the nodes of this statement that lead to a TopN over a stream give final results.
  void make_final(NodeId top_n);
  ExpressionBinder constants() const { return {scope_, evaluator_}; }

  // from_planner.cpp
  Edge plan_subquery(const ast::Query& query, const std::vector<ast::Name>& names = {});
  Edge plan(const ast::Delay& delay, const Location& where);
  /// Calls `plan` under a new statement number, so that the nodes that it adds are ordered as a statement of
  /// their own.
  Edge as_own_statement(const std::function<Edge()>& plan);
  Node plan(const ast::Join& join, const Edge& left, FromColumns& columns);
  Node plan(const ast::UnnestJoin& join, const Edge& left, FromColumns& columns);
  Expr bind_condition(const ast::Join& join, const Schema& right, const std::vector<Expr>& values,
                      FromColumns& columns);
  NodeId add_join(Node join, FromColumns& columns, const Location& where);
  const Edge* named_rows_in(const ast::Source& source) const;
  const TableView* table_in(const ast::Source& source) const;
  /// Whether the rows come from a query over a table, within this statement.
  bool is_over_table(NodeId rows) const;

  // subqueries.cpp
  /// Returns `rows` with the subquery's answer, which it adds to `columns`.
  Edge plan(const Subquery& subquery, Edge rows, FromColumns& columns);

  Field common_field(const QueryResult& result, std::size_t column);

  GraphBuilder& graph_;
  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
  Diagnostics& warnings_;
  StatementInfo statement_;
  NodeId first_node_ = graph_.plan().nodes.size();
  /// The subqueries that WITH has named.
  std::map<std::string, Edge> named_rows_;
  std::optional<Expiry> expiry_;
};

/// For each of `columns`, which index the result's columns, returns the branch's expression from `outputs`.
/// An empty entry yields a null pointer, and a column that only other branches have yields a NULL literal.
std::vector<Expr> values_for(const QueryResult::Branch& branch, const std::vector<Expr>& outputs,
                             const std::vector<std::optional<std::size_t>>& columns);

/// Throws if two columns have the same name.
void check_distinct_names(const QueryResult& result);

}  // namespace weir::plan
