// Adds nodes and streams to a plan under construction, and sets the output columns of nodes.
#pragma once

#include "plan/plan.hpp"
#include "plan/query/from_columns.hpp"

namespace weir::plan {

/// Identifies the statement that a node belongs to: its number in source order, the path of the stream or
/// table that it writes, and its location.
struct StatementInfo {
  std::size_t number;
  std::string target;
  Location where;
};

/// A plan under construction, whose nodes are not yet in run order.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::string project);

  Plan& plan() { return plan_; }
  Node& node(NodeId id) { return plan_.nodes[id]; }
  const std::string& path_of(StreamId stream) const { return plan_.streams[stream].path; }
  StreamId errors() const { return errors_; }
  /// Returns the built-in input CONNECTIONS, which the first call adds to the plan.
  StreamView connections(const Location& where);
  bool is_full() const;

  StatementInfo new_statement(std::string target, const Location& where) {
    return {statement_count_++, std::move(target), where};
  }
  NodeId add(Node node, const StatementInfo& statement);

  /// Adds a stream that has no writer yet.
  StreamId add_stream(const std::string& path, Stream::Role role, Schema schema, const Location& where);
  /// Adds an ExternalInput node as one of the stream's writers.
  NodeId add_external_input(StreamId stream, ExternalInput::Of of, const Location& where);

  /// Returns an edge that reads all the columns of a node.
  Edge edge_from(NodeId from) const;
  StreamView view_of(StreamId stream) const { return {stream, plan_.streams[stream].node}; }
  Edge edge_from_stream(StreamId stream) const { return edge_from(plan_.streams[stream].node); }

  /// Adds `writer` to the inputs of `union_node`. The two must have the same schema.
  void connect(NodeId writer, NodeId union_node) { node(union_node).inputs.push_back(edge_from(writer)); }
  void add_writer(TableId table, NodeId writer) {
    node(plan_.contents_of(table)).inputs.push_back({writer, {}, {}});
  }

 private:
  Plan plan_;
  std::size_t statement_count_ = 0;
  StreamId errors_ = 0;
};

/// Returns `value` widened to the type of `field`, with a run-time check of each constraint that it could
/// break. `owner` names the stream or table in messages.
Expr fitted(const Expr& value, const Field& field, const std::string& owner);
/// Sets the node's schema and outputs. Each column takes its value, `fitted`, or its DEFAULT if the value is
/// null.
void fit_outputs(Node& node, const std::vector<Expr>& values, const Schema& schema, const std::string& owner);

/// Returns the index of the named column. Throws a diagnostic if there is none.
std::size_t column_called(const ast::Name& name, const Schema& schema, const std::string& owner);

/// Returns a Select node that outputs all the edge's columns.
Node projection_of(Edge edge, const Location& where);

/// Sets the node's outputs, and derives its schema from them.
void set_outputs(Node& node, const std::vector<NamedExpr>& outputs, const Location& where);

/// For each column of `to`, returns the index of the column of `from` with the same name, if any.
std::vector<std::optional<std::size_t>> columns_by_name(const Schema& from, const Schema& to);

/// Sets the outputs of a node that only a later stage of the same SELECT reads. Each column is named by its
/// source text.
void set_intermediate_outputs(Node& node, const std::vector<Expr>& values, const Location& where);

}  // namespace weir::plan
